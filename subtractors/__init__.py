"""Background subtractors and their registry.

A method is a folder with `settings.py` (class `Settings`) and `model.py` (class `Model`). They are apart
so that settings can be read and checked without loading numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from subtractors.base import Subtractor
    from subtractors.section import MethodSettings

METHODS = (
    "steady",
    "subsense",
    "pbas",
    "vibe",
    "kde",
)


def settings_class(method: str) -> "type[MethodSettings]":
    return import_module(f"subtractors.{method}.settings").Settings


def model_class(method: str) -> "type[Subtractor]":
    return import_module(f"subtractors.{method}.model").Model

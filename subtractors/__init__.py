"""Background subtractors and their registry.

A method is a package with `settings.py` (class `Settings`) and `model.py` (class `Model`). They are apart
so that settings can be read and checked without loading numba. Another distribution adds one with an entry
point in the group `qos_bgs.methods`, whose name is the method's and whose value is that package.
"""

import logging
import re
from importlib import import_module
from importlib.metadata import entry_points

lazy from subtractors.base import Subtractor
lazy from subtractors.section import MethodSettings

log = logging.getLogger(__name__)
OWN_METHODS = ("steady", "subsense", "pbas", "vibe", "kde")
BASELINES = ("mog2", "knn")  # OpenCV's
_PACKAGES = {name: f"subtractors.{name}" for name in (*OWN_METHODS, *BASELINES)}


def settings_class(method: str) -> type[MethodSettings]:
    return import_module(f"{_PACKAGES[method]}.settings").Settings


def model_class(method: str) -> type[Subtractor]:
    return import_module(f"{_PACKAGES[method]}.model").Model


def _add_plugins() -> None:
    for entry in sorted(entry_points(group="qos_bgs.methods"), key=lambda entry: entry.name):
        if entry.name in _PACKAGES or not re.fullmatch(r"[a-z][a-z0-9_]*", entry.name):
            log.warning(
                "%s is left out: its name, %s, is taken or not in lower case.", entry.value, entry.name
            )
        else:
            _PACKAGES[entry.name] = entry.value


_add_plugins()
METHODS = tuple(_PACKAGES)

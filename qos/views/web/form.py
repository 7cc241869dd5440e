"""The page's controls, from the schema."""

from typing import Any, get_args

from qos.settings.keys import SECTIONS
from qos.views.edits import EDITABLE, OPEN_SECTIONS
from subtractors import METHODS
from subtractors.section import WindowSize

_ODD_RULE = get_args(WindowSize)[1]  # sliders skip the values that it would refuse
_SHOWN = ("default", "description", "effect", "kind", "choices", "minimum", "maximum", "nullable", "allowed")


def form() -> list[dict[str, Any]]:
    """The page's controls, by section."""
    sections: dict[str, list[dict[str, Any]]] = {}
    for key in sorted(EDITABLE, key=lambda key: OPEN_SECTIONS.index(key.partition(".")[0])):
        control = {"key": key} | {name: getattr(EDITABLE[key], name) for name in _SHOWN}
        control["isOdd"] = _ODD_RULE in getattr(EDITABLE[key].annotation, "__metadata__", ())
        sections.setdefault(key.rpartition(".")[0], []).append(control)
    return [
        {
            "name": name,
            "help": name and SECTIONS[name].__doc__,
            "isMethod": name in METHODS,
            "controls": controls,
        }
        for name, controls in sections.items()
    ]

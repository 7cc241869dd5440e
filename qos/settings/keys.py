"""The schema as a flat table of dotted keys, for messages, the template and generated controls."""

from collections.abc import Iterator
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, cast, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from qos.settings.schema import Settings
from subtractors.section import Effect

Kind = Literal["bool", "int", "float", "choice", "text", "list"]


@dataclass(frozen=True)
class KeyInfo:
    default: Any
    description: str
    effect: Effect
    kind: Kind
    choices: tuple[Any, ...]
    minimum: float | None
    maximum: float | None
    exclusive_minimum: bool
    exclusive_maximum: bool
    nullable: bool
    allowed: str  # all of the above in words, such as "a whole number from 1 to 255"
    types: tuple[Any, ...]  # the alternatives of a union, without None
    annotation: Any  # the type with its limits, for pydantic


def _unpack(annotation: Any) -> tuple[list[Any], list[Any]]:
    """An annotation's alternatives, and the limits attached to them."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        types, limits = _unpack(arguments[0])
        for extra in arguments[1:]:
            limits += extra.metadata if isinstance(extra, FieldInfo) else [extra]
        return types, limits
    if origin in (Union, UnionType):
        parts = [_unpack(argument) for argument in arguments]
        return [t for types, _ in parts for t in types], [limit for _, limits in parts for limit in limits]
    return [annotation], []


def _limit(limits: list[Any], *names: str) -> Any:
    return next((getattr(limit, name) for limit in limits for name in names if hasattr(limit, name)), None)


def _kind(types: list[Any]) -> Kind:
    if get_origin(types[0]) is Literal:
        return "choice"
    scalars: dict[type, Kind] = {str: "text", float: "float", int: "int", bool: "bool"}
    return next((kind for scalar, kind in scalars.items() if scalar in types), "list")


def _span(limits: list[Any]) -> str:
    words = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}
    bounds = {name: f"{value:.10g}" for name in words if (value := _limit(limits, name)) is not None}
    if bounds.keys() == {"ge", "le"}:
        return f" from {bounds['ge']} to {bounds['le']}"
    return " and".join(f" {words[name]} {value}" for name, value in bounds.items())


def _in_words(annotation: Any) -> str:
    types, limits = _unpack(annotation)
    kind, arguments = _kind(types), get_args(types[0])
    if kind == "choice":
        words = "one of " + ", ".join(map(str, arguments))
    elif kind == "list" and get_origin(types[0]) is tuple and ... not in arguments:
        words = f"a pair [a, b], each {_in_words(arguments[0])}"
    elif kind == "list":
        least, most = _limit(limits, "min_length") or 0, _limit(limits, "max_length")
        count = f"{least} to {most} " if most else ""
        words = f"a list of {count}items, each {_in_words(arguments[0])}"
    else:
        nouns = {"bool": "true or false", "int": "a whole number", "float": "a number", "text": "text"}
        words = nouns[kind] + _span(limits)
    return words + (", or null" if NoneType in types else "")


def _describe(field: FieldInfo) -> KeyInfo:
    annotation = field.rebuild_annotation()
    types, limits = _unpack(annotation)
    kind = _kind(types)
    return KeyInfo(
        default=field.get_default(call_default_factory=True),
        description=field.description or "",
        effect=cast(dict[str, Effect], field.json_schema_extra or {}).get("effect", "live"),
        kind=kind,
        choices=get_args(types[0]) if kind == "choice" else (),
        minimum=_limit(limits, "ge", "gt"),
        maximum=_limit(limits, "le", "lt"),
        exclusive_minimum=_limit(limits, "gt") is not None,
        exclusive_maximum=_limit(limits, "lt") is not None,
        nullable=NoneType in types,
        allowed=_in_words(annotation),
        types=tuple(t for t in types if t is not NoneType),
        annotation=annotation,
    )


def _section_classes() -> Iterator[tuple[str, type[BaseModel]]]:
    for name, field in Settings.model_fields.items():
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            yield name, field.annotation


SECTIONS: dict[str, type[BaseModel]] = dict(_section_classes())
KEYS: dict[str, KeyInfo] = {
    name: _describe(field) for name, field in Settings.model_fields.items() if name not in SECTIONS
} | {
    f"{section}.{name}": _describe(field)
    for section, model in SECTIONS.items()
    for name, field in model.model_fields.items()
}


def flatten(settings: Settings) -> dict[str, Any]:
    """Every value by dotted key, as JSON would hold it. A source's password is among them."""
    nested = settings.model_dump(mode="json")
    top = {name: value for name, value in nested.items() if name not in SECTIONS}
    return top | {f"{section}.{name}": v for section in SECTIONS for name, v in nested[section].items()}


def differences(old: Settings, new: Settings) -> dict[str, Any]:
    """The keys that differ, with their new values."""
    before = flatten(old)
    return {key: value for key, value in flatten(new).items() if value != before[key]}

"""One key's value: from what a person typed or a program passed to what the schema holds."""

import os
import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from functools import cache
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError

from qos.settings.document import MAX_DEPTH, Plain, Table
from qos.settings.keys import KEYS, KeyInfo

_NULLS = ("", "~", "null")


def is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, Plain) and value.lower() in _NULLS)


def shown(value: Any) -> str:
    """A name or value as a message may quote it: short, on one line, and without a password."""
    if isinstance(value, Table | Mapping):
        return "a mapping"
    if isinstance(value, list | tuple):
        return "this list"
    # Stricter than hiding a URL's password, because YAML may have cut the URL at a comma or colon.
    text = re.sub(r"(?s)://.*", "://…", str(value), count=1)
    text = "…@" + text.rpartition("@")[2] if "@" in text else text
    text = text if len(text) <= 40 else text[:40] + "…"
    return repr(text) if isinstance(value, str) else text


def closest(word: str, candidates: Iterable[str]) -> str | None:
    return next(iter(get_close_matches(word[:80].lower(), list(candidates), n=1)), None)


def checked(key: str, value: Any) -> Any:
    """The value as JSON would hold it. The ValueError for a wrong one says what is allowed."""
    info, adapter = KEYS[key], _adapter(key)
    try:
        return adapter.dump_python(adapter.validate_python(_interpret(info, value)), mode="json")
    except ValidationError as error:
        problem = _explain(info, value, error.errors()[0])
    except ValueError as error:
        problem = str(error)
    guess = closest(value, map(str, info.choices)) if isinstance(value, str) else None
    raise ValueError(f"{problem}. Allowed: {info.allowed}." + (f" Did you mean {guess}?" if guess else ""))


@cache
def _adapter(key: str) -> TypeAdapter[Any]:
    return TypeAdapter(KEYS[key].annotation, config=ConfigDict(allow_inf_nan=False))


def _interpret(info: KeyInfo, value: Any) -> Any:
    says_none = isinstance(value, Plain) and value.lower() == "none" and "none" not in info.choices
    if is_empty(value) or (says_none and info.nullable):
        if info.nullable:
            return None
        if info.kind == "list":
            return []
        raise ValueError("has no value")
    if info.kind == "text":
        return _text(info, value)
    if info.kind == "choice":
        names = {str(choice).lower(): choice for choice in info.choices}
        return names.get(value.strip().lower(), value) if isinstance(value, str) else value
    return value if info.kind == "bool" else _numbers(value)


def _text(info: KeyInfo, value: Any) -> Any:
    if isinstance(value, Plain) and int in info.types and re.fullmatch(r"0|[1-9][0-9]{0,8}", value):
        return int(value)
    if isinstance(value, bool):
        raise ValueError("is true or false")
    if not isinstance(value, str | os.PathLike):
        return value
    text = str(os.fspath(value))
    if re.search(r"[\x00-\x1f\x85\u2028\u2029]", text):
        raise ValueError("holds a control character; put a Windows path in single quotes, not double")
    try:
        os.fsencode(text)
    except UnicodeEncodeError:
        raise ValueError("holds a character that this locale lacks; run with PYTHONUTF8=1") from None
    return text


def _numbers(value: Any, depth: int = 0) -> Any:
    """Pydantic reads numbers from text, but would take True for 1 and refuse 1e3 as a whole number."""
    if hasattr(value, "tolist"):  # NumPy's arrays and scalars
        value = value.tolist()
    if isinstance(value, bool | Table):
        raise ValueError(f"{shown(value)} is not a number")
    if isinstance(value, list | tuple) and depth < MAX_DEPTH:
        return [_numbers(item, depth + 1) for item in value]
    if isinstance(value, str) and re.fullmatch(r"[-+]?[0-9.]+[eE][-+]?[0-9]+", value):
        return float(value) if value.count(".") < 2 and value.strip("+-.")[0].isdigit() else value
    return value


def _explain(info: KeyInfo, value: Any, error: Mapping[str, Any]) -> str:
    if info.kind == "text" and error["type"] != "value_error":
        return f"is not allowed here ({error['msg'].lower()})"  # not quoted: it may be a token
    place = ", ".join(f"item {index + 1}" for index in error["loc"] if isinstance(index, int))
    subject = f"{place}: " if place else ""
    if error["type"] == "value_error":
        return subject + str(error["ctx"]["error"])
    if error["type"] in ("too_short", "too_long", "missing"):
        return subject + ("too many items" if error["type"] == "too_long" else "too few items")
    culprit = error["input"] if place else value
    subject += shown(culprit)
    if error["type"].startswith(("greater_than", "less_than")):
        return f"{subject} is out of range"
    if info.kind != "list" and isinstance(culprit, str) and re.fullmatch(r"[-0-9.]+,[0-9,.]+", culprit):
        return f"{subject} has a comma; write decimals with a point, and no thousands separator"
    return f"{subject} is not allowed"

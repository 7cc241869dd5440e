"""YAML syntax: bytes to rows that remember their line. What a scalar means is left to its key."""

import re
from typing import Any, NamedTuple

import yaml

MAX_BYTES = 1 << 20
MAX_DEPTH = 16
MAX_VALUES = 200_000  # counted with every alias written out
_TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH} levels"


class Plain(str):
    """A scalar without quotes, which may be a number, a truth value or null."""


class Row(NamedTuple):
    name: str
    value: Any
    line: int | None


class Table(tuple[Row, ...]):
    """A mapping as it was written, repeated names included."""


class MalformedError(Exception):
    """Not YAML that can be read. The message never quotes the text, which may hold a password."""

    def __init__(self, problem: str, line: int | None = None) -> None:
        super().__init__(problem)
        self.line = line


def parse(data: bytes) -> Any:
    """The document as Tables, lists and strings; None if it is empty."""
    if len(data) > MAX_BYTES:
        raise MalformedError(f"larger than {MAX_BYTES >> 20} MB, the limit for settings")
    try:
        _check_limits(data)
        nodes = list(yaml.compose_all(data, yaml.CBaseLoader))
    except yaml.MarkedYAMLError as error:
        raise _explain(error, data) from None
    except yaml.reader.ReaderError as error:
        line = data.count(b"\n", 0, error.position) + 1
        raise MalformedError(f"not UTF-8 text ({error.reason}); save it as UTF-8", line) from None
    nodes = [node for node in nodes if node.value]
    if len(nodes) > 1:
        raise MalformedError("a second YAML document; remove the `---` above it", _line(nodes[1]))
    return _convert(nodes[0]) if nodes else None


def _line(part: Any) -> int:
    return part.start_mark.line + 1


def _check_limits(data: bytes) -> None:
    """Measure the document from its events, before anything recursive or any alias is expanded."""
    anchors: dict[str | None, tuple[int, int]] = {}  # values and height
    opened: list[tuple[str | None, int]] = []  # anchor, and the count of values before it
    deepest = [0]  # the depth reached inside the document and each open collection
    values = 0
    for event in yaml.parse(data, yaml.CBaseLoader):
        if getattr(event, "tag", None):
            raise MalformedError("YAML tags are not read; put quotes around text with a `!`", _line(event))
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values))
            deepest.append(len(opened))
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            (anchor, before), reached = opened.pop(), deepest.pop()
            anchors[anchor] = (values - before, reached - len(opened))
            deepest[-1] = max(deepest[-1], reached)
        elif isinstance(event, yaml.ScalarEvent):
            anchors[event.anchor] = (1, 0)
            values += 1
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                problem = "an alias with no finished anchor; put quotes around text that starts with `*`"
                raise MalformedError(problem, _line(event))
            size, height = anchors[event.anchor]
            values += size
            deepest[-1] = max(deepest[-1], len(opened) + height)
        if deepest[-1] > MAX_DEPTH:
            raise MalformedError(_TOO_DEEP, _line(event))
        if values > MAX_VALUES:
            raise MalformedError(f"over the limit of {MAX_VALUES} values, aliases included", _line(event))


def _convert(node: yaml.Node) -> Any:
    if isinstance(node, yaml.ScalarNode):
        return node.value if node.style else Plain(node.value)
    if isinstance(node, yaml.SequenceNode):
        return [_convert(item) for item in node.value]
    rows, inherited = [], []
    for key, value_node in node.value:
        if not isinstance(key, yaml.ScalarNode):
            raise MalformedError("a key must be a name; put quotes around text with braces", _line(key))
        value = _convert(value_node)
        parents = value if isinstance(value, list) else [value]
        if key.value == "<<" and all(isinstance(parent, Table) for parent in parents):
            inherited += [row for parent in parents for row in parent]
        else:
            rows.append(Row(key.value, value, _line(key)))
    own = {row.name for row in rows}
    merged = {row.name: row for row in reversed(inherited) if row.name not in own}
    return Table([*merged.values(), *rows])


# What a line that YAML refuses most likely suffers from.
_CAUSES = (
    (rb"^ *\t", "indent with spaces, not tabs"),
    (rb"^[^#]*\xc2\xa0", "use ordinary spaces, not no-break spaces"),
    (rb"^```", "remove the Markdown fence"),
    (rb'^[^#]*"[^"]*\\', "put a Windows path in single quotes, or in none"),
    (rb"^[^#]*:\s+[*%@`&|>]", "put quotes around text that starts with a symbol"),
    (rb"^\s*[\w.]+(:\S|\s*=)", "write `key: value`, with a space after the colon"),
)


def _explain(error: yaml.MarkedYAMLError, data: bytes) -> MalformedError:
    lines = data.splitlines()
    numbers = [mark.line for mark in (error.problem_mark, error.context_mark) if mark]
    if "nesting" in str(error.problem):  # libyaml reads ahead, and so can reach its own limit first
        return MalformedError(_TOO_DEEP, numbers[0] + 1)
    # A line without its colon is noticed only on the next one.
    for number in [*numbers, *(number - 1 for number in numbers[:1])]:
        for pattern, cause in _CAUSES:
            if 0 <= number < len(lines) and re.match(pattern, lines[number][:200]):
                return MalformedError(f"not valid YAML: {cause}", number + 1)
    start = f" {error.context} from line {numbers[1] + 1}" if len(set(numbers)) > 1 else ""
    problem = f"not valid YAML: {error.problem}{start}; check the indentation, brackets and quotes"
    return MalformedError(problem, numbers[0] + 1 if numbers else None)

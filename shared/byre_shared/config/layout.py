"""Where each value stands in a YAML text, and how new values are written."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.events import (
    AliasEvent,
    CollectionEndEvent,
    CollectionStartEvent,
    MappingStartEvent,
    NodeEvent,
    ScalarEvent,
)

from byre_shared.config.document import escaped

MERGE = "<<"
_NULLS = ("", "~", "null", "Null", "NULL")
#: Text that every YAML reader takes for text, with no quotes.
_PLAIN = re.compile(r"(?!(?i:y|n|yes|no|on|off|true|false|null)$)[^\W\d][\w./ -]*(?<! )")
_NUMBER_OR_TRUTH = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?|true|false")


class Written(str):
    """Text as the file has it, in which `${...}` is a reference. Any other string is only text."""

    __slots__ = ()


@dataclass(eq=False)
class Spot:
    """A value, and the characters from `start` to `end` that it takes up."""

    start: int
    end: int
    value: Any = None
    #: Whether it is written in brackets or braces.
    is_flow: bool = False
    items: list[Spot] = field(default_factory=list)
    #: A mapping's keys, one for each of `items`.
    keys: list[Spot] = field(default_factory=list)
    #: What it repeats, if it is an alias.
    anchor: Spot | None = None


def spots_of(text: str) -> Spot | None:
    """The root of a text that is known to be a sound config."""
    events = YAML(typ="safe", pure=True).parse(text)
    first = next((event for event in events if isinstance(event, NodeEvent)), None)
    return _spot(first, events, text, {}) if first else None


def _spot(event: Any, events: Iterator[Any], text: str, anchors: dict[str, Spot]) -> Spot:
    spot = Spot(event.start_mark.index, event.end_mark.index)
    if isinstance(event, AliasEvent):
        spot.anchor = anchors[event.anchor]
        spot.value = spot.anchor.value
        return spot
    if event.anchor:
        anchors[event.anchor] = spot
    if isinstance(event, ScalarEvent):
        spot.value = None if event.value in _NULLS and not event.style else Written(event.value)
        spot.end = spot.start + len(text[spot.start : spot.end].rstrip())
        return spot
    assert isinstance(event, CollectionStartEvent)
    inner = []
    while not isinstance(last := next(events), CollectionEndEvent):
        inner.append(_spot(last, events, text, anchors))
    if isinstance(event, MappingStartEvent):
        spot.keys, spot.items = inner[::2], inner[1::2]
        for key, item in zip(spot.keys, spot.items, strict=True):
            if item.start == item.end:  # the parser puts an empty value at whatever follows it
                item.start = item.end = key.end + text.startswith(":", key.end)
        own = {key.value: item.value for key, item in zip(spot.keys, spot.items, strict=True)}
        merged = inherited(own.pop(MERGE, []))
        spot.value = merged | {key: value for key, value in own.items() if value is not None}
    else:
        spot.items, spot.value = inner, [item.value for item in inner]
    # A block's own end mark lies beyond the comments after it.
    spot.is_flow = bool(event.flow_style)
    spot.end = last.end_mark.index if spot.is_flow else inner[-1].end
    return spot


def inherited(merged: Any) -> dict[str, Any]:
    """What `<<` brings in. Of a list of mappings, the earlier ones win."""
    mappings = merged if isinstance(merged, list) else [merged]
    return {key: value for each in reversed(mappings) for key, value in each.items()}


def as_written(value: object) -> Any:
    """With every scalar as the text that the file would hold, so that two can be compared."""
    match value:
        case dict():
            return {key: as_written(each) for key, each in value.items()}
        case list():
            return [as_written(each) for each in value]
        case None | Written():
            return value
        case str():
            return escaped(value)
    return str(value).lower()


def flow(value: object) -> str:
    """On one line."""
    match value:
        case dict():
            return "{" + ", ".join(f"{key}: {flow(each)}" for key, each in value.items()) + "}"
        case list():
            return "[" + ", ".join(map(flow, value)) + "]"
        case None:
            return "null"
    text: str = as_written(value)
    was_bare = isinstance(value, Written) and _NUMBER_OR_TRUTH.fullmatch(value)
    if not isinstance(value, str) or was_bare or _PLAIN.fullmatch(text):
        return text
    return '"' + "".join(map(_quoted, text)) + '"'


def _quoted(character: str) -> str:
    if character in '"\\':
        return f"\\{character}"
    return character if character.isprintable() else f"\\U{ord(character):08x}"


def _takes_lines(value: object) -> bool:
    if isinstance(value, list):
        return any(isinstance(each, dict) or _is_polygon(each) for each in value)
    return isinstance(value, dict) and bool(value)


def _is_polygon(value: object) -> bool:
    return isinstance(value, list) and any(isinstance(each, list) for each in value)


def block(value: Any, column: int) -> str:
    """Its first line goes on at `column`, and the others are indented to it."""
    if not _takes_lines(value):
        return flow(value)
    if isinstance(value, list):
        lines = [f"- {block(each, column + 2)}" for each in value]
    else:
        lines = [block_entry(key, each, column) for key, each in value.items()]
    return new_line(column).join(lines)


def block_entry(key: str, value: object, column: int) -> str:
    gap = new_line(column + 2) if _takes_lines(value) else " "
    return f"{key}:{gap}{block(value, column + 2)}"


def new_line(column: int) -> str:
    return "\n" + " " * column

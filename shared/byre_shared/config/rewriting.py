"""Makes a YAML text say something else, by changing as few of its lines as it can.

Comments, layout and references to secrets stay as they were typed. An alias stays while it still
says what is wanted there, and is otherwise written out, so that a change reaches no other place.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from byre_shared.config import layout
from byre_shared.config.layout import MERGE, Spot

_GONE = object()


class _Splice(NamedTuple):
    start: int
    end: int
    text: str


class _Member(NamedTuple):
    """An entry of a mapping, or an item of a list."""

    #: None for an item.
    key: str | None
    #: Where its key or its dash stands.
    start: int
    spot: Spot
    wanted: Any


def rewrite(text: str, root: Spot | None, wanted: dict[str, Any]) -> str:
    if root is None or not isinstance(root.value, dict):
        return f"{text}\n{layout.block(wanted, 0)}\n".lstrip("\n")
    rewriter = _Rewriter(text)
    if not rewriter.amend(root, wanted):
        rewriter.splices.append(_Splice(root.start, root.end, layout.block(wanted, 0)))
    pieces, done = [], 0
    for splice in rewriter.splices:
        pieces += [text[done : splice.start], splice.text]
        done = max(done, splice.end)
    return "".join(pieces) + text[done:]


def _same(old: object, wanted: object) -> bool:
    return bool(layout.as_written(old) == layout.as_written(wanted))


def _is_version_of(old: object, wanted: object) -> bool:
    if isinstance(old, dict) and isinstance(wanted, dict) and "id" in old:
        return _same(old["id"], wanted.get("id"))
    return _same(old, wanted)


def _merge_for(merged: Any, wanted: dict[str, Any]) -> Any:
    """What `<<` may still bring in, since nothing can take an inherited key away again."""
    if isinstance(merged, list):
        return [_merge_for(each, wanted) for each in merged]
    return {key: value for key, value in merged.items() if key in wanted}


class _Rewriter:
    """Goes through the text from its start, so an anchor's fate is known before its aliases."""

    def __init__(self, text: str) -> None:
        self._text = text
        self.splices: list[_Splice] = []
        self._unchanged: set[Spot] = set()

    def amend(self, spot: Spot, wanted: Any) -> bool:
        """False, with nothing done, if it has to be written anew as a whole."""
        is_same = _same(spot.value, wanted)
        if spot.anchor:
            return is_same and spot.anchor in self._unchanged
        if spot.items and type(spot.value) is type(wanted):
            members, added = self._plan(spot, wanted)
            if all(member.wanted is _GONE for member in members):
                return False
            self._amend_members(spot, members)
            self._add(spot, members[0], added)
        elif not is_same:
            return False
        if is_same:
            self._unchanged.add(spot)
        return True

    def _plan(self, spot: Spot, wanted: Any) -> tuple[list[_Member], Any]:
        """What becomes of each member, and what is added after them."""
        if spot.keys:
            return self._plan_mapping(spot, wanted)
        left, members = list(reversed(wanted)), []
        is_as_long = len(wanted) == len(spot.items)
        for item in spot.items:
            stays = left and (is_as_long or _is_version_of(item.value, left[-1]))
            start = item.start if spot.is_flow else self._text.rindex("-", 0, item.start)
            members.append(_Member(None, start, item, left.pop() if stays else _GONE))
        return members, left[::-1]

    def _plan_mapping(self, spot: Spot, wanted: dict[str, Any]) -> tuple[list[_Member], Any]:
        members, inherited = [], {}
        for key, item in zip(spot.keys, spot.items, strict=True):
            if key.value == MERGE:
                becomes = _merge_for(item.value, wanted)
                inherited = layout.inherited(becomes)
            else:
                becomes = wanted.get(key.value, None if item.value is None else _GONE)
            members.append(_Member(key.value, key.start, item, becomes))
        own = {member.key for member in members}
        added = {
            key: value
            for key, value in wanted.items()
            if key not in own and not _same(inherited.get(key), value)
        }
        return members, added

    def _amend_members(self, parent: Spot, members: list[_Member]) -> None:
        follows_one_that_stays = False
        for index, member in enumerate(members):
            if member.wanted is not _GONE:
                follows_one_that_stays = True
                if not self.amend(member.spot, member.wanted):
                    self._replace(parent, member)
            elif not parent.is_flow:
                self._cut_lines(member)
            elif follows_one_that_stays:  # it goes with the comma before it
                self.splices.append(_Splice(members[index - 1].spot.end, member.spot.end, ""))
            else:
                self.splices.append(_Splice(member.start, members[index + 1].start, ""))

    def _replace(self, parent: Spot, member: _Member) -> None:
        key, start, spot, wanted = member
        column = self._column(start)
        if parent.is_flow:
            new = layout.flow({key: wanted})[1:-1] if key else layout.flow(wanted)
        else:
            new = "".join(comment + layout.new_line(column) for comment in self._comments(member))
            if key:
                new += layout.block_entry(key, wanted, column)
            else:
                new += f"- {layout.block(wanted, column + 2)}"
        self.splices.append(_Splice(start, spot.end, new))

    def _comments(self, member: _Member) -> Iterator[str]:
        """Those inside it. They lie between its scalars, which may hold a # of their own."""
        done = member.start
        for scalar in _scalars(member.spot):
            yield from re.findall(r"(?:^|\s)(#.*)", self._text[done : scalar.start])
            done = scalar.end

    def _cut_lines(self, member: _Member) -> None:
        line_start = member.start - self._column(member.start)
        end = self._line_end(member.spot.end)
        follows_a_dash = self._text[line_start : member.start].strip() or not line_start
        self.splices.append(_Splice(member.start if follows_a_dash else line_start - 1, end, ""))

    def _add(self, parent: Spot, first: _Member, added: Any) -> None:
        if not added:
            return
        end = parent.items[-1].end
        if parent.is_flow:
            self.splices.append(_Splice(end, end, f", {layout.flow(added)[1:-1]}"))
            return
        end, column = self._line_end(end), self._column(first.start)
        if parent.keys:
            lines = [layout.block_entry(key, value, column) for key, value in added.items()]
        else:
            lines = [f"- {layout.block(value, column + 2)}" for value in added]
        new = "".join(layout.new_line(column) + line for line in lines)
        self.splices.append(_Splice(end, end, new))

    def _column(self, index: int) -> int:
        return index - self._text.rfind("\n", 0, index) - 1

    def _line_end(self, index: int) -> int:
        found = self._text.find("\n", index)
        return len(self._text) if found < 0 else found


def _scalars(spot: Spot) -> Iterator[Spot]:
    if not spot.items:
        yield spot
    for item in spot.items:
        yield from _scalars(item)

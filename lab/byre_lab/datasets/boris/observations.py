"""An export's rows as observations, whichever version of BORIS wrote them.

Up to version 7, a tabular export describes its observation above the header, and an aggregated one
names only the file of each event. From version 8, every row of both lists all the files.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from byre_shared.errors import InputError
from byre_shared.tables.cells import Row
from byre_shared.tables.table import Table, as_name

#: The researcher's own variables stand between these two runs of columns, and may have any name.
_LEADING = {
    "observation_id": "observation",
    "observation_type": "kind",
    "source": "source",
    "time_offset_s": "offset",
    "media_duration_s": "lengths",
    "total_length": "total",
    "total_media_length": "total",
    "media_file": "file",
    "media_file_path": "file",
    "camera": "camera",
}
_TRAILING = {
    "subject": "subject",
    "behavior": "behaviour",
    "behaviour": "behaviour",
    "behavior_type": "status",
    "status": "status",
    "time": "time",
    "start_s": "start",
    "stop_s": "stop",
    "media_file_name": "file",
}
_NUMERIC = ("time", "start", "stop", "total")
_PLAYER = re.compile(r"(?i)\|?player #(\d+):")
_NO_VIDEO = re.compile(r"(?i)live( observation)?|from (pictures|directories of images)")


@dataclass(frozen=True)
class Coded:
    """An event on the observation's clock. A point event ends as it starts."""

    row: Row
    start_s: float
    end_s: float
    #: A state of which the export has only one end, and which is therefore taken as a point.
    unpaired: bool = False

    @property
    def behaviour(self) -> str:
        return self.row.cells["behaviour"]

    @property
    def where(self) -> str:
        return f"{self.row.source}, line {self.row.line}"


@dataclass(frozen=True)
class Observation:
    id: str
    #: Its first row, for errors.
    row: Row
    events: list[Coded]
    #: What BORIS added to the player's time.
    offset_s: float
    #: Those of the first player, in order; none if it was coded live or from pictures.
    files: list[str]
    #: If not, `files` has only those in which something was coded.
    lists_every_file: bool
    #: How long BORIS took each file to be, and all of them, where the export says.
    lengths_s: list[float] | None
    total_s: float | None
    players: int

    @property
    def camera(self) -> str | None:
        return self.row.text("camera")


def observations_in(table: Table) -> Iterator[Observation]:
    columns = _columns(table)
    aggregated = "start" in columns and "stop" in columns
    if not aggregated and not ("time" in columns and "status" in columns):
        raise InputError(
            f"{table.source}, line {table.line}: this is neither BORIS's aggregated events, with "
            "Start (s) and Stop (s), nor its tabular events, with Time and Behavior type or Status"
        )
    above = _above_header(table)
    rows = [replace(row, cells={**above, **row.cells}) for row in table.rows(columns, _NUMERIC)]
    for name, group in groupby(sorted(map(_whole, rows), key=_observation), _observation):
        its_rows = list(group)
        coded = [_span(row) for row in its_rows] if aggregated else list(_paired(its_rows))
        yield _described(name, its_rows, sorted(coded, key=lambda event: event.start_s))


def _observation(row: Row) -> str:
    return row.cells["observation"]


def _whole(row: Row) -> Row:
    """BORIS never parts thousands, so a mark among digits is the decimal mark."""
    for column, heading in (("observation", "Observation id"), ("behaviour", "Behavior")):
        if not row.text(column):
            raise row.error(f"{heading} is empty")
    comma = any("," in (row.text(column) or "") for column in ("time", "start", "stop"))
    return replace(row, decimal_mark=row.decimal_mark or ("," if comma else "."))


def _columns(table: Table) -> list[str | None]:
    names = [as_name(cell) for cell in table.header]
    places: dict[str, int] = {}
    for place, name in enumerate(names):
        if name in _TRAILING:
            places[_TRAILING[name]] = place
        elif name in _LEADING:
            places.setdefault(_LEADING[name], place)
        elif re.fullmatch(r"modifiers?(_\d+)?", name):
            places[name] = place
    by_place = {place: column for column, place in places.items()}
    return [by_place.get(place) for place in range(len(names))]


def _above_header(table: Table) -> dict[str, str]:
    """What an early tabular export says there, as the cells that a later one has in each row."""
    cells: dict[str, str] = {}
    players: dict[str, list[str]] = {}
    for _, record in table.above_header():
        heading, value, *_ = *filter(None, record), "", ""
        name = as_name(heading)
        if number := re.fullmatch(r"player_(\d+)", name):
            players.setdefault(number[1], []).append(value)
        elif name == "live_observation":
            cells["kind"] = heading
        elif name in ("observation_id", "time_offset_s", "camera") and value:
            cells.setdefault(_LEADING[name], value)
    if players:
        cells["source"] = "|".join(f"player #{n}:{';'.join(its)}" for n, its in players.items())
    return cells


def _span(row: Row) -> Coded:
    start_s, stop_s = row.seconds("start"), row.seconds("stop")
    if start_s is None:
        return Coded(row, _timeless(row), 0)
    if stop_s is None:
        return Coded(row, start_s, start_s, as_name(row.text("status") or "") != "point")
    if stop_s < start_s:
        raise row.error(f"it stops at {stop_s:g} s, before its start at {start_s:g} s")
    return Coded(row, start_s, stop_s)


def _timeless(row: Row) -> float:
    """Only an observation of pictures has events with no time, and it is not placed in a video."""
    if not _has_no_video(row):
        raise row.error("the event has no time")
    return 0


def _moment(row: Row) -> float:
    time_s = row.seconds("time")
    return _timeless(row) if time_s is None else time_s


def _paired(rows: list[Row]) -> Iterator[Coded]:
    """A STOP ends the START with the same subject, behaviour and modifiers."""
    started: dict[tuple[str, ...], Coded] = {}
    for row in sorted(rows, key=_moment):
        time_s, status = _moment(row), as_name(row.text("status") or "")
        modifiers = (text for column, text in row.cells.items() if column.startswith("modifier"))
        names = row.text("subject") or "", row.cells["behaviour"], *modifiers
        key = tuple(unicodedata.normalize("NFKC", name) for name in names)
        if status == "point":
            yield Coded(row, time_s, time_s)
        elif status == "start":
            if key in started:
                yield started[key]
            started[key] = Coded(row, time_s, time_s, unpaired=True)
        elif status != "stop":
            raise row.error(f"the event is {status[:40]!r}, not START, STOP or POINT")
        elif start := started.pop(key, None):
            yield Coded(start.row, start.start_s, time_s)
        else:
            yield Coded(row, time_s, time_s, unpaired=True)
    yield from started.values()


def _has_no_video(row: Row) -> bool:
    return any(_NO_VIDEO.fullmatch(row.text(column) or "") for column in ("kind", "file"))


def _players(row: Row) -> list[list[str]]:
    """Each player's files, where the row lists them."""
    for column in ("source", "file"):
        before, *numbered = _PLAYER.split(row.text(column) or "")
        if numbered and not before:
            lists = sorted(zip(map(int, numbered[::2]), numbered[1::2], strict=True))
            return [[name.strip() for name in files.split(";")] for _, files in lists]
    source = row.text("source") if row.text("kind") else None
    return [[name.strip() for name in source.split(";")]] if source else []


def _stated_s(row: Row, what: str, text: str) -> float:
    """BORIS writes offsets and lengths as text, whose points a spreadsheet leaves alone."""
    mark = "," if "," in text else "."
    return replace(row, cells={what: text.strip()}, decimal_mark=mark).seconds(what) or 0


def _lengths_s(row: Row, files: int) -> list[float] | None:
    first_player = (row.text("lengths") or "").partition("|")[0]
    lengths_s = [_stated_s(row, "a length", text) for text in first_player.split(";") if text]
    return lengths_s if len(lengths_s) == files else None


def _offset_s(rows: list[Row]) -> float:
    first_s, *others_s = (_stated_s(row, "the offset", row.text("offset") or "0") for row in rows)
    for row, offset_s in zip(rows[1:], others_s, strict=True):
        if offset_s != first_s:
            raise row.error(f"the time offset is {offset_s:g} s here, and {first_s:g} s above")
    return first_s


def _described(name: str, rows: list[Row], events: list[Coded]) -> Observation:
    row = rows[0]
    players = _players(row)
    with_events = dict.fromkeys(filter(None, (event.row.text("file") for event in events)))
    files = [] if _has_no_video(row) else players[0] if players else list(with_events)
    if not files and not _has_no_video(row):
        raise row.error("no video is named, in a Source or a Media file column")
    return Observation(
        name,
        row,
        events,
        _offset_s(rows),
        files,
        lists_every_file=bool(players),
        lengths_s=_lengths_s(row, len(files)) if players else None,
        total_s=next(filter(None, (each.seconds("total") for each in rows)), None),
        players=len(players),
    )

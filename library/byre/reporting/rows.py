"""Events, heats and hourly budgets as flat rows, for a data frame or a CSV file."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from byre.reporting.survey import Survey
from byre.timelines import CameraTimeline
from byre_notify.herd import budgets
from byre_notify.herd.exports import safe_text

type Row = dict[str, Any]

_CLOCK = ("local_time", "time_zone")
_MEASURES = tuple(name for name in budgets.Budget.model_fields if name != "start")
EVENT_COLUMNS = (
    *("id", "barn", "camera", "pen", "action", "near_miss", "confidence", "started_at", *_CLOCK),
    *("duration_s", "file", "start_s", "end_s", "x1", "y1", "x2", "y2", "stood", "second_look"),
    *("model", "heat", "clip"),
)
HEAT_COLUMNS = (
    *("heat", "barn", "pen", "state", "mounts", "standing_mounts", "first_mount_at"),
    *("last_mount_at", "inseminate_from", "inseminate_until", *_CLOCK, "uncertain"),
    *("file", "start_s"),
)
BUDGET_COLUMNS = ("barn", "pen", "camera", "started_at", *_CLOCK, *_MEASURES, "file", "start_s")


def _utc(timeline: CameraTimeline, t_s: float) -> datetime | None:
    """A column of a data frame can have only one offset, and a barn's changes twice a year."""
    moment = timeline.clock(t_s)
    return moment and moment.astimezone(UTC)


def _on_the_barns_clock(timeline: CameraTimeline, t_s: float) -> tuple[datetime | None, str | None]:
    moment = timeline.clock(t_s)
    return (moment.replace(tzinfo=None), str(timeline.zone)) if moment else (None, None)


def event_rows(survey: Survey) -> Iterator[Row]:
    for timeline, event, seen in survey.events():
        in_file = timeline.located(event)
        cells = (
            *(event.id, event.barn, event.camera, event.pen, event.action, event.near_miss),
            *(round(event.confidence, 3), _utc(timeline, event.start_s)),
            *_on_the_barns_clock(timeline, event.start_s),
            round(event.end_s - event.start_s, 3),
            *(str(in_file.file), in_file.start_s, in_file.end_s),
            *(round(edge) for edge in event.box_xyxy),
            *(event.stood, event.second_look, event.model),
            *(seen and seen.heat and seen.heat.number, seen and seen.clip),
        )
        yield dict(zip(EVENT_COLUMNS, cells, strict=True))


def heat_rows(survey: Survey) -> Iterator[Row]:
    for heat in survey.heats:
        found, clock, first = heat.found, heat.pen.clock, heat.mounts[0]
        in_file = first.timeline.located(first.event)
        cells = (
            *(heat.number, found.barn, found.pen, found.state, found.mounts, found.standing_mounts),
            *(_utc(clock, t_s) for t_s in (found.first_s, found.last_s, *found.window_s)),
            *_on_the_barns_clock(clock, found.first_s),
            *(found.uncertain, str(in_file.file), in_file.start_s),
        )
        yield dict(zip(HEAT_COLUMNS, cells, strict=True))


def budget_rows(survey: Survey) -> Iterator[Row]:
    """An undated recording's hours count from the start of its first file."""
    for pen in survey.pens:
        clock = pen.clock
        for hour in pen.hours:
            total = budgets.total(hour.hour_s, [hour])
            cells = (
                *(pen.barn, pen.id, hour.camera, _utc(clock, hour.hour_s)),
                *_on_the_barns_clock(clock, hour.hour_s),
                *(getattr(total, name) for name in _MEASURES),
                *(
                    (None, None)
                    if clock.dated
                    else (str(clock.footage.pieces[0].path), hour.hour_s)
                ),
            )
            yield dict(zip(BUDGET_COLUMNS, cells, strict=True))


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    # Without the byte order mark, Excel does not read UTF-8. A file's name need not be UTF-8.
    with path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
        sheet = csv.writer(file)
        sheet.writerow(columns)
        sheet.writerows([_cell(value, row) for value in row.values()] for row in rows)


def _cell(value: object, row: Row) -> object:
    if isinstance(value, str):
        return safe_text(value)
    if not isinstance(value, datetime):
        return value
    if value.tzinfo is None:  # as a spreadsheet reads it
        return value.isoformat(" ", "seconds")
    return value.astimezone(ZoneInfo(row["time_zone"])).isoformat(timespec="milliseconds")

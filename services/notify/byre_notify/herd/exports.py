"""Heats and events for spreadsheets, and labelled clips for training."""

import csv
import io
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import IO

from sqlalchemy import select

from byre_notify.storage.context import Context
from byre_notify.storage.resources import show_heat, utc
from byre_notify.storage.search import EventFilter, HeatFilter, pages
from byre_notify.storage.site import Site
from byre_notify.storage.tables import ClipRow, EventRow, HeatRow
from byre_notify.storage.tokens import Access
from byre_shared.storage.store import clip_key

_SIGN = "[=+\\-@＝＋－＠]"
_FORMULA = re.compile(rf'^(?=[ "]*{_SIGN})')
#: A spreadsheet that splits on semicolons or tabs starts cells inside a text too. There, only what
#: could call a function, a program or another file is marked, so that "; -2 kg" stays as typed.
_INNER_CALL = re.compile(
    rf'(?<=[;\t\r\n])(?=[ "]*(?:[=＝][^\r\n]*[(!#]|{_SIGN}[^\r\n]*(?:\S\(|\||!\S)))'
)
_HEAT_COLUMNS = [
    *("id", "barn", "pen", "cow", "state", "first_mount", "last_mount", "mounts"),
    *("standing_mounts", "inseminate_from", "inseminate_until", "uncertain", "inseminated"),
    *("return_from", "return_until", "time_zone", "note", "barn_name", "pen_name"),
]
_EVENT_COLUMNS = [
    *("id", "barn", "camera", "pen", "action", "confidence", "started", "duration_s", "verdict"),
    *("actual_action", "heat_id", "time_zone", "cow", "barn_name", "camera_name", "pen_name"),
]
_LABEL_COLUMNS = ["file", "action", "start_s", "end_s", "x1", "y1", "x2", "y2"]
_LONGEST_MOUNT_S = 120


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def safe_text(text: str) -> str:
    """Marked where a spreadsheet would take it for a formula."""
    return _FORMULA.sub("'", _INNER_CALL.sub("'", text))


def _sheet(context: Context, barn: str, cells: Sequence[object]) -> list[object]:
    """Times on the barn's clock, as a spreadsheet reads them; text that it cannot run."""

    def safe(cell: object) -> object:
        if isinstance(cell, datetime):
            return f"{cell.astimezone(context.zone(barn)):%Y-%m-%d %H:%M:%S}"
        return safe_text(cell) if isinstance(cell, str) else cell

    return [safe(cell) for cell in cells]


def _heat_cells(context: Context, row: HeatRow) -> list[object]:
    heat = show_heat(context, row)
    window, again = heat.insemination_window, heat.expected_return
    advised = (None, None) if heat.hold else (window.start, window.end)
    cells = [
        *(heat.id, heat.barn, heat.pen, heat.cow, heat.state, heat.first_mount_at),
        *(heat.last_mount_at, heat.mounts, heat.standing_mounts, *advised),
        *(heat.uncertain, heat.inseminated_at, again and again.start, again and again.end),
        *(context.zone(row.barn).key, heat.note, heat.barn_name, heat.pen_name),
    ]
    return _sheet(context, row.barn, cells)


def _event_cells(context: Context, row: EventRow) -> list[object]:
    cow = context.cow(row.cow_id)
    cells = [
        *(row.id, row.barn, row.camera, row.pen, row.action, round(row.confidence, 3)),
        *(utc(row.start_s), round(row.end_s - row.start_s, 2), row.verdict, row.actual_action),
        *(row.heat_id, context.zone(row.barn).key, cow and cow.number),
        context.barn_name(row.barn),
        context.camera_name(row.barn, row.camera),
        context.pen_name(row.barn, row.pen),
    ]
    return _sheet(context, row.barn, cells)


def heats_csv(site: Site, access: Access, wanted: HeatFilter) -> Iterator[str]:
    yield "\ufeff" + csv_text([_HEAT_COLUMNS])  # without the mark, Excel does not read UTF-8
    for context, rows in pages(site, access, wanted):
        yield csv_text(_heat_cells(context, row) for row in rows)


def events_csv(site: Site, access: Access, wanted: EventFilter) -> Iterator[str]:
    yield "\ufeff" + csv_text([_EVENT_COLUMNS])
    for context, rows in pages(site, access, wanted):
        yield csv_text(_event_cells(context, row) for row in rows)


def _labels(context: Context, judged: EventRow, clip: ClipRow) -> list[list[object]] | None:
    """A clip's rows, or None while a mount in it is still to be judged."""
    end_s = clip.start_s + clip.duration_s
    shown = context.session.scalars(
        select(EventRow)
        .filter_by(barn=judged.barn, camera=judged.camera, action="mounting")
        .where(EventRow.start_s.between(clip.start_s - _LONGEST_MOUNT_S, end_s))
        .where(EventRow.end_s > clip.start_s)
    ).all()
    if any(event.is_mount and event.verdict == "unreviewed" for event in shown):
        return None
    return [
        [
            event.actual_action or "mounting",
            round(max(event.start_s - clip.start_s, 0), 2),
            round(min(event.end_s, end_s) - clip.start_s, 2),
            *(round(edge) for edge in event.box_xyxy),
        ]
        for event in shown
        if event.is_mount or event.actual_action
    ]


def labelled_clips(site: Site, access: Access, wanted: EventFilter, out: IO[bytes]) -> int:
    """Writes a zip of judged clips and their `labels.csv`. Returns how many clips it holds."""
    labels: list[Sequence[object]] = [_LABEL_COLUMNS]
    with zipfile.ZipFile(out, "w") as archive:
        for verdict in [wanted.verdict] if wanted.verdict else ["right", "wrong"]:
            judged = wanted.model_copy(update={"verdict": verdict})
            for context, events in pages(site, access, judged):
                for event in events:
                    clip = context.session.get(ClipRow, (event.id, event.barn))
                    rows = _labels(context, event, clip) if clip and clip.state == "ready" else None
                    context.session.commit()  # no transaction waits on the store
                    key = clip_key(event.barn, event.camera, event.id)
                    if rows is not None and (video := site.store.get(key)):
                        name = f"{event.barn}_{event.camera}_{event.id}.mp4"
                        archive.writestr(name, video)
                        labels += [[name, *row] for row in rows or [[""] * 7]]
        count = len(archive.filelist)
        archive.writestr("labels.csv", csv_text(labels))
    return count

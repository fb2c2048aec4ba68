"""Camera health: says once that a camera is in trouble, and once that it has recovered."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, select

from byre_notify.cameras import coverage
from byre_notify.storage import boxes, outbox
from byre_notify.storage.context import Context
from byre_notify.storage.database import preload
from byre_notify.storage.outbox import About
from byre_notify.storage.resources import NOTHING_HEARD, show_camera
from byre_notify.storage.tables import SILENT_S, CameraRow, SpanRow
from byre_notify.units import lasting
from byre_shared.messages import CameraStatus

#: A camera that comes and goes has recovered only once it has watched this long.
_STEADY_S = 60
#: A move is on record as unwatched, but is the camera's state only with no watching for this long.
_MOVE_S = 60
#: A camera is patchy if, within that time, its watch broke off so often and covered less than this.
_PATCHY_WITHIN_S, _PATCHY_BREAKS, _PATCHY_SHARE = 300, 3, 0.8
_TROUBLE = {
    "offline": "is offline",
    "frozen": "shows a frozen picture",
    "blind": "cannot see",
    "stalled": "is not being analysed",
    "moving": "keeps moving",
    "patchy": "watches only part of the time",
}


def row_for(context: Context, barn: str, camera: str) -> CameraRow:
    row = context.session.get(CameraRow, (barn, camera))
    if row is None:
        row = CameraRow(barn=barn, camera=camera, state="starting", detail="", told=False)
        row.since_s, row.heard_s, row.status_s = context.now_s, context.now_s, 0
        context.session.add(row)
    return row


def start_afresh(context: Context, barn: str, camera: str) -> None:
    """For a camera that comes back into the config: its silence since it left is no outage."""
    if row := context.session.get(CameraRow, (barn, camera)):
        row.state, row.detail, row.told = "starting", "", False
        row.since_s = row.heard_s = context.now_s


class LateStatus(NamedTuple):
    """A period of which more is known than before."""

    barn: str
    start_s: float
    end_s: float


def record(context: Context, statuses: Sequence[CameraStatus]) -> list[LateStatus]:
    preload(context.session, SpanRow, [(s.barn, s.camera, s.since_s, s.state) for s in statuses])
    return [late for status in statuses if (late := _record(context, status))]


def _record(context: Context, status: CameraStatus) -> LateStatus | None:
    key = {"barn": status.barn, "camera": status.camera, "state": status.state}
    span = context.session.get(SpanRow, key | {"start_s": status.since_s})
    known_s = status.since_s if span is None else span.end_s
    if span is None:
        context.session.add(SpanRow(**key, start_s=status.since_s, end_s=status.t_s))
    else:
        span.end_s = max(span.end_s, status.t_s)
    row = row_for(context, status.barn, status.camera)
    # Word of a move overtakes word of the rest before it, which waits for the analysis.
    newest_s = row.status_s - (_MOVE_S if row.state == "moving" else 0)
    # A status from the future was sent by a clock that has since been put right.
    if status.t_s >= newest_s or row.status_s > context.now_s + SILENT_S:
        _follow(context, row, status, is_new=span is None)
    is_late = span is None or context.now_s - known_s > SILENT_S
    return LateStatus(status.barn, known_s, status.t_s) if is_late else None


def _follow(context: Context, row: CameraRow, status: CameraStatus, *, is_new: bool) -> None:
    state: str = status.state
    detail = status.detail
    lately_watched = row.state in ("watching", "patchy") and status.t_s - row.status_s < _MOVE_S
    if state == "moving" and lately_watched:
        return
    may_be_patchy = state == "watching" and (row.state == "patchy" or (is_new and row.status_s))
    if may_be_patchy and (share := _share_between_breaks(context, status)) < _PATCHY_SHARE:
        state, detail = "patchy", f"it moves, or its pictures break off; {share:.0%} were analysed"
    # One kind of trouble after another is one spell of trouble.
    if (row.state == "watching") != (state == "watching") or row.state == "starting":
        ahead_s = max(status.t_s - context.now_s, 0)
        row.since_s = status.since_s - ahead_s
    row.state, row.detail = state, detail
    row.status_s, row.heard_s = status.t_s, context.now_s


def _share_between_breaks(context: Context, status: CameraStatus) -> float:
    """The share of the last minutes that was watched, or 1 if the watch seldom broke off."""
    period = status.t_s - _PATCHY_WITHIN_S, status.t_s
    stretches = coverage.timeline(context, status.barn, status.camera, *period)
    watched = [stretch for stretch in stretches if stretch[2] == "watching"]
    if len(watched) <= _PATCHY_BREAKS:
        return 1
    return coverage.watched_s(watched) / (status.t_s - watched[0][0])


def _is_watching(context: Context) -> ColumnElement[bool]:
    is_heard = CameraRow.heard_s.between(context.now_s - SILENT_S, context.now_s + SILENT_S)
    return (CameraRow.state == "watching") & is_heard


def _names(context: Context, which: ColumnElement[bool]) -> set[tuple[str, str]]:
    found = context.session.execute(select(CameraRow.barn, CameraRow.camera).where(which))
    return {(barn, camera) for barn, camera in found}


def watching(context: Context) -> set[tuple[str, str]]:
    """The barn and id of each camera that is watching now."""
    return _names(context, _is_watching(context))


def check(context: Context, *, listening_since_s: float) -> None:
    """Silence counts only from `listening_since_s`: before that, notify was the one away."""
    # Most are well, and a hub has thousands: of those, only the names are read.
    well = _is_watching(context) & ~CameraRow.told
    sound, awaited = _names(context, well), boxes.not_installed(context)
    others = context.session.scalars(select(CameraRow).where(~well))
    rows = {(row.barn, row.camera): row for row in others}
    for barn in (each for each in context.config.barns if each.id not in awaited):
        for camera in (each for each in barn.cameras if (barn.id, each.id) not in sound):
            row = rows.get((barn.id, camera.id)) or row_for(context, barn.id, camera.id)
            silent = row.is_silent(context.now_s) and context.now_s - listening_since_s > SILENT_S
            if silent and row.state != "offline":
                row.state, row.since_s, row.detail = "offline", row.heard_s, NOTHING_HEARD
            row.since_s = min(row.since_s, context.now_s)  # the clock may have been put back
            _tell(context, row)


def _tell(context: Context, row: CameraRow) -> None:
    lasted_s = context.now_s - row.since_s
    is_watching = row.state == "watching" and not row.is_silent(context.now_s)
    if row.state in _TROUBLE and not row.told and lasted_s >= context.alerts.camera_down_s:
        kind, what = row.state, _TROUBLE[row.state]
    elif is_watching and row.told and lasted_s >= _STEADY_S:
        kind, what = "recovered", "is watching again"
    else:
        return
    row.told = not row.told
    shown = show_camera(context, row.barn, row.camera, row)
    about = About("camera", row.barn, shown.pens)
    outbox.publish(context, about, f"camera.{kind}", shown)
    why = f": {row.detail.rstrip('.')}" if row.detail else ""
    since = context.clock(row.barn, row.since_s)
    line = f"Camera {shown.name} {what} (since {since}){why}."
    outbox.tell(context, about, line + (_length_of_gap(context, row) if is_watching else ""))


def _length_of_gap(context: Context, row: CameraRow) -> str:
    """Only a remote barn's, whose restart the hub knows by nothing else."""
    if not context.barns[row.barn].remote:
        return ""
    last_s = coverage.last_watched_s(context, row.barn, [row.camera], row.since_s)
    if last_s is None or row.since_s - last_s < context.alerts.camera_down_s:
        return ""
    return f" It saw nothing for {lasting(row.since_s - last_s)}."

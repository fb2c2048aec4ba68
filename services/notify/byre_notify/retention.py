"""Deletes what is old, or too much. It starts from rows, so a clip that none names is safe."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from sqlalchemy import ColumnElement, delete, exists, func, inspect, select, tuple_

from byre_notify.grouping import DAY_S
from byre_notify.metrics import CLIPS_DELETED
from byre_notify.site import Site
from byre_notify.tables import (
    Base,
    BudgetRow,
    ClipRow,
    DeliveryRow,
    EventRow,
    FeedRow,
    HeatRow,
    SpanRow,
)
from byre_shared.store import clip_key, snapshot_key

_GB = 10**9
#: Rows a transaction, so that a mount never waits long behind it.
_BATCH = 1000
#: However short of room, a new clip stays long enough to be sent and looked at.
_FRESH_S = 3600


def _keys(clip: ClipRow) -> list[str]:
    return [key(clip.barn, clip.camera, clip.event_id) for key in (clip_key, snapshot_key)]


def _confirmed() -> ColumnElement[bool]:
    """By a verdict, or by the farmer's word on the mount's heat."""
    heat = exists().where(HeatRow.id == EventRow.heat_id, HeatRow.state != "rejected")
    heat = heat.where((HeatRow.decision == "in_heat") | HeatRow.inseminated_s.is_not(None))
    return exists().where(
        EventRow.id == ClipRow.event_id,
        EventRow.barn == ClipRow.barn,
        (EventRow.verdict == "right") | ((EventRow.verdict == "unreviewed") & heat),
    )


def measure_clips(site: Site) -> None:
    with site.database.read() as session:
        new = select(ClipRow).filter_by(state="ready", size_bytes=None).limit(_BATCH)
        clips = session.scalars(new).all()
    for clip in clips:
        clip.size_bytes = sum(site.store.size(key) or 0 for key in _keys(clip))
    with site.database.write() as session:
        session.add_all(clips)


def _excess_bytes(site: Site) -> float:
    limits, settings = site.config.retention, site.settings
    with site.database.read() as session:
        used = session.scalar(select(func.sum(ClipRow.size_bytes)).filter_by(state="ready"))
    excess = float(used or 0) - limits.clip_gb * _GB
    folder = Path(settings.store_url or settings.data_dir)
    if folder.is_dir():
        excess = max(excess, limits.free_gb * _GB - shutil.disk_usage(folder).free)
    return excess


def _delete_clips(site: Site, clips: Sequence[ClipRow]) -> None:
    # Files go before rows change: on a full disk, that is what makes room for the change.
    for clip in clips:
        for key in _keys(clip):
            site.store.delete(key)
        clip.state = "deleted"
    with site.database.write() as session:
        session.add_all(clips)
    CLIPS_DELETED.inc(len(clips))


def trim_clips(site: Site) -> None:
    excess, now_s = _excess_bytes(site), site.clock()
    expired_s = now_s - site.config.retention.clip_days * DAY_S
    before_s = max(expired_s, now_s - _FRESH_S) if excess > 0 else expired_s
    unconfirmed = select(ClipRow).filter_by(state="ready").where(~_confirmed())
    with site.database.read() as session:
        oldest = unconfirmed.where(ClipRow.stored_s < before_s).order_by(ClipRow.stored_s)
        clips = session.scalars(oldest.limit(_BATCH)).all()
    going = []
    for clip in clips:
        if excess > 0 or clip.stored_s < expired_s:
            going.append(clip)
            excess -= clip.size_bytes or 0
    if going:
        _delete_clips(site, going)


def _delete_rows(site: Site, table: type[Base], *conditions: ColumnElement[bool]) -> None:
    key = inspect(table).primary_key
    while True:
        with site.database.read() as session:  # the search needs no lock
            found = session.execute(select(*key).where(*conditions).limit(_BATCH)).all()
        if not found:
            return
        going = key[0].in_([row[0] for row in found]) if len(key) == 1 else tuple_(*key).in_(found)
        with site.database.write() as session:
            session.execute(delete(table).where(going, *conditions))


def trim_rows(site: Site) -> None:
    limits, now_s = site.config.retention, site.clock()
    with site.database.read() as session:
        newest = session.scalar(select(func.max(EventRow.seq))) or 0
    routine = EventRow.action != "mounting"
    _delete_rows(site, EventRow, routine, EventRow.start_s < now_s - limits.routine_days * DAY_S)
    _delete_rows(site, EventRow, routine, EventRow.seq <= newest - limits.routine_events)
    logged_s, history_s = now_s - limits.log_days * DAY_S, now_s - limits.history_days * DAY_S
    _delete_rows(site, FeedRow, FeedRow.t_s < logged_s)
    _delete_rows(site, DeliveryRow, DeliveryRow.planned_s < logged_s, DeliveryRow.due_s.is_(None))
    _delete_rows(site, BudgetRow, BudgetRow.hour_s < history_s)
    _delete_rows(site, SpanRow, SpanRow.end_s < history_s)

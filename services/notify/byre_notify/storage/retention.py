"""Deletes what is old, or too much. It starts from rows, so a clip that none names is safe."""

import logging
import math
import shutil
from collections.abc import Sequence
from pathlib import Path

from sqlalchemy import ColumnElement, delete, exists, func, inspect, select, tuple_

from byre_notify.metrics import CLIPS_DELETED
from byre_notify.storage.context import pens_of
from byre_notify.storage.database import take_turn
from byre_notify.storage.outbox import About, tell
from byre_notify.storage.site import Site
from byre_notify.storage.tables import (
    Base,
    BudgetRow,
    CardRow,
    ChangeRow,
    ClipRow,
    DeliveryRow,
    EventRow,
    FeedRow,
    HeatRow,
    HintRow,
    SpanRow,
    TurnRow,
)
from byre_notify.storage.verdicts import latest_judged
from byre_notify.units import DAY_S, HOUR_S
from byre_shared.clock import EARLIEST_S
from byre_shared.storage.store import clip_key, snapshot_key

_log = logging.getLogger(__name__)

_GB = 10**9
#: Rows a transaction, so that a mount never waits long behind it.
_BATCH = 1000
#: However short of room, a new clip stays long enough to be sent and looked at.
_FRESH_S = 3600
#: A clock that moves further than this between hourly looks has jumped, or the box was off.
_JUMP_S = 3 * HOUR_S
#: It is believed after this long, unless it jumps further than the second meanwhile.
_DOUBT_S, _LONGEST_DOUBT_S = DAY_S, 3 * DAY_S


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


def _taught() -> ColumnElement[bool]:
    """A camera learns again from these clips when a release changes what it sees in them."""
    judged = select(EventRow.id, EventRow.barn).where(EventRow.seq.in_(latest_judged()))
    return tuple_(ClipRow.event_id, ClipRow.barn).in_(judged)


def _imported() -> ColumnElement[bool]:
    """Such a clip can be cut from the recordings again, so it makes way for a live one."""
    of_event = exists().where(EventRow.id == ClipRow.event_id, EventRow.barn == ClipRow.barn)
    return of_event.where(EventRow.imported_s.is_not(None))


def measure_clips(site: Site) -> None:
    with site.database.read() as session:
        new = select(ClipRow).filter_by(state="ready", size_bytes=None).limit(_BATCH)
        clips = session.scalars(new).all()
    for clip in clips:
        clip.size_bytes = sum(site.store.size(key) or 0 for key in _keys(clip))
    with site.database.write() as session:
        session.add_all(clips)


def _free_bytes(site: Site) -> float:
    folder = Path(site.settings.store_url or site.settings.data_dir)
    return shutil.disk_usage(folder).free if folder.is_dir() else math.inf


def _excess_bytes(site: Site) -> float:
    limits = site.config.retention
    allowed = limits.clip_gb * _GB
    with site.database.read() as session:
        total = select(func.sum(ClipRow.size_bytes)).filter_by(state="ready")
        used = float(session.scalar(total) or 0)
        if used > allowed:  # only then is the slower sum worth its time
            used = float(session.scalar(total.where(~_confirmed())) or 0)
    return max(used - allowed, limits.free_gb * _GB - _free_bytes(site))


def _delete_clips(site: Site, clips: Sequence[ClipRow]) -> None:
    # Files go before rows change: on a full disk, that is what makes room for the change.
    for clip in clips:
        for key in _keys(clip):
            site.store.delete(key)
        clip.state, clip.coat = "deleted", None
    with site.database.write() as session:
        session.add_all(clips)
    CLIPS_DELETED.inc(len(clips))


def _unconfirmed(site: Site, of_age: ColumnElement[bool]) -> Sequence[ClipRow]:
    """A batch of the oldest. Imported ones come first, and those that a camera learns from last."""
    old = select(ClipRow).where(of_age, ~_confirmed())
    with site.database.read() as session:
        oldest = old.filter_by(state="ready").order_by(_taught(), ~_imported(), ClipRow.stored_s)
        return session.scalars(oldest.limit(_BATCH)).all()


def make_room(site: Site) -> None:
    excess, going = _excess_bytes(site), []
    fresh = ClipRow.stored_s.between(site.clock() - _FRESH_S, site.clock() + _FRESH_S)
    for clip in _unconfirmed(site, ~fresh | (_imported() & ~_taught())) if excess > 0 else ():
        if excess > 0:
            going.append(clip)
            excess -= clip.size_bytes or 0
    if going:
        _delete_clips(site, going)
    elif (free := _free_bytes(site)) < site.config.retention.free_gb * _GB / 2:
        _warn_of_disk(site, free)


def _warn_of_disk(site: Site, free_bytes: float) -> None:
    line = f"Byre's disk has {free_bytes / _GB:.1f} GB left, and no old clip can go. "
    line += "Free some space: on a full disk, alerts go on only while a small reserve lasts."
    with site.write() as context:
        if take_turn(context.session, "disk", context.now_s, DAY_S):
            _log.warning(line)
            for barn in context.config.barns:
                pens = [pen for camera in barn.cameras for pen in pens_of(camera)]
                tell(context, About("camera", barn.id, pens), line)


def clock_is_believed(site: Site) -> bool:
    """Ask hourly. Nothing is deleted for its age by a clock that has only just jumped."""
    with site.write() as context:
        session, now_s = context.session, context.now_s
        believed, doubted = (
            session.get(TurnRow, f"clock {name}") for name in ("believed", "doubted")
        )
        if believed is None or abs(now_s - believed.next_s) > _JUMP_S:
            if doubted is None or not 0 <= now_s - doubted.next_s <= _LONGEST_DOUBT_S:
                doubted = session.merge(TurnRow(name="clock doubted", next_s=now_s))
            if now_s - doubted.next_s < _DOUBT_S:
                return False
        session.merge(TurnRow(name="clock believed", next_s=now_s))
        if doubted:
            session.delete(doubted)
        return True


def trim_clips(site: Site) -> None:
    # The age of a clip that was stored before the clock was set is not known.
    too_old_s = site.clock() - site.config.retention.clip_days * DAY_S
    while clips := _unconfirmed(site, ClipRow.stored_s.between(EARLIEST_S, too_old_s) & ~_taught()):
        _delete_clips(site, clips)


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


def _not_imported_since(table: type[EventRow | BudgetRow], t_s: float) -> ColumnElement[bool]:
    """What was imported is as old as its import."""
    return table.imported_s.is_(None) | (table.imported_s < t_s)


def _trim_surplus(site: Site, routine: ColumnElement[bool]) -> None:
    """Those that were stored first go, but every imported one before any live one."""
    for kind in EventRow.imported_s.is_not(None), EventRow.imported_s.is_(None):
        with site.database.read() as session:
            count = session.scalar(select(func.count(EventRow.seq)).where(routine)) or 0
            if (surplus := count - site.config.retention.routine_events) <= 0:
                return
            first = select(EventRow.seq).where(routine, kind).order_by(EventRow.seq).limit(surplus)
            seq = first.subquery().c.seq
            low, high = session.execute(select(func.min(seq), func.max(seq))).one()
        if low is not None:  # with both bounds, no batch searches through all the live rows again
            _delete_rows(site, EventRow, routine, kind, EventRow.seq.between(low, high))


def trim_rows(site: Site) -> None:
    limits, now_s = site.config.retention, site.clock()
    routine = EventRow.action != "mounting"
    routine_s = now_s - limits.routine_days * DAY_S
    is_old = (EventRow.start_s < routine_s) & _not_imported_since(EventRow, routine_s)
    ignored = EventRow.near_miss & (EventRow.verdict == "unreviewed")
    _delete_rows(site, EventRow, is_old, routine | ignored)
    _delete_rows(site, HintRow, HintRow.last_s < routine_s)
    _trim_surplus(site, routine)
    logged_s, history_s = now_s - limits.log_days * DAY_S, now_s - limits.history_days * DAY_S
    _delete_rows(site, FeedRow, FeedRow.t_s < logged_s)
    _delete_rows(site, CardRow, CardRow.used_s < logged_s)
    _delete_rows(site, ChangeRow, ChangeRow.t_s < logged_s)
    _delete_rows(site, DeliveryRow, DeliveryRow.planned_s < logged_s, DeliveryRow.due_s.is_(None))
    _delete_rows(
        site, BudgetRow, BudgetRow.hour_s < history_s, _not_imported_since(BudgetRow, history_s)
    )
    of_event = exists().where(EventRow.id == ClipRow.event_id, EventRow.barn == ClipRow.barn)
    _delete_rows(site, ClipRow, ClipRow.state != "ready", ClipRow.stored_s < logged_s, ~of_event)
    _delete_rows(site, SpanRow, SpanRow.end_s < history_s)

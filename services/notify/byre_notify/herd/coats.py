"""Whose the stored coats are, and which heat a new mount's coat belongs in.

A coat stays with its mount's clip, and is a cow's for as long as the farmer calls that mount hers.
So a correction or an undo takes it back, with nothing to delete.
"""

from collections import defaultdict
from typing import NamedTuple

from sqlalchemy import ColumnElement, and_, exists, func, select
from sqlalchemy.orm import aliased

from byre_notify.herd import heats
from byre_notify.storage.context import Context
from byre_notify.storage.tables import ClipRow, EventRow, HeatRow
from byre_notify.units import HOUR_S
from byre_shared.vision.coats.coat import Coat
from byre_shared.vision.coats.likeness import CLEARLY_DIFFERENT, CLEARLY_SAME, log_odds

#: Of one cow's named mounts, only the newest count.
MOST_KEPT = 6
_ITS_CLIP = and_(ClipRow.event_id == EventRow.id, ClipRow.barn == EventRow.barn)


class Seen(NamedTuple):
    event: EventRow
    coat: Coat | None


def coat_of(context: Context, event: EventRow) -> Coat | None:
    stored = select(ClipRow.coat).filter_by(event_id=event.id, barn=event.barn, state="ready")
    return Coat.from_bytes(context.session.scalar(stored))


def named_mounts(context: Context, *conditions: ColumnElement[bool]) -> dict[str, list[Seen]]:
    """By cow, newest first. Where only a heat was named, its first mount stands for her."""
    other = aliased(EventRow)
    any_named = exists().where(other.heat_id == HeatRow.id, other.cow_id.is_not(None))
    is_first = (EventRow.start_s == HeatRow.first_s) & (EventRow.verdict != "wrong")
    age = func.row_number().over(partition_by=HeatRow.cow_id, order_by=EventRow.start_s.desc())
    named = (
        select(EventRow.seq, HeatRow.cow_id, ClipRow.coat, age.label("age"))
        .join_from(HeatRow, EventRow, EventRow.heat_id == HeatRow.id)
        .join(ClipRow, _ITS_CLIP)
        .where(HeatRow.cow_id.is_not(None), ClipRow.state == "ready", *conditions)
        .where((EventRow.cow_id == HeatRow.cow_id) | (is_first & ~any_named))
        .subquery()
    )
    newest = select(EventRow, named.c.cow_id, named.c.coat).join(named, named.c.seq == EventRow.seq)
    by_cow = defaultdict(list)
    for event, cow_id, coat in context.session.execute(
        newest.where(named.c.age <= MOST_KEPT).order_by(named.c.age)
    ):
        by_cow[cow_id].append(Seen(event, Coat.from_bytes(coat)))
    return by_cow


def check_heat(context: Context, event: EventRow) -> None:
    """Moves a new mount out of its heat, if her coat is clearly not that of the cow in it."""
    if not event.is_mount or (coat := coat_of(context, event)) is None:
        return
    heat = context.session.get_one(HeatRow, event.heat_id)
    if event.pinned and event.start_s < heat.last_s:  # what the farmer has said may rest on it
        return
    likeness = _likeness_by_heat(context, event, coat)
    own = likeness.pop(heat, None)
    if own is None:
        return
    other, odds = max(likeness.items(), key=lambda each: each[1], default=(None, CLEARLY_DIFFERENT))
    if own < CLEARLY_DIFFERENT:
        heats.set_apart(context, event, into=other if odds > CLEARLY_DIFFERENT else None)
    elif odds > max(own, 0) + CLEARLY_SAME:
        heats.set_apart(context, event, into=other)


def _is_open_to(context: Context, event: EventRow) -> ColumnElement[bool]:
    if event.imported_s is None:
        return ~HeatRow.imported & (HeatRow.closes_s >= event.start_s)
    # An imported heat has mostly closed by the time of its import, and `closes_s` is then gone.
    rules, t_s = context.alerts.heats, event.start_s
    return and_(
        HeatRow.imported,
        HeatRow.state.in_(["suspected", "in_heat"]),
        HeatRow.first_s.between(t_s - rules.longest_h * HOUR_S, t_s),
        HeatRow.last_s >= t_s - rules.quiet_h * HOUR_S,
    )


def _likeness_by_heat(context: Context, event: EventRow, coat: Coat) -> dict[HeatRow, float]:
    """To the most alike of the other mounts, in each of the pen's heats that is open or its own."""
    mounts = (
        select(HeatRow, EventRow, ClipRow.coat)
        .join(EventRow, EventRow.heat_id == HeatRow.id)
        .join(ClipRow, _ITS_CLIP)
        .where(HeatRow.barn == event.barn, HeatRow.pen == event.pen)
        .where(_is_open_to(context, event) | (HeatRow.id == event.heat_id))
    )
    itself = heats.events_of_mount(context, event)
    coats: dict[HeatRow, list[Coat]] = defaultdict(list)
    for heat, other, stored in context.session.execute(mounts):
        if other.is_mount and other not in itself and (hers := Coat.from_bytes(stored)):
            coats[heat].append(hers)
    return {heat: float(log_odds(coat, hers).max()) for heat, hers in coats.items()}

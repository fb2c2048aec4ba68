"""Gives new mounts their heats, and sums up each heat from its mounts and the farmer's word."""

import math
from collections.abc import Iterable, Mapping, Sequence

from sqlalchemy import select, update

from byre_notify.cameras import coverage
from byre_notify.herd import cows
from byre_notify.herd.grouping import Mount, closing_time_s, distinct_mounts, group
from byre_notify.storage import breeding, outbox
from byre_notify.storage.context import Context
from byre_notify.storage.database import new_id
from byre_notify.storage.outbox import About
from byre_notify.storage.resources import Heat, show_heat
from byre_notify.storage.tables import EventRow, HeatRow
from byre_notify.units import HOUR_S
from byre_shared.config.alerts import Kind


def events_of(context: Context, *heat_ids: str) -> Sequence[EventRow]:
    found = select(EventRow).where(EventRow.heat_id.in_(heat_ids)).order_by(EventRow.start_s)
    return context.session.scalars(found).all()


def events_of_mount(context: Context, event: EventRow) -> list[EventRow]:
    """This event, and those of the other cameras that saw the same mount."""
    others = events_of(context, event.heat_id) if event.heat_id else [event]
    return [each for each in others if (each.same_as or each.id) == (event.same_as or event.id)]


def new(context: Context, barn: str, pen: str, t_s: float, heat_id: str | None = None) -> HeatRow:
    """An empty heat, for `settle` to fill in."""
    heat = HeatRow(id=heat_id or new_id("heat"), barn=barn, pen=pen, state="suspected", version=1)
    heat.first_s = heat.last_s = heat.onset_s = t_s
    heat.mounts = heat.standing_mounts = 0
    heat.uncertain = heat.reminded = heat.warned = heat.imported = False
    heat.created_s = heat.updated_s = context.now_s
    context.session.add(heat)
    return heat


def pin_around(context: Context, barn: str, pen: str, from_s: float, to_s: float) -> None:
    """Keeps the pen's heats of about this time as the farmer has seen them, whatever follows."""
    near = select(HeatRow.id).filter_by(barn=barn, pen=pen)
    near = near.where(
        HeatRow.last_s >= from_s - breeding.SAME_HEAT_S,
        HeatRow.first_s <= to_s + breeding.SAME_HEAT_S,
    )
    ids = context.session.scalars(near).all()
    loose = update(EventRow).where(EventRow.heat_id.in_(ids), ~EventRow.pinned)
    context.session.execute(loose.values(pinned=True))


class Regrouping:
    """Made before a pen's mounts change at `from_s`, and finished after. It moves no pinned one.

    It takes in either the live heats or the imported ones.
    """

    def __init__(
        self, context: Context, barn: str, pen: str, from_s: float, *, imported: bool = False
    ) -> None:
        self._context, self._barn, self._pen = context, barn, pen
        # Grouping looks only backwards, so heats that had closed by then cannot change.
        reach_s = from_s - context.alerts.heats.quiet_h * HOUR_S - 60
        found = select(HeatRow).filter_by(barn=barn, pen=pen, imported=imported)
        found = found.where(HeatRow.last_s >= reach_s)
        self._heats = {heat.id: heat for heat in context.session.scalars(found)}
        self._before = {heat.id: show_heat(context, heat) for heat in self._heats.values()}
        self._events = list(events_of(context, *self._heats))

    def add(self, event: EventRow) -> bool:
        """Gives a new event its heat. False if another camera has already shown this mount."""
        known = len(distinct_mounts(self._events))
        self._events.append(event)
        self._assign()
        return len(distinct_mounts(self._events)) > known

    def finish(self) -> set[str]:
        """Stores and publishes what has changed. Returns the ids of the heats that are new."""
        self._assign()
        settle(self._context, self._heats.values(), self._before)
        return self._heats.keys() - self._before.keys()

    def _assign(self) -> None:
        ended_s = {heat.id: _ended_s(heat) for heat in self._heats.values()}
        groups = group(distinct_mounts(self._events), ended_s, self._context.alerts.heats)
        spare = self._heats.keys() - {event.heat_id for event in self._events if event.pinned}
        moved: dict[str | None, str] = {}
        for each in groups:
            loose = [event for mount in each.mounts for event in mount.events if not event.pinned]
            # A group keeps the id that its earliest mounts had, so that links to it go on working.
            heat_id = each.heat_id or next((e.heat_id for e in loose if e.heat_id in spare), None)
            if heat_id is None:
                heat = new(self._context, self._barn, self._pen, loose[0].start_s)
                heat_id, self._heats[heat.id] = heat.id, heat
            spare.discard(heat_id)
            for event in loose:
                moved[event.heat_id], event.heat_id = heat_id, heat_id
        for event in self._events:  # a wrong mount follows its heat into another
            if event.heat_id in spare and event.heat_id in moved:
                event.heat_id = moved[event.heat_id]


def _ended_s(heat: HeatRow) -> float:
    if heat.decision == "rejected":
        return -math.inf
    return math.inf if heat.inseminated_s is None else heat.inseminated_s


def settle(context: Context, heats: Iterable[HeatRow], before: Mapping[str, Heat]) -> set[str]:
    """Sums up these heats and their cows, and publishes how each differs from `before`.

    A heat with nothing left in it is deleted. Returns the ids of those.
    """
    by_id = {heat.id: heat for heat in heats}
    events: dict[str | None, list[EventRow]] = {heat_id: [] for heat_id in by_id}
    for event in events_of(context, *by_id):
        events[event.heat_id].append(event)
    emptied = set()
    for heat in by_id.values():
        if not events[heat.id] and (heat.inseminated_s or heat.note):
            heat.seen_s = heat.seen_s or heat.onset_s
        if events[heat.id] or heat.seen_s:
            _sum_up(context, heat, events[heat.id])
        else:
            emptied.add(heat.id)
            context.session.delete(heat)
    cow_ids = [heat.cow_id for heat in by_id.values()] + [heat.cow_id for heat in before.values()]
    cows.sum_up(context, set(cow_ids))
    for heat in by_id.values():
        if heat.id not in emptied:
            _publish_change(context, heat, before.get(heat.id))
        elif heat.id in before:
            outbox.publish(context, about(heat), "heat.deleted", before[heat.id])
    return emptied


def _sum_up(context: Context, heat: HeatRow, events: Sequence[EventRow]) -> None:
    rules, mounts = context.alerts.heats, distinct_mounts(events)
    for mount in mounts:
        _link_cameras(mount)
    for event in events:
        if event.cow_id != heat.cow_id or not event.is_mount:
            event.cow_id = None
    counted = [event for event in events if event.is_mount] or events
    heat.imported = bool(counted) and all(event.imported_s is not None for event in counted)
    standing = [mount for mount in mounts if mount.stood]
    by_hand_s = [heat.seen_s] if heat.seen_s else []
    # A heat whose mounts were all wrong is still listed at their time.
    times_s = [mount.start_s for mount in mounts] + by_hand_s or [e.start_s for e in events]
    moved = (heat.first_s, heat.mounts > 0) != (min(times_s), bool(mounts))
    heat.first_s, heat.last_s = min(times_s), max(times_s)
    heat.onset_s = min([mount.start_s for mount in standing] + by_hand_s or times_s)
    heat.mounts, heat.standing_mounts = len(mounts), len(standing)
    if moved:
        heat.uncertain = _is_uncertain(context, heat)
    heat.state = _state(heat, standing, rules.standing_mounts)
    is_current = heat.state in ("suspected", "in_heat")
    closes_s = closing_time_s(heat.first_s, heat.last_s, rules)
    heat.closes_s = closes_s if is_current and mounts and closes_s > context.now_s else None
    heat.remind_s = None if heat.reminded else reminder_s(context, heat)
    opens_s, ends_s = breeding.window_s(context, heat)
    plan_s = min(opens_s, ends_s - rules.remind_h * HOUR_S)
    heat.warn_s = plan_s if is_current and not heat.warned else None


def _link_cameras(mount: Mount) -> None:
    shown = min(mount.events, key=lambda event: event.verdict == "unreviewed")
    for event in mount.events:
        event.same_as = None if event is shown else shown.id


def _state(heat: HeatRow, standing: Sequence[Mount], enough: int) -> str:
    if heat.decision == "rejected":
        return "rejected"
    if heat.inseminated_s is not None:
        return "inseminated"
    if not heat.mounts and not heat.seen_s:
        return "rejected"
    is_sure = heat.decision or heat.seen_s or any(mount.confirmed for mount in standing)
    return "in_heat" if is_sure or len(standing) >= enough else "suspected"


def _is_uncertain(context: Context, heat: HeatRow) -> bool:
    unwatched_before = coverage.unrecorded_before if heat.imported else coverage.blind_before
    return heat.mounts > 0 and unwatched_before(context, heat.barn, heat.pen, heat.first_s)


def reminder_s(context: Context, heat: HeatRow) -> float | None:
    returns = breeding.return_s(context, heat)
    return context.by_day_s(heat.barn, returns[0]) if returns else None


def about(heat: HeatRow, kind: Kind = "heat") -> About:
    return About(kind, heat.barn, [heat.pen], silent=heat.is_silent)


def _publish_change(context: Context, heat: HeatRow, before: Heat | None) -> None:
    after = show_heat(context, heat)
    if after != before:
        heat.updated_s = context.now_s
        closed = before is not None and before.open and not after.open
        change = "created" if before is None else "closed" if closed else "updated"
        outbox.publish(context, about(heat), f"heat.{change}", show_heat(context, heat))


def set_apart(context: Context, event: EventRow, into: HeatRow | None = None) -> bool:
    """Moves a mount that is clearly of another cow `into` her heat, or alerts on a new one.

    False, with nothing moved, if the farmer has answered for the mount or it is alone in its heat.
    """
    heat = context.session.get(HeatRow, event.heat_id) if event.is_mount else None
    mount = events_of_mount(context, event)
    if heat is None or heat is into or heat.mounts < 2:
        return False
    if any(each.cow_id or each.id == heat.bred_by for each in mount):
        return False
    pin_around(context, heat.barn, heat.pen, heat.first_s, heat.last_s)
    before = {each.id: show_heat(context, each) for each in (heat, into) if each}
    hers = into or new(context, heat.barn, heat.pen, event.start_s)
    for each in mount:
        each.heat_id = hers.id
    settle(context, [heat, hers], before)
    if into is None and "mounting" in context.alerts.actions:
        outbox.tell_mount(context, event, opens_heat=True)
    return True


def take_out(context: Context, event: EventRow) -> None:
    """Leaves the event in no heat."""
    if event.heat_id is not None:
        heat = context.session.get_one(HeatRow, event.heat_id)
        before = {heat.id: show_heat(context, heat)}
        event.heat_id, event.same_as, event.pinned = None, None, False
        settle(context, [heat], before)


def recheck_coverage(
    context: Context, barn: str, start_s: float, end_s: float, *, imported: bool = False
) -> None:
    """After late news of what a camera did in this period."""
    for heat in context.session.scalars(
        select(HeatRow)
        .filter_by(barn=barn, imported=imported)
        .where(HeatRow.first_s.between(start_s, end_s + coverage.LOOKBACK_S))
    ).all():
        before = show_heat(context, heat)
        heat.uncertain = _is_uncertain(context, heat)
        _publish_change(context, heat, before)

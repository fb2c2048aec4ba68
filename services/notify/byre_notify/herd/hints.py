"""Stores what `doubts` finds worth a look as a hint, and tells it once, by day."""

import math
from collections.abc import Iterable

from sqlalchemy import ColumnElement, exists, func, select

from byre_notify.herd.doubts import MEMORY_S, MOST_EVENTS, WINDOW_S, worth_a_look
from byre_notify.storage import outbox
from byre_notify.storage.context import Context
from byre_notify.storage.database import new_id
from byre_notify.storage.outbox import About
from byre_notify.storage.resources import events_of_hint, show_hint
from byre_notify.storage.tables import EventRow, HintRow
from byre_notify.units import DAY_S
from byre_shared.messages import Event

#: By then the heat, if it was one, is over.
FRESH_S = DAY_S


def _in_pen(barn: str, pen: str) -> ColumnElement[bool]:
    """What was imported neither makes a hint nor holds one back."""
    live = (EventRow.action == "mounting") & EventRow.imported_s.is_(None)
    return (EventRow.barn == barn) & (EventRow.pen == pen) & live


def _weigh(context: Context, barn: str, pen: str, at_s: float, hinted_s: float) -> list[EventRow]:
    found = select(EventRow).where(_in_pen(barn, pen), EventRow.start_s > at_s - MEMORY_S)
    found = found.where(~EventRow.known_false_alarm | (EventRow.verdict != "unreviewed"))
    return worth_a_look(context.session.scalars(found.limit(MOST_EVENTS + 1)).all(), at_s, hinted_s)


def _window_end_s(context: Context, event: Event) -> float:
    """A near miss that comes late is weighed with those that followed it."""
    latest = select(func.max(EventRow.start_s)).where(_in_pen(event.barn, event.pen))
    within = latest.where(EventRow.near_miss, EventRow.start_s < event.start_s + WINDOW_S)
    return context.session.scalar(within) or event.start_s


def consider(context: Context, new_events: Iterable[Event]) -> None:
    """Makes a hint for each pen whose new near misses call for one."""
    if "mounting" not in context.alerts.actions:
        return
    fresh = [e for e in new_events if e.near_miss and e.start_s > context.now_s - FRESH_S]
    for barn, pen, at_s in sorted({(e.barn, e.pen, _window_end_s(context, e)) for e in fresh}):
        hinted = select(func.max(HintRow.last_s)).filter_by(barn=barn, pen=pen)
        if doubts := _weigh(context, barn, pen, at_s, context.session.scalar(hinted) or -math.inf):
            hint = HintRow(id=new_id("hint"), barn=barn, pen=pen, last_s=at_s)
            hint.event_ids = [each.id for each in doubts]
            hint.tell_s = context.by_day_s(barn, context.now_s + context.alerts.clip_wait_s)
            context.session.add(hint)


def tell_due(context: Context) -> None:
    """A hint that waited for the morning may have been overtaken by a mount or by verdicts."""
    now_s = context.now_s
    for hint in context.session.scalars(select(HintRow).where(HintRow.tell_s <= now_s)).all():
        hint.tell_s = context.by_day_s(hint.barn, now_s)
        if hint.tell_s > now_s:
            continue
        doubts = _weigh(context, hint.barn, hint.pen, hint.last_s, -math.inf)
        if not doubts or hint.last_s < now_s - FRESH_S:
            context.session.delete(hint)
            continue
        hint.event_ids, hint.tell_s, hint.told_s = [each.id for each in doubts], None, now_s
        about = About("hint", hint.barn, [hint.pen])
        outbox.publish(context, about, "hint.created", show_hint(context, hint))
        outbox.tell_hint(context, about, hint)


def to_look_at(context: Context, hint: HintRow) -> list[EventRow]:
    """Its near misses with no verdict. None once it is old, or the pen has had a mount."""
    if hint.last_s < context.now_s - FRESH_S:
        return []
    is_mount = (EventRow.verdict == "right") | (
        (EventRow.verdict == "unreviewed") & ~EventRow.near_miss
    )
    since = EventRow.start_s > hint.last_s - WINDOW_S
    if context.session.scalar(
        select(exists().where(_in_pen(hint.barn, hint.pen), since, is_mount))
    ):
        return []
    return [event for event in events_of_hint(context, hint) if event.verdict == "unreviewed"]

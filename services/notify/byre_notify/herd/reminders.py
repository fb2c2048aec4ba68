"""What the clock does to heats: it closes them, and reminds of a window's end and of a return."""

from sqlalchemy import or_, select

from byre_notify.herd import heats
from byre_notify.storage import breeding, outbox
from byre_notify.storage.context import Context
from byre_notify.storage.resources import show_heat
from byre_notify.storage.tables import HeatRow
from byre_notify.units import DAY_S, HOUR_S

#: More than clocks differ by, or lose in a power cut.
_AHEAD_S = 2 * HOUR_S


def close_and_remind(context: Context) -> None:
    now_s = context.now_s
    due = or_(HeatRow.closes_s <= now_s, HeatRow.remind_s <= now_s, HeatRow.warn_s <= now_s)
    for heat in context.session.scalars(select(HeatRow).where(due)).all():
        if heat.closes_s is not None and heat.closes_s <= now_s:
            heat.closes_s, heat.updated_s = None, now_s
            outbox.publish(context, heats.about(heat), "heat.closed", show_heat(context, heat))
        if heat.remind_s is not None and heat.remind_s <= now_s:
            heat.remind_s, heat.updated_s = None, now_s
            _remind_of_return(context, heat)
        if heat.warn_s is not None and heat.warn_s <= now_s:
            heat.warn_s = None
            _remind_of_window(context, heat)


def _remind_of_return(context: Context, heat: HeatRow) -> None:
    """Tells programs. People find her in the morning's list."""
    returns = breeding.return_s(context, heat)
    # One that is too late stays owed, since the clock may only be ahead.
    heat.reminded = returns is not None and context.now_s <= returns[1]
    if heat.reminded and breeding.is_awaited(context, heat):
        about = heats.about(heat, "return")
        outbox.publish(context, about, "heat.return_due", show_heat(context, heat))


def _remind_of_window(context: Context, heat: HeatRow) -> None:
    ends_s = breeding.window_s(context, heat)[1]
    at_s = ends_s - context.alerts.heats.remind_h * HOUR_S
    heat.warned = context.now_s < ends_s
    # The first alert is reminder enough of a heat that was heard of so late.
    if heat.warned and heat.created_s < at_s < ends_s and "mounting" in context.alerts.actions:
        outbox.tell_closing(context, heats.about(heat), heat, at_s)


def undo_early_ends(context: Context) -> None:
    """Reopens the heats, and brings back the reminders, that a clock ended while it was ahead."""
    now_s, rules = context.now_s, context.alerts.heats
    longest_s = rules.return_days[1] * DAY_S + 2 * breeding.SAME_HEAT_S
    recent = HeatRow.first_s.between(now_s - longest_s, now_s)
    ahead = select(HeatRow).where(recent, HeatRow.updated_s > now_s + _AHEAD_S)
    for heat in context.session.scalars(ahead).all():
        before = {heat.id: show_heat(context, heat)}
        heat.reminded = heat.reminded and (heats.reminder_s(context, heat) or 0) <= now_s
        heat.updated_s = now_s
        heats.settle(context, [heat], before)

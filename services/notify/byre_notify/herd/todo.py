"""The day's four lists, for the Today page and the morning message.

With `to_tell` a list is for a message, and leaves out what rests on an import alone.
"""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, exists, select

from byre_notify.storage import breeding
from byre_notify.storage.context import Context
from byre_notify.storage.tables import CowRow, HeatRow
from byre_notify.units import DAY_S, HOUR_S

#: A return is listed from this long before it is due.
_RETURN_NOTICE_S = 2 * DAY_S
#: None for all.
type Barns = Sequence[str] | None


def _heats(
    context: Context, barns: Barns, from_s: float, *conditions: ColumnElement[bool]
) -> Sequence[HeatRow]:
    found = select(HeatRow).where(HeatRow.first_s >= from_s, *conditions)
    if barns is not None:
        found = found.where(HeatRow.barn.in_(barns))
    return context.session.scalars(found.order_by(HeatRow.first_s)).all()


def _cows(context: Context, barns: Barns, *conditions: ColumnElement[bool]) -> Sequence[CowRow]:
    found = select(CowRow).where(~CowRow.gone, *conditions)
    if barns is not None:
        found = found.where(CowRow.barn.in_(barns))
    return context.session.scalars(found.order_by(CowRow.key)).all()


def in_heat(context: Context, barns: Barns, *, to_tell: bool = False) -> list[HeatRow]:
    """Open, or with time left to inseminate. The most pressing come first, and the held last."""
    now_s, rules = context.now_s, context.alerts.heats
    window_s = rules.inseminate_h[1] * HOUR_S
    current = _heats(
        context,
        barns,
        now_s - window_s - rules.longest_h * HOUR_S - breeding.SAME_HEAT_S,
        HeatRow.state.not_in(["inseminated", "rejected"]),
        (HeatRow.closes_s > now_s) | (HeatRow.onset_s > now_s - window_s),
    )

    def urgency(heat: HeatRow) -> tuple[bool, bool, float]:
        ends_s = breeding.window_s(context, heat)[1]
        return not breeding.may_inseminate(context, heat), ends_s < now_s, ends_s

    once_each: dict[str, HeatRow] = {}
    for heat in sorted(current, key=urgency):
        if not (to_tell and heat.is_silent):
            once_each.setdefault(heat.cow_id or heat.id, heat)
    return list(once_each.values())


def due_back(context: Context, barns: Barns, *, to_tell: bool = False) -> list[HeatRow]:
    """The past heats whose cow is due again now or soon."""
    now_s = context.now_s
    earliest_s, latest_s = (now_s - days * DAY_S for days in context.alerts.heats.return_days[::-1])
    from_s, to_s = earliest_s - 2 * breeding.SAME_HEAT_S, latest_s + 2 * _RETURN_NOTICE_S
    return [
        heat
        for heat in _heats(context, barns, from_s, HeatRow.first_s < to_s)
        if (span := breeding.return_s(context, heat))
        and span[0] - _RETURN_NOTICE_S < now_s <= span[1]
        and breeding.is_awaited(context, heat)
        and not (to_tell and heat.is_silent)
    ]


def checks(context: Context, barns: Barns, *, to_tell: bool = False) -> list[CowRow]:
    """Pregnant but seen in heat since, or inseminated long enough ago with no heat since."""
    served = CowRow.served_s <= context.now_s - context.alerts.heats.check_days * DAY_S
    in_doubt = CowRow.pregnant & (CowRow.heat_s > CowRow.checked_s)
    if to_tell:
        since = (HeatRow.cow_id == CowRow.id) & (HeatRow.onset_s > CowRow.checked_s)
        in_doubt &= exists().where(since, HeatRow.state != "rejected", ~HeatRow.is_silent)
    due = _cows(context, barns, served | in_doubt)
    return sorted(due, key=lambda cow: (not cow.pregnant, cow.served_s or 0))


def no_heat(context: Context, barns: Barns) -> list[CowRow]:
    """Calved long ago and still to be bred, with no heat seen since. The longest come first."""
    calved = CowRow.calved_s <= context.now_s - context.alerts.heats.no_heat_days * DAY_S
    unseen = CowRow.heat_s.is_(None), CowRow.served_s.is_(None)
    found = _cows(context, barns, calved, *unseen, ~CowRow.pregnant, ~CowRow.do_not_breed)
    return sorted(found, key=lambda cow: cow.calved_s or 0)

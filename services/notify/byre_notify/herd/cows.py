"""Finds a cow by what the farmer types, and sums up her heats and records."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Sequence

from sqlalchemy import ColumnElement, exists, select

from byre_notify.storage.breeding import SAME_HEAT_S, cow_key
from byre_notify.storage.context import Context
from byre_notify.storage.database import new_id
from byre_notify.storage.names import spelling
from byre_notify.storage.tables import CowRow, HeatRow, RecordRow
from byre_notify.units import DAY_S
from byre_shared.errors import InputError

LONGEST_NUMBER = 64
#: A pregnancy that is recorded this soon after a calving is the one that the calving ended.
SOONEST_PREGNANCY_S = 25 * DAY_S


def is_known() -> ColumnElement[bool]:
    """Leaves out the cows that a mistyped number made."""
    return CowRow.listed | exists().where(HeatRow.cow_id == CowRow.id)


def new(context: Context, barn: str, number: str, pen: str | None = None) -> CowRow:
    cow = CowRow(id=new_id("cow"), barn=barn, key=cow_key(number), number=number, pen=pen)
    cow.do_not_breed = cow.gone = cow.listed = cow.pregnant = False
    cow.version = 1
    context.session.add(cow)
    return cow


def checked_number(typed: str) -> str:
    """Takes `Cow 500.` for 500."""
    number = re.sub(r"(?i)^cow (?=#?\d)|(?<=\d)\.$", "", " ".join(typed.split()))
    if len(number) > LONGEST_NUMBER or not number.isprintable() or not cow_key(number):
        raise InputError(f"a cow's number has 1 to {LONGEST_NUMBER} letters or digits")
    return number


def _callings(cow: CowRow) -> tuple[str, str]:
    return cow_key(cow.name or ""), cow_key(f"{cow.number} {cow.name}")


def find(context: Context, barn: str, typed: str) -> CowRow | None:
    """The cow with this number, or else the only one in the herd with this name, or both."""
    key, known = cow_key(typed), select(CowRow).filter_by(barn=barn).where(is_known())
    if (cow := context.session.scalar(known.filter_by(key=key))) or key.isdecimal():
        return cow
    in_herd = context.session.scalars(known.filter_by(gone=False).where(CowRow.name.is_not(None)))
    namesakes = [cow for cow in in_herd if key in _callings(cow)]
    if len(namesakes) > 1:
        raise InputError(f"{len(namesakes)} cows are called {typed}: give her number")
    return namesakes[0] if namesakes else None


def find_or_add(context: Context, barn: str, typed: str, pen: str | None = None) -> CowRow:
    number = checked_number(typed)
    if cow := find(context, barn, number):
        return cow
    if unused := context.session.scalar(select(CowRow).filter_by(key=cow_key(number), barn=barn)):
        unused.number, unused.pen = number, pen
        return unused
    return new(context, barn, number, pen)


def pen_of(context: Context, cow: CowRow) -> str:
    """Her pen as the cameras know it, where a herd list gives its name or another spelling."""
    listed = cow.pen or ""
    same = (pen for pen in context.pens(cow.barn) if spelling(pen) == spelling(listed))
    return next(same, None) or pen_to_store(context, cow.barn, listed) or ""


def pen_to_store(context: Context, barn: str, typed: str | None) -> str | None:
    """A pen's name gives its id, so that she stays in it when it is renamed."""
    if not typed:
        return None
    names = ((pen, context.pen_name(barn, pen)) for pen in context.pens(barn))
    called = (pen for pen, name in names if name != pen and spelling(name) == spelling(typed))
    return next(called, typed)


def any_held(context: Context, barn: str) -> bool:
    """Whether a cow with no number could be one that must not be inseminated."""
    waiting = CowRow.calved_s > context.now_s - context.alerts.heats.waiting_days * DAY_S
    held = select(CowRow.id).filter_by(barn=barn, gone=False)
    held = held.where(CowRow.pregnant | CowRow.do_not_breed | waiting)
    return context.session.scalar(held.limit(1)) is not None


def heats_near(context: Context, cow: CowRow, t_s: float) -> list[HeatRow]:
    """Her heats that this moment is part of, the nearest first."""
    hers = select(HeatRow).filter_by(cow_id=cow.id).where(HeatRow.state != "rejected")
    near = hers.where(HeatRow.first_s <= t_s + SAME_HEAT_S, HeatRow.last_s >= t_s - SAME_HEAT_S)
    return sorted(context.session.scalars(near), key=lambda heat: abs(heat.onset_s - t_s))


def sum_up(context: Context, cow_ids: Collection[str | None]) -> None:
    """After a change to these cows' heats or records."""
    ids, session = [cow_id for cow_id in cow_ids if cow_id], context.session
    if not ids:
        return
    heats: dict[str | None, list[HeatRow]] = defaultdict(list)
    records: dict[str, list[RecordRow]] = defaultdict(list)
    for heat in session.scalars(select(HeatRow).where(HeatRow.cow_id.in_(ids))):
        heats[heat.cow_id].append(heat)
    for record in session.scalars(select(RecordRow).where(RecordRow.cow_id.in_(ids))):
        records[record.cow_id].append(record)
    for cow in session.scalars(select(CowRow).where(CowRow.id.in_(ids))):
        _sum_up(cow, heats[cow.id], records[cow.id])


def findings(records: Sequence[RecordRow]) -> list[RecordRow]:
    """One cow's checks and listings since she last calved, oldest first."""
    calved_s = max((each.at_s for each in records if each.kind == "calving"), default=-math.inf)
    since = [
        each
        for each in records
        if each.result and each.at_s > calved_s + SOONEST_PREGNANCY_S * (each.result == "pregnant")
    ]
    return sorted(since, key=lambda each: (each.at_s, each.updated_s, each.result == "pregnant"))


def _sum_up(cow: CowRow, heats: Sequence[HeatRow], records: Sequence[RecordRow]) -> None:
    cow.calved_s = max((each.at_s for each in records if each.kind == "calving"), default=None)
    since = sorted(
        (heat for heat in heats if heat.last_s > (cow.calved_s or -math.inf)),
        key=lambda heat: (heat.first_s, heat.id),
    )
    latest = next((heat for heat in reversed(since) if heat.state != "rejected"), None)
    bred = max(since, key=lambda heat: heat.inseminated_s or 0, default=None)
    cow.heat_s = latest.onset_s if latest else None
    cow.inseminated_s = bred.inseminated_s if bred else None
    cow.heat_id, cow.served_s = latest.id if latest else None, None
    # Mounts that go on after an insemination are not a return.
    returned_s = latest.first_s - SAME_HEAT_S if latest else -math.inf
    if bred and bred.inseminated_s and bred.inseminated_s >= returned_s:
        cow.heat_id, cow.served_s = bred.id, bred.inseminated_s

    finding = next(reversed(findings(records)), None)
    cow.pregnant = finding is not None and finding.result == "pregnant"
    cow.checked_s = finding.at_s if finding and finding.result != "inseminated" else None
    if cow.checked_s and cow.served_s and cow.checked_s > cow.served_s:
        cow.served_s = None
    elif finding and finding.result == "inseminated" and finding.at_s > (cow.heat_s or 0):
        cow.served_s = cow.served_s or finding.at_s

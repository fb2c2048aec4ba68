"""Stores a herd list. It may be older than Byre's record, so it lifts no hold set by hand."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time

from sqlalchemy import select

from byre_notify.herd import cows
from byre_notify.herd.changes import Change
from byre_notify.herd.herd_list import Listed, Meaning
from byre_notify.storage.breeding import cow_key
from byre_notify.storage.tables import CowRow, RecordRow
from byre_notify.units import DAY_S

#: Two dates this close are those of one calving.
_SAME_CALVING_S = 200 * DAY_S
_MOST_NAMED = 10


@dataclass(frozen=True)
class Outcome:
    added: int
    changed: int
    warnings: list[str]


def store(change: Change, listed: Sequence[Listed]) -> Outcome:
    """Cows that the list leaves out, and details that it leaves blank, stay as they are."""
    context, in_barn = change.context, select(CowRow).filter_by(barn=change.barn)
    herd = {cow.key: cow for cow in context.session.scalars(in_barn)}
    known = set(context.session.scalars(in_barn.where(cows.is_known())))
    records = defaultdict(list)
    for record in context.session.scalars(select(RecordRow).filter_by(barn=change.barn)):
        records[record.cow_id].append(record)
    added = changed = 0
    remarks = defaultdict(list)
    for entry in listed:
        cow = herd.pop(cow_key(entry.number), None) or cows.new(context, change.barn, entry.number)
        change.watch(cow)
        hers, before = records[cow.id], _details(cow, records[cow.id])
        for remark in _update(change, cow, hers, entry):
            remarks[remark].append(cow.number)
        added += cow not in known
        changed += cow in known and _details(cow, hers) != before
    if missing := [cow.number for cow in herd.values() if cow in known and not cow.gone]:
        remarks["Not in the file, and left as they are"] = missing
    return Outcome(added, changed, [f"{what}: {_named(who)}." for what, who in remarks.items()])


def _details(cow: CowRow, hers: Sequence[RecordRow]) -> object:
    return cow.number, cow.name, cow.pen, cow.do_not_breed, cow.gone, [each.at_s for each in hers]


def _named(numbers: Sequence[str]) -> str:
    more = f" and {len(numbers) - _MOST_NAMED} more" if numbers[_MOST_NAMED:] else ""
    return ", ".join(numbers[:_MOST_NAMED]) + more


def _update(change: Change, cow: CowRow, hers: list[RecordRow], entry: Listed) -> Iterator[str]:
    """Adds her new records to `hers`. Yields what the farmer should know of her."""
    cow.number, cow.listed = entry.number, True
    cow.name = entry.name or cow.name
    cow.pen = cows.pen_to_store(change.context, cow.barn, entry.pen) or cow.pen
    calved_s = entry.calved and _noon_s(change, entry.calved)
    if calved_s:
        yield from _note_calving(change, cow, hers, calved_s)
    if entry.status == "gone":
        cow.gone = True
    elif entry.status and cow.gone:
        yield "Recorded as gone from the herd, which only her own page changes"
    if entry.status == "do_not_breed":
        cow.do_not_breed = True
    elif entry.status in ("open", "inseminated") and cow.do_not_breed:
        yield "Still not to be bred, which only her own page changes"
    if calved_s and cow.calved_s and cow.calved_s > calved_s + cows.SOONEST_PREGNANCY_S:
        yield "Calved since the file's date, so whether she is pregnant is not taken from it"
    elif entry.status == "pregnant":
        yield from _note_pregnant(change, cow, hers)
    elif entry.status in ("open", "inseminated"):
        yield from _note_not_pregnant(change, cow, hers, entry.status)


def _noon_s(change: Change, day: date) -> float:
    noon = datetime.combine(day, time(12), change.context.zone(change.barn))
    return min(noon.timestamp(), change.context.now_s)


def _note_calving(change: Change, cow: CowRow, hers: list[RecordRow], at_s: float) -> Iterator[str]:
    """Of two dates for one calving, the later stands, so that no waiting period is cut short."""
    near = [r for r in hers if r.kind == "calving" and abs(r.at_s - at_s) < _SAME_CALVING_S]
    if not near:
        hers.append(change.new_record(cow_id=cow.id, kind="calving", at_s=at_s))
        return
    known, context = max(near, key=lambda each: each.at_s), change.context
    day, known_day = (context.local(cow.barn, t_s).date() for t_s in (at_s, known.at_s))
    if day > known_day:
        change.watch(known)
        known.at_s, known.updated_s = at_s, context.now_s
        yield "The file's calving date replaces an earlier one"
    elif day < known_day:
        yield "Byre keeps a later calving date than the file's, which only her own page changes"


def _add_listing(change: Change, cow: CowRow, hers: list[RecordRow], result: str) -> None:
    at_s = change.context.now_s
    hers.append(change.new_record(cow_id=cow.id, kind="listing", at_s=at_s, result=result))


def _note_pregnant(change: Change, cow: CowRow, hers: list[RecordRow]) -> Iterator[str]:
    latest = next(reversed(cows.findings(hers)), None)
    soon_s = change.context.now_s - cows.SOONEST_PREGNANCY_S
    if any(each.kind == "calving" and each.at_s >= soon_s for each in hers):
        yield "Pregnant in the file, but taken as just calved"
    elif latest is None or latest.result != "pregnant":
        _add_listing(change, cow, hers, "pregnant")
        if latest and latest.kind == "pregnancy_check":
            yield "Taken as pregnant, although her last check found her empty"


def _note_not_pregnant(
    change: Change, cow: CowRow, hers: list[RecordRow], status: Meaning
) -> Iterator[str]:
    findings = cows.findings(hers)
    said = next((each.result for each in reversed(findings) if each.kind == "listing"), None)
    latest = findings[-1] if findings else None
    was_pregnant = latest is not None and latest.result == "pregnant"
    if latest and was_pregnant and latest.kind == "pregnancy_check":
        yield "Checked as pregnant, and kept so until you record another check or a calving"
        return
    if was_pregnant:
        yield "Pregnant in an earlier list, and no longer"
    if status == "inseminated":
        if was_pregnant or (said != "inseminated" and cow.served_s is None):
            _add_listing(change, cow, hers, "inseminated")
    elif was_pregnant or (said == "inseminated" and cow.inseminated_s is None):
        _add_listing(change, cow, hers, "not_pregnant")

"""The morning's list of what to do: one message a day for each person and barn, if any is due."""

from collections.abc import Iterator

from byre_notify.herd import cows, todo
from byre_notify.storage import breeding, outbox
from byre_notify.storage.context import Context
from byre_notify.storage.outbox import About
from byre_notify.storage.tables import CowRow, HeatRow, TurnRow
from byre_notify.units import DAY_S, HOUR_S
from byre_shared.config.alerts import Kind

NUMBER_FIRST = "Enter her number first, since some cows here must not be bred."
#: It is planned this early, to be in the message that has waited through the night,
_EARLY_S = 600
#: and after an outage no later than this.
_LATE_S = 3 * HOUR_S
#: Cows past this many in one list are only counted.
_MOST_LINES = 15


def plan(context: Context) -> None:
    for person in context.alerts.recipients:
        for barn in (person.barns or context.barns) if person.notify else ():
            at_s = outbox.morning_s(context, person, barn, context.now_s + _EARLY_S)
            is_time = at_s - _EARLY_S <= context.now_s < at_s + _LATE_S
            if is_time and _is_first_look(context, f"morning {barn} {person.key}", at_s):
                from_s = max(at_s, context.now_s)
                held_s = outbox.held_until_s(context, person, barn, from_s)
                if text(context, person.key, barn):
                    outbox.tell_todo(context, person.key, barn, held_s or from_s)


def _is_first_look(context: Context, name: str, morning_s: float) -> bool:
    last = context.session.get(TurnRow, name)
    if last is not None and abs(last.next_s - morning_s) < DAY_S / 2:
        return False
    context.session.merge(TurnRow(name=name, next_s=morning_s))
    return True


def text(context: Context, target: str, barn: str) -> str:
    """The lists as they now stand, for this person's kinds and pens. Empty if nothing is due."""
    person, paragraphs = context.recipient(target), []
    for heading, kind, items in _lists(context, barn):
        lines = [
            line for pen, line in items if person and About(kind, barn, [pen]).concerns(person)
        ]
        if more := len(lines[_MOST_LINES:]):
            lines[_MOST_LINES:] = [f"And {more} more."]
        if lines:
            paragraphs.append("\n".join([heading, *lines]))
    return "\n\n".join(paragraphs)


def _lists(context: Context, barn: str) -> Iterator[tuple[str, Kind, list[tuple[str, str]]]]:
    """Each list's heading and kind of alert, and the pen and line of each cow in it."""
    to_breed, held = [], []
    for heat in todo.in_heat(context, [barn], to_tell=True):
        if hold := breeding.hold(context, heat):
            held += [(heat.pen, hold.reason)] if hold.kind != "inseminated" else []
        elif breeding.window_s(context, heat)[1] > context.now_s:
            to_breed.append((heat.pen, _breeding_line(context, heat)))
    yield "To inseminate:", "heat", to_breed
    yield "In heat, but to be left:", "heat", held
    due_back = todo.due_back(context, [barn], to_tell=True)
    yield "Due back in heat:", "return", [(h.pen, _return_line(context, h)) for h in due_back]
    for heading, due, line in (
        ("Due a pregnancy check:", todo.checks(context, [barn], to_tell=True), _check_line),
        ("No heat seen since calving:", todo.no_heat(context, [barn]), _calving_line),
    ):
        items = [(cows.pen_of(context, cow), line(context, cow)) for cow in due]
        yield heading, "breeding", items


def _cow_in(context: Context, barn: str, cow: CowRow | None, pen: str | None) -> str:
    name = f" ({cow.name})" if cow and cow.name else ""
    where = f" in {context.pen_name(barn, pen)}" if pen else ""
    return (f"Cow {cow.number}{name}" if cow else "A cow") + where


def who(context: Context, heat: HeatRow) -> str:
    """Starts a sentence. A cow with no number is known by when she was first mounted."""
    cow = context.cow(heat.cow_id)
    first = "" if cow else f", first mounted {context.clock(heat.barn, heat.first_s)},"
    return _cow_in(context, heat.barn, cow, heat.pen) + first


def _day(context: Context, barn: str, t_s: float | None) -> str:
    assert t_s is not None
    return f"{context.local(barn, t_s):%d %b}"


def _breeding_line(context: Context, heat: HeatRow) -> str:
    start_s, end_s = breeding.window_s(context, heat)
    start, end = context.clock(heat.barn, start_s), context.clock(heat.barn, end_s)
    line = f"{who(context, heat).removesuffix(',')}: "
    line += f"from {start} to {end}." if start_s > context.now_s else f"by {end}."
    if heat.state == "suspected":
        line += " Her heat is only suspected."
    if heat.cow_id is None and cows.any_held(context, heat.barn):
        line += f" {NUMBER_FIRST}"
    return line


def _return_line(context: Context, heat: HeatRow) -> str:
    span_s = breeding.return_s(context, heat)
    assert span_s is not None
    first, last = (_day(context, heat.barn, t_s) for t_s in span_s)
    was = "in heat" if heat.inseminated_s is None else "inseminated"
    then = _day(context, heat.barn, heat.inseminated_s or heat.onset_s)
    cow = _cow_in(context, heat.barn, context.cow(heat.cow_id), heat.pen)
    return f"{cow}, {was} on {then}: {first} to {last}."


def _check_line(context: Context, cow: CowRow) -> str:
    if cow.pregnant:
        why = f"recorded as pregnant, but in heat on {_day(context, cow.barn, cow.heat_s)}"
    else:
        how = "inseminated" if cow.served_s == cow.inseminated_s else "listed as inseminated"
        why = f"{how} on {_day(context, cow.barn, cow.served_s)}"
    return f"{_cow_in(context, cow.barn, cow, cow.pen)}, {why}."


def _calving_line(context: Context, cow: CowRow) -> str:
    assert cow.calved_s is not None
    days = (context.now_s - cow.calved_s) // DAY_S
    return f"{_cow_in(context, cow.barn, cow, cow.pen)}, calved {days:.0f} days ago."

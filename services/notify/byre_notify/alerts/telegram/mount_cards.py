"""The card of one mount: was it one, who was underneath, and has she been inseminated?"""

from typing import Any

from byre_notify.alerts import wording
from byre_notify.alerts.telegram import cards
from byre_notify.alerts.telegram.cards import Button, Face, Receipt
from byre_notify.herd import answers, cows, events
from byre_notify.herd.answers import Answer
from byre_notify.herd.changes import Conflict
from byre_notify.storage import breeding
from byre_notify.storage.context import Context
from byre_notify.storage.tables import CardRow, CowRow, EventRow, HeatRow
from byre_shared.config.alerts import Recipient
from byre_shared.errors import InputError

_COW, _INSEMINATED = "cow", "bred"
_VERDICTS = {"right": Answer(verdict="right"), "wrong": Answer(verdict="wrong")}


def _event(context: Context, card: CardRow) -> EventRow:
    event = events.find(context, card.barn, card.event_id or "")
    if event is None:
        raise InputError("Byre no longer has this mount")
    return event


def _heat(context: Context, event: EventRow) -> HeatRow | None:
    return context.session.get(HeatRow, event.heat_id) if event.heat_id and event.is_mount else None


def is_for(context: Context, card: CardRow, person: Recipient) -> bool:
    event = events.find(context, card.barn, card.event_id or "")
    return event is not None and cards.reaches(person, event.barn, event.pen)


def face(context: Context, card: CardRow) -> Face:
    event = _event(context, card)
    heat = _heat(context, event)
    verdicts = [Button(v.capitalize(), v, ticked=event.verdict == v) for v in _VERDICTS]
    suggested = [
        Button(_called(cow), _COW, cow.id, event.cow_id == cow.id)
        for cow in filter(None, map(context.cow, card.cow_ids))
    ]
    last = [cards.undo_button(card)]
    if heat and (heat.inseminated_s is not None or _takes_insemination(context, heat)):
        last.insert(0, Button("Inseminated", _INSEMINATED, ticked=heat.inseminated_s is not None))
    rows = [row for row in (verdicts, suggested, last) if row]
    return Face(_text(context, event, heat), rows, _facts(context, event))


def _called(cow: CowRow) -> str:
    return f"{cow.number} {cow.name}" if cow.name else cow.number


def _takes_insemination(context: Context, heat: HeatRow) -> bool:
    """The button records the present moment, which must still be part of this heat."""
    is_recent = context.now_s <= heat.last_s + breeding.SAME_HEAT_S
    return is_recent and breeding.may_inseminate(context, heat)


def _text(context: Context, event: EventRow, heat: HeatRow | None) -> str:
    when = context.clock(event.barn, event.start_s)
    where = f"in {context.pen_name(event.barn, event.pen)}"
    if heat is None and event.verdict == "wrong":
        title, lines = f"Not a mount {where}", [f"The movement of {when} is marked wrong."]
    elif heat is None:
        title, lines = f"Unclear movement {where}", [f"{when}. Was it a mount?"]
    elif heat.state == "rejected":
        title, lines = f"Not a heat {where}", [wording.mount_line(context, event, where)]
    else:
        title = wording.heat_title(context, heat)
        lines = [wording.mount_line(context, event, where), _whose(context, event, heat)]
        lines += wording.advice_lines(context, heat)
    if context.alerts.public_url:
        lines.append(f"Review: {context.links.page('review', event.id)}")
    return "\n".join([title + wording.which_barn(context, event.barn), *lines])


def _whose(context: Context, event: EventRow, heat: HeatRow) -> str:
    cow = context.cow(heat.cow_id)
    if cow is None:
        return "Who is she? Reply to this message with her number."
    if event.cow_id is None:
        return f"It is filed under cow {_called(cow)}. If this is another, reply with her number."
    return f"She is cow {_called(cow)}."


def _facts(context: Context, event: EventRow) -> dict[str, Any]:
    heat = _heat(context, event)
    return {"verdict": event.verdict, "cow": event.cow_id, "heat_cow": heat and heat.cow_id}


def press(context: Context, card: CardRow, action: str, argument: str) -> Receipt:
    if action in _VERDICTS:
        return _record(context, card, _VERDICTS[action], action.capitalize())
    if action == _COW and argument in card.cow_ids:
        return name(context, card, context.session.get_one(CowRow, argument).number)
    if action == _INSEMINATED:
        return _inseminate(context, card)
    raise InputError("Byre does not know that button")


def name(context: Context, card: CardRow, typed: str) -> Receipt:
    receipt = _record(context, card, Answer(cow=typed), f"cow {cows.checked_number(typed)}")
    heat = _heat(context, _event(context, card))
    if receipt is cards.ALREADY or heat is None:
        return receipt
    cow = context.session.get_one(CowRow, heat.cow_id)
    lines = [f"Recorded: cow {_called(cow)}.", *wording.advice_lines(context, heat)]
    return Receipt(" ".join(lines), warns=breeding.hold(context, heat) is not None)


def _inseminate(context: Context, card: CardRow) -> Receipt:
    heat = _heat(context, _event(context, card))
    if heat and heat.inseminated_s is not None:
        return cards.ALREADY
    if heat and (held := breeding.hold(context, heat)):
        raise InputError(f"{held.reason} If she has been inseminated, enter that in the app")
    if heat is None or not _takes_insemination(context, heat):
        raise InputError("this heat is over or rejected, so enter the insemination in the app")
    return _record(context, card, Answer(inseminated_s=context.now_s), "Inseminated")


def _record(context: Context, card: CardRow, said: Answer, label: str) -> Receipt:
    event = _event(context, card)
    overwrites = _overwrites(said, card.facts, _facts(context, event))
    change_id = answers.answer(context, event, said)
    if change_id is None:
        return cards.ALREADY
    if overwrites:
        raise Conflict("somebody else has changed this mount. Look at it again, and then answer")
    cards.remember(card, change_id, label)
    return Receipt(f"Recorded: {label}.")


def _overwrites(said: Answer, seen: dict[str, Any], now: dict[str, Any]) -> bool:
    """Whether the answer goes against a change that the card did not show yet."""
    if now["verdict"] not in (seen["verdict"], said.verdict or "right"):
        return True
    if said.inseminated_s is not None:
        return seen["heat_cow"] not in (None, now["heat_cow"])
    return said.verdict != "right" and now["cow"] != seen["cow"]

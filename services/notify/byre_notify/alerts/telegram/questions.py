"""Which cards a message of the outbox becomes. Only a person who may answer gets any."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched
from typing import NamedTuple

from byre_notify.alerts import wording
from byre_notify.alerts.telegram import addresses, cards, lease
from byre_notify.alerts.wording import Letter
from byre_notify.herd import close_ups, cows, events, heats, suggestions, todo
from byre_notify.storage.context import Context
from byre_notify.storage.outbox import CLOSING, HINT, About
from byre_notify.storage.tables import CardRow, ClipRow, DeliveryRow, EventRow
from byre_shared.config.alerts import Recipient

#: Of one heat, in one message. Telegram allows a group 20 messages a minute.
_MOST_MOUNTS = 4
_CHECKS_ON_A_CARD, _MOST_CHECKS = 10, 50
_NO_BUTTONS = "\n\nThere are no buttons, since another program has this bot. See Byre's Today page."


@dataclass(frozen=True)
class Draft:
    """A card, before it has a chat."""

    #: The same on each attempt at the message.
    subject: str
    #: The cows that it has buttons for.
    cow_ids: list[str]
    event_id: str | None = None
    clip: ClipRow | None = None
    #: Only the first news of each heat makes the phone ring.
    rings: bool = False
    #: Of the mount and of each suggested cow, with their labels.
    pictures: Sequence[tuple[str, close_ups.Framed]] = ()


class Questions(NamedTuple):
    drafts: Sequence[Draft] = ()
    #: Whether the cards tell all that the letter does, so that it need not be sent.
    replace_letter: bool = False
    #: Ends the letter, in place of cards that could not be answered.
    apology: str = ""


def of_message(
    context: Context, message: DeliveryRow, letter: Letter, person: Recipient
) -> Questions:
    if addresses.answering_service(person) is None:
        return Questions()
    asked = _asked(context, message, letter, person)
    if asked.drafts and lease.why_no_answers(context, person):
        return Questions(apology=_NO_BUTTONS)
    return asked


def _asked(context: Context, message: DeliveryRow, letter: Letter, person: Recipient) -> Questions:
    barn, payload = message.barn, message.payload
    assert barn is not None
    if message.topic == HINT:
        shown = (events.find(context, barn, clip.event_id) for clip in letter.clips)
        return Questions([_of_mount(context, person, event) for event in shown if event])
    if message.topic == CLOSING:
        mounts = [each for each in heats.events_of(context, payload["closing"]) if each.is_mount]
        return Questions([_of_mount(context, person, event) for event in mounts[:1]])
    by_heat = wording.mounts_by_heat(context, barn, payload.get("mounts", [])).values()
    is_only_mounts = payload.keys() <= {"type", "mounts"}
    replace_letter = is_only_mounts and all(len(of_heat) <= _MOST_MOUNTS for of_heat in by_heat)
    drafts = [
        _of_mount(context, person, event, rings=replace_letter and event is of_heat[0])
        for of_heat in by_heat
        for event in of_heat[:_MOST_MOUNTS]
    ]
    drafts += _of_checks(context, barn, person) if "todo" in payload else []
    return Questions(drafts, replace_letter)


def again(context: Context, card: CardRow) -> Draft:
    """An open card of a mount, as it would be drafted now."""
    event = events.find(context, card.barn, card.event_id or "")
    person = context.recipient(card.target)
    assert event is not None and person is not None
    return _of_mount(context, person, event)


def _of_mount(
    context: Context, person: Recipient, event: EventRow, *, rings: bool = False
) -> Draft:
    clip = context.session.get(ClipRow, (event.id, event.barn))
    if clip is None or clip.state != "ready":
        return Draft(event.id, [], event.id, rings=rings)
    # Her picture must not show this person another's pen.
    offered = [
        each
        for each in suggestions.for_mount(context, event)
        if cards.reaches(person, each.seen_in.barn, each.seen_in.pen)
    ]
    shown = [("This mount", event)] if offered else []
    shown += [(each.cow.number + ", due back" * each.due, each.seen_in) for each in offered]
    pictures = [
        (label, framed) for label, mount in shown if (framed := close_ups.framed(context, mount))
    ]
    return Draft(event.id, [each.cow.id for each in offered], event.id, clip, rings, pictures)


def _of_checks(context: Context, barn: str, person: Recipient) -> list[Draft]:
    due = [
        cow.id
        for cow in todo.checks(context, [barn], to_tell=True)
        if About("breeding", barn, [cows.pen_of(context, cow)]).concerns(person)
    ]
    batches = batched(due[:_MOST_CHECKS], _CHECKS_ON_A_CARD, strict=False)
    return [Draft(f"checks {number}", list(ids)) for number, ids in enumerate(batches)]

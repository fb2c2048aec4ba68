"""Puts alerts in the outbox, in the transaction that made them. `delivery` sends them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from typing import Any

from pydantic import BaseModel
from sqlalchemy import func, select, update

from byre_notify.storage.breeding import window_s
from byre_notify.storage.context import Context
from byre_notify.storage.database import new_id
from byre_notify.storage.resources import utc
from byre_notify.storage.tables import (
    ClipRow,
    DeliveryRow,
    EventRow,
    FeedRow,
    HeatRow,
    HintRow,
    SubscriptionRow,
)
from byre_notify.units import HOUR_S
from byre_shared.config.alerts import Kind, QuietHours, Recipient

#: The topic of all that is held through quiet hours.
MORNING = "morning"
#: The topic of a hint, which has a message of its own.
HINT = "hint"
#: The topic of the reminder that a window is closing, which has one too.
CLOSING = "closing"
#: Such a reminder comes this long before quiet hours that would outlast the window.
_BEFORE_QUIET_S = HOUR_S / 2
#: Lines past this many in one message are only counted.
_MOST_LINES = 20


@dataclass(frozen=True)
class About:
    """What routes go by."""

    kind: Kind
    barn: str
    pens: Sequence[str]
    #: It was imported from recordings, and concerns nobody.
    silent: bool = False

    def concerns(self, route: Recipient | SubscriptionRow) -> bool:
        return (
            not self.silent
            and (not route.kinds or self.kind in route.kinds)
            and (not route.barns or self.barn in route.barns)
            and (not route.pens or any(pen in route.pens for pen in self.pens))
        )


def envelope(context: Context, kind: str, data: dict[str, Any]) -> dict[str, Any]:
    timestamp = utc(context.now_s).isoformat().replace("+00:00", "Z")
    return {"type": kind, "timestamp": timestamp, "data": data}


def post(context: Context, target: str, barn: str | None, payload: dict[str, Any]) -> DeliveryRow:
    row = DeliveryRow(
        id=new_id("msg"),
        target=target,
        barn=barn,
        type=payload["type"],
        payload=payload,
        planned_s=context.now_s,
        due_s=context.now_s,
        wanted_s=context.now_s,
    )
    context.session.add(row)
    return row


def publish(context: Context, about: About, kind: str, data: BaseModel) -> None:
    """Tells programs, at once: the live feed and each webhook that it concerns."""
    if about.silent:
        return
    payload = envelope(context, kind, data.model_dump(mode="json"))
    context.session.add(FeedRow(barn=about.barn, t_s=context.now_s, payload=payload))
    targets = {r.key for r in context.alerts.recipients if r.webhook and about.concerns(r)}
    targets |= {each.id for each in context.subscriptions if about.concerns(each)}
    for target in sorted(targets):
        post(context, target, about.barn, payload)


def tell(context: Context, about: About, line: str, *, urgent: bool = True) -> None:
    """Tells people one line. Lines of one kind that come together share a message."""
    for message in _messages(context, about, about.kind, urgent):
        lines = message.payload.get("lines", [])
        if len(lines) < _MOST_LINES:
            message.payload = message.payload | {"lines": [*lines, line]}
        else:
            message.payload = message.payload | {"more": message.payload.get("more", 0) + 1}


def tell_mount(context: Context, event: EventRow, *, opens_heat: bool) -> None:
    """Tells people of a mount: at once if it opens a heat, otherwise in the pen's next digest."""
    about = About("heat", event.barn, [event.pen], silent=event.imported_s is not None)
    has_clip = context.session.get(ClipRow, (event.id, event.barn)) is not None
    for message in _messages(context, about, f"heat/{event.pen}", opens_heat):
        if not has_clip and (opens_heat or not message.payload.get("mounts")):
            message.event_id = event.id
            message.due_s = max(message.planned_s, context.now_s + context.alerts.clip_wait_s)
        mounts = [*message.payload.get("mounts", []), event.id]
        message.payload = message.payload | {"mounts": mounts}


def tell_hint(context: Context, about: About, hint: HintRow) -> None:
    for target in _people(context, about):
        post(context, target, hint.barn, {"type": "message", "hint": hint.id}).topic = HINT


def tell_closing(context: Context, about: About, heat: HeatRow, at_s: float) -> None:
    """Plans each person's one reminder, for `at_s` or the nearest time outside quiet hours."""
    for target, person in _people(context, about).items():
        planned_s = _outside_quiet_s(context, person, heat, max(at_s, context.now_s))
        if planned_s is not None and not _list_reminds(context, person, heat.barn, planned_s):
            message = post(context, target, heat.barn, {"type": "message", "closing": heat.id})
            message.topic, message.wanted_s = CLOSING, None
            message.planned_s = message.due_s = planned_s


def _list_reminds(context: Context, person: Recipient, barn: str, t_s: float) -> bool:
    """Whether the morning's list will have just told this person of the window."""
    return 0 <= t_s - morning_s(context, person, barn, t_s) <= HOUR_S


def _outside_quiet_s(
    context: Context, person: Recipient, heat: HeatRow, at_s: float
) -> float | None:
    quiet, held_s = quiet_hours_of(context, person), held_until_s(context, person, heat.barn, at_s)
    if quiet is None or held_s is None:
        return at_s
    if held_s < window_s(context, heat)[1]:
        return held_s
    moment = context.local(heat.barn, at_s)
    day = moment.date() - timedelta(days=moment.time() < quiet.start)
    before_s = datetime.combine(day, quiet.start, moment.tzinfo).timestamp() - _BEFORE_QUIET_S
    return before_s if before_s >= context.now_s else None


def tell_todo(context: Context, target: str, barn: str, at_s: float) -> None:
    """The day's list shares a message with what was held through the night."""
    message = _waiting(context, target, barn, MORNING, at_s)
    message.payload = message.payload | {"todo": True}


def stop_waiting_for_clip(context: Context, clip: ClipRow) -> None:
    context.session.execute(
        update(DeliveryRow)
        .filter_by(event_id=clip.event_id, barn=clip.barn, state="pending", attempts=0)
        .values(due_s=DeliveryRow.planned_s)
    )


def quiet_until_s(quiet: QuietHours, moment: datetime) -> float | None:
    """The end of the quiet hours that this local moment falls in."""
    now, overnight = moment.time(), quiet.start > quiet.end
    if not (now >= quiet.start or now < quiet.end if overnight else quiet.start <= now < quiet.end):
        return None
    day = moment.date() + timedelta(days=now >= quiet.end)
    # In the hour that comes twice in autumn, the end is in the same pass as the moment.
    return datetime.combine(day, quiet.end.replace(fold=moment.fold), moment.tzinfo).timestamp()


def quiet_hours_of(context: Context, person: Recipient) -> QuietHours | None:
    return None if person.on_call else person.quiet_hours or context.alerts.quiet_hours


def morning_s(context: Context, person: Recipient, barn: str, t_s: float) -> float:
    """When this person gets the list for the day that `t_s` is in."""
    quiet, moment = quiet_hours_of(context, person), context.local(barn, t_s)
    morning = quiet.end if quiet and quiet.end < time(12) else context.alerts.morning
    return datetime.combine(moment.date(), morning, moment.tzinfo).timestamp()


def held_until_s(context: Context, person: Recipient, barn: str, t_s: float) -> float | None:
    """The end of this person's quiet hours, if `t_s` is in them."""
    quiet = quiet_hours_of(context, person)
    return quiet_until_s(quiet, context.local(barn, t_s)) if quiet else None


def _people(context: Context, about: About) -> dict[str, Recipient]:
    return {r.key: r for r in context.alerts.recipients if r.notify and about.concerns(r)}


def _messages(context: Context, about: About, topic: str, urgent: bool) -> Iterator[DeliveryRow]:
    """For each person concerned, the waiting message that this news goes into."""
    for target, person in _people(context, about).items():
        planned_s = context.now_s if urgent else _next_digest_s(context, target, about.barn, topic)
        held_s = held_until_s(context, person, about.barn, planned_s)
        yield _waiting(
            context, target, about.barn, MORNING if held_s else topic, held_s or planned_s
        )


def _next_digest_s(context: Context, target: str, barn: str, topic: str) -> float:
    last_s = context.session.scalar(
        select(func.max(DeliveryRow.planned_s))
        .filter_by(target=target, barn=barn)
        .where(DeliveryRow.topic.in_([topic, MORNING]), DeliveryRow.planned_s <= context.now_s)
    )
    return max(context.now_s, (last_s or 0) + context.alerts.digest_h * HOUR_S)


def _waiting(context: Context, target: str, barn: str, topic: str, at_s: float) -> DeliveryRow:
    unsent = select(DeliveryRow).filter_by(
        topic=topic, target=target, barn=barn, state="pending", attempts=0
    )
    message = context.session.scalar(unsent.limit(1))
    if message is None:
        message = post(context, target, barn, {"type": "message"})
        message.topic = topic
    elif at_s >= message.planned_s:
        return message
    message.planned_s = message.due_s = at_s
    message.wanted_s = context.now_s if at_s <= context.now_s else None
    return message

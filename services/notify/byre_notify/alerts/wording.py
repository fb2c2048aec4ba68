"""A person's message, worded when it is sent so that it tells how things stand by then."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sqlalchemy import select

from byre_notify.alerts import morning
from byre_notify.herd import cows
from byre_notify.herd.hints import to_look_at
from byre_notify.storage import breeding
from byre_notify.storage.context import Context
from byre_notify.storage.outbox import CLOSING, HINT, MORNING
from byre_notify.storage.tables import ClipRow, DeliveryRow, EventRow, HeatRow, HintRow

_TITLES = {
    MORNING: "During quiet hours",
    "action": "Seen in the barn",
    "camera": "Cameras",
    "herd": "Unusual behaviour",
    "return": "Watch for a return to heat",
}
#: A digest gives the times of this many of a heat's new mounts.
_MOST_TIMES = 8
#: A hint carries the clips of this many of its near misses, the likeliest.
_MOST_CLIPS = 3
_UNDERNEATH = {True: " The cow underneath stood.", False: " The cow underneath walked off."}


@dataclass(frozen=True)
class Letter:
    title: str
    body: str
    clips: Sequence[ClipRow] = ()
    #: Capture time of the mount, where this is the first news of a heat.
    mount_s: float | None = None


def compose(context: Context, message: DeliveryRow) -> Letter | None:
    """None if the farmer has since rejected all that it was to tell."""
    assert message.barn is not None and message.topic is not None
    if message.topic == HINT:
        return _hint_letter(context, context.session.get(HintRow, message.payload["hint"]))
    if message.topic == CLOSING:
        return _closing_letter(context, context.session.get(HeatRow, message.payload["closing"]))
    todo = morning.text(context, message.target, message.barn) if "todo" in message.payload else ""
    by_heat = mounts_by_heat(context, message.barn, message.payload.get("mounts", []))
    parts = [_heat_text(context, heat, events) for heat, events in by_heat.items()]
    lines = list(message.payload.get("lines", []))
    if more := message.payload.get("more"):
        lines.append(f"And {more} more.")
    if not todo and not parts and not lines:
        return None
    body = "\n\n".join(filter(None, [todo, *parts, "\n".join(lines)]))
    title, clips, mount_s = "Today" if todo else _TITLES.get(message.topic), [], None
    if by_heat:
        heat, events = list(by_heat.items())[-1]
        title = title or heat_title(context, heat)
        clips = _ready_clips(context, events)[:1]
        if events[0].start_s == heat.first_s and message.topic != MORNING:
            mount_s = heat.first_s
    return Letter(f"{title}{which_barn(context, message.barn)}", body, clips, mount_s)


def which_barn(context: Context, barn: str) -> str:
    return f" ({context.barn_name(barn)})" if len(context.barns) > 1 else ""


def _ready_clips(context: Context, events: Iterable[EventRow]) -> list[ClipRow]:
    stored = (context.session.get(ClipRow, (event.id, event.barn)) for event in events)
    return [clip for clip in stored if clip and clip.state == "ready"]


def _times(context: Context, events: list[EventRow]) -> str:
    times = [f"{context.local(event.barn, event.start_s):%H:%M}" for event in events]
    return ", ".join(times[:_MOST_TIMES]) + (" and later" if times[_MOST_TIMES:] else "")


def _hint_letter(context: Context, hint: HintRow | None) -> Letter | None:
    events = to_look_at(context, hint) if hint else []
    if hint is None or not events[1:]:
        return None
    pen = context.pen_name(hint.barn, hint.pen)
    lines = [
        f"{len(events)} unclear movements in different places in {pen}, "
        f"from {context.clock(hint.barn, events[0].start_s)}: {_times(context, events)}.",
        "They may have been mounts. Look at the clips, and confirm one in Byre to open a heat.",
    ]
    likeliest = sorted(events, key=lambda event: -event.confidence)
    if context.alerts.public_url:
        links = (context.links.media(hint.barn, e.id, "clip") for e in likeliest[:_MOST_CLIPS])
        lines += [f"Clip: {link}" for link in links]
        lines.append(f"Review: {context.links.page('review', likeliest[0].id)}")
    title = f"Worth a look in {pen}{which_barn(context, hint.barn)}"
    return Letter(title, "\n".join(lines), _ready_clips(context, likeliest)[:_MOST_CLIPS])


def _closing_letter(context: Context, heat: HeatRow | None) -> Letter | None:
    if heat is None or not breeding.may_inseminate(context, heat):
        return None
    if breeding.window_s(context, heat)[1] <= context.now_s:
        return None
    lines = [f"{morning.who(context, heat)} has no insemination recorded."]
    lines += advice_lines(context, heat)
    if context.alerts.public_url:
        lines.append(f"Heat: {context.links.page('heats', heat.id)}")
    title = f"Time to inseminate is running out{which_barn(context, heat.barn)}"
    return Letter(title, "\n".join(lines))


def mounts_by_heat(context: Context, barn: str, ids: list[str]) -> dict[HeatRow, list[EventRow]]:
    by_heat = defaultdict(list)
    found = context.session.scalars(select(EventRow).where(EventRow.id.in_(ids)))
    for event in sorted(found, key=lambda event: event.start_s):
        counts = event.barn == barn and event.is_mount
        heat = context.session.get(HeatRow, event.heat_id) if counts else None
        if heat and heat.state != "rejected":
            by_heat[heat].append(event)
    return by_heat


def heat_title(context: Context, heat: HeatRow) -> str:
    what = "Possible heat" if heat.state == "suspected" else "Cow in heat"
    return f"{what} in {context.pen_name(heat.barn, heat.pen)}"


def advice_lines(context: Context, heat: HeatRow) -> list[str]:
    """When to inseminate her, or why not."""
    cow, barn = context.cow(heat.cow_id), heat.barn
    if heat.state == "rejected":
        return []
    if heat.inseminated_s is not None:
        return [f"She was inseminated {context.clock(barn, heat.inseminated_s)}."]
    if held := breeding.hold(context, heat):
        return [held.reason]
    start_s, end_s = breeding.window_s(context, heat)
    start, end = context.clock(barn, start_s), context.clock(barn, end_s)
    if end_s < context.now_s:
        return [f"The time to inseminate ended {end}."]
    who = f"cow {cow.number}" if cow else "the cow underneath"
    lines = [f"Inseminate {who} from {start} to {end}."]
    if cow is None and cows.any_held(context, barn):
        lines.append(morning.NUMBER_FIRST)
    if heat.uncertain:
        lines.append("The pen was unwatched before this, so her heat may be older.")
    return lines


def mount_line(context: Context, event: EventRow, where: str) -> str:
    when, lasted_s = context.clock(event.barn, event.start_s), max(event.end_s - event.start_s, 1)
    seen = f"Mount {where}, {when}, for {lasted_s:.0f} s."
    return seen + ("" if event.stood is None else _UNDERNEATH[event.stood])


def _heat_text(context: Context, heat: HeatRow, events: list[EventRow]) -> str:
    def clock(t_s: float) -> str:
        return context.clock(heat.barn, t_s)

    first = events[0]
    cow = context.cow(heat.cow_id)
    where = f"in {context.pen_name(heat.barn, heat.pen)}" + (f" (cow {cow.number})" if cow else "")
    if heat.mounts == 1:
        lines = [mount_line(context, first, where)]
    else:
        listed = _times(context, events)
        count = f"{len(events)} new mount{'s' if events[1:] else ''}"
        lines = [f"{count} {where}: {listed}. {heat.mounts} since {clock(heat.first_s)}."]
        if first.start_s > heat.first_s:
            lines.append("If this is another cow, enter her number to get her own window.")
    lines += advice_lines(context, heat)
    if context.alerts.public_url:
        lines.append(f"Clip: {context.links.media(first.barn, first.id, 'clip')}")
        lines.append(f"Review: {context.links.page('review', first.id)}")
    return "\n".join(lines)

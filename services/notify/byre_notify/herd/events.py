"""Stores events and clips once each, however often they come."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from sqlalchemy import select

from byre_notify.cameras import health
from byre_notify.herd import coats, heats
from byre_notify.herd.grouping import CAMERA_SKEW_S
from byre_notify.storage import outbox
from byre_notify.storage.context import Context
from byre_notify.storage.database import listed
from byre_notify.storage.outbox import About
from byre_notify.storage.resources import show_events
from byre_notify.storage.tables import ClipRow, EventRow
from byre_shared.config.alerts import Kind
from byre_shared.messages import ClipResult, Event
from byre_shared.same_event import same_event
from byre_shared.vision.coats.coat import Coat

#: No search for the event that a replay repeats goes further back than this.
_LONGEST_EVENT_S = 120
_STORED = [name for name in Event.__struct_fields__ if hasattr(EventRow, name)]


def find(context: Context, barn: str, event_id: str) -> EventRow | None:
    return context.session.scalar(select(EventRow).filter_by(id=event_id, barn=barn))


def _overlapping(context: Context, events: Sequence[Event]) -> Iterable[EventRow]:
    """The stored events that have the id of one of these, or its camera, action and time."""
    row = EventRow
    spans = [(e.barn, e.camera, e.action, e.start_s, e.end_s) for e in events]
    new = listed([row.barn, row.camera, row.action, row.start_s, row.end_s], spans).c
    meanwhile = select(row).where(
        *(row.barn == new.barn, row.camera == new.camera, row.action == new.action),
        row.start_s.between(new.start_s - _LONGEST_EVENT_S, new.end_s),
        row.end_s > new.start_s,
    )
    yield from context.session.scalars(select(row).where(row.id.in_([e.id for e in events])))
    yield from context.session.scalars(meanwhile).unique()


def _is_replay(event: Event, row: EventRow) -> bool:
    """After a restart the same action comes again, with another id and slightly other bounds."""
    if row.pen != event.pen or not same_event(row, event):
        return False
    # A mount is one event. Another action that goes on comes in parts, whose ends overlap.
    stored_s = min(row.end_s, event.end_s) - max(row.start_s, event.start_s)
    return event.action == "mounting" or stored_s > (event.end_s - event.start_s) / 2


def _outranks(event: Event, row: EventRow, *, imported: bool) -> bool:
    """Neither a doubtful first look nor an import may hide the sure live report that follows it."""
    if event.near_miss or row.verdict in ("right", "wrong"):
        return False
    if imported:
        return row.near_miss and row.imported_s is not None
    return row.near_miss or row.imported_s is not None


def record(context: Context, events: Sequence[Event], *, imported: bool = False) -> list[Event]:
    """Returns those that were not known already. Routine events cost no query of their own."""
    by_id: dict[tuple[str, str], EventRow] = {}
    by_camera: dict[tuple[str, str], list[EventRow]] = defaultdict(list)

    def note(row: EventRow) -> None:
        by_id[row.barn, row.id] = row
        by_camera[row.barn, row.camera].append(row)

    for stored in _overlapping(context, events) if events else ():
        note(stored)
    new_events = []
    for event in events:
        twins = (row for row in by_camera[event.barn, event.camera] if _is_replay(event, row))
        row = by_id.get((event.barn, event.id)) or next(twins, None)
        if row is None:
            row = EventRow(**{name: getattr(event, name) for name in _STORED}, pinned=False)
            row.verdict = "unreviewed" if event.action == "mounting" else None
            row.imported_s = context.now_s if imported else None
            context.session.add(row)
            note(row)
        elif _outranks(event, row, imported=imported):
            row.near_miss, row.confidence, row.stood = False, event.confidence, event.stood
            row.known_false_alarm = False
            if not imported and row.imported_s is not None:
                heats.take_out(context, row)
                row.imported_s = None
        else:
            continue
        if not imported:
            health.row_for(context, event.barn, event.camera)
        new_events.append(event)
        if not row.near_miss:
            _share_verdict_of_wrong(context, row)
            announce(context, row)
            coats.check_heat(context, row)  # in case its clip came first
    return new_events


def _share_verdict_of_wrong(context: Context, row: EventRow) -> None:
    """A second camera's late event must not bring back a mount that the farmer has marked wrong."""
    if not row.is_mount:
        return
    meanwhile = select(EventRow).filter_by(barn=row.barn, pen=row.pen, action="mounting")
    meanwhile = meanwhile.where(
        EventRow.start_s.between(row.start_s - _LONGEST_EVENT_S, row.end_s + CAMERA_SKEW_S),
        EventRow.end_s >= row.start_s - CAMERA_SKEW_S,
        EventRow.imported_s.is_(None) == (row.imported_s is None),
    )
    for other in context.session.scalars(meanwhile).all():
        if other.verdict == "wrong" and other.heat_id and other.camera != row.camera:
            row.verdict, row.actual_action = "wrong", other.actual_action
            row.heat_id, row.same_as, row.pinned = other.heat_id, other.same_as or other.id, True


def announce(context: Context, row: EventRow) -> None:
    """Gives a mount its heat, and tells of it."""
    alerts = row.action in context.alerts.actions
    if row.is_mount:
        imported = row.imported_s is not None
        pen = heats.Regrouping(context, row.barn, row.pen, row.start_s, imported=imported)
        is_new = pen.add(row)
        publish(context, row, "event.created")
        opened = pen.finish()
        if clip := context.session.get(ClipRow, (row.id, row.barn)):  # it came first
            publish(context, row, "clip.ready" if clip.state == "ready" else "clip.failed")
        if alerts and is_new:
            outbox.tell_mount(context, row, opens_heat=row.heat_id in opened)
    elif alerts and row.action != "mounting":
        publish(context, row, "event.created")
        what, where = row.action.replace("_", " ").capitalize(), context.pen_name(row.barn, row.pen)
        line = f"{what} in {where}, {context.clock(row.barn, row.start_s)}."
        outbox.tell(context, _about(row), line, urgent=False)


def _about(row: EventRow) -> About:
    kind: Kind = "heat" if row.action == "mounting" else "action"
    return About(kind, row.barn, [row.pen], silent=row.imported_s is not None)


def publish(context: Context, row: EventRow, kind: str) -> None:
    if row.action in context.alerts.actions:
        outbox.publish(context, _about(row), kind, show_events(context, [row])[0])


def record_clip(context: Context, result: ClipResult) -> None:
    known = context.session.get(ClipRow, (result.event_id, result.barn))
    if known is not None and (known.state != "failed" or result.error):
        return
    clip = context.session.merge(
        ClipRow(
            event_id=result.event_id,
            barn=result.barn,
            camera=result.camera,
            state="failed" if result.error else "ready",
            start_s=result.start_s,
            duration_s=result.duration_s,
            stored_s=context.now_s,
            error=result.error,
            cow_box=list(result.cow_box) if result.cow_box else None,
            coat=result.coat if Coat.from_bytes(result.coat) else None,
        )
    )
    outbox.stop_waiting_for_clip(context, clip)
    row = find(context, result.barn, result.event_id)
    if row is not None and (row.is_mount or not row.near_miss):
        coats.check_heat(context, row)
        publish(context, row, f"clip.{clip.state}")

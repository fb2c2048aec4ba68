"""From the streams into the database."""

import math
from collections.abc import Sequence

from msgspec.structs import astuple
from pydantic import TypeAdapter

from byre_notify.cameras import health
from byre_notify.herd import budgets, events, heats, hints, pens
from byre_notify.metrics import EVENTS
from byre_notify.storage.database import preload
from byre_notify.storage.site import Site
from byre_notify.storage.tables import CameraRow
from byre_shared.config.base import Id
from byre_shared.messages import CameraStatus, ClipResult, Event, Message, TimeBudget

#: The year 2200.
LATEST_S = 7_258_118_400
_IDS = TypeAdapter(list[Id])


def check(message: Message) -> None:
    """Refuses what would be stored well enough, and then break every page that shows it."""
    if not isinstance(message, Event | ClipResult | CameraStatus | TimeBudget):
        raise ValueError(f"a {type(message).__name__} is not for notify")
    names = [n for n in ("id", "event_id", "barn", "camera", "pen") if hasattr(message, n)]
    _IDS.validate_python([getattr(message, name) for name in names])
    for name, value in zip(message.__struct_fields__, astuple(message), strict=True):
        numbers = value if isinstance(value, tuple) else (value,)
        if any(isinstance(n, float) and not math.isfinite(n) for n in numbers):
            raise ValueError(f"{name} is not a number")
        if name.endswith("_s") and not -1 < value < LATEST_S:
            raise ValueError(f"{name} is out of range")


def _is_routine(site: Site, message: Message) -> bool:
    if isinstance(message, Event):
        return message.action not in ("mounting", *site.config.alerts.actions)
    return isinstance(message, TimeBudget)


def take_in(site: Site, messages: Sequence[Message]) -> None:
    """All or none. Taking a message in again changes nothing."""
    for message in messages:
        check(message)
    if site.reserve.in_use:
        messages = [m for m in messages if not _is_routine(site, m)]
    seen = [(m.barn, m.camera) for m in messages if isinstance(m, Event | CameraStatus)]
    with site.write() as context:
        preload(context.session, CameraRow, seen)
        for late in health.record(context, [m for m in messages if isinstance(m, CameraStatus)]):
            heats.recheck_coverage(context, *late)
        reported = pens.in_their_pens(context, (m for m in messages if isinstance(m, Event)))
        new_events = events.record(context, reported)
        hints.consider(context, new_events)
        minutes = pens.in_their_pens(context, (m for m in messages if isinstance(m, TimeBudget)))
        budgets.record(context, minutes)
        for message in messages:
            if isinstance(message, ClipResult):
                events.record_clip(context, message)
    for event in new_events:
        EVENTS.labels("near_miss" if event.near_miss else event.action).inc()

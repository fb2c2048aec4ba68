"""From the streams into the database."""

import math
from collections.abc import Iterable

from msgspec.structs import astuple
from pydantic import TypeAdapter

from byre_notify import budgets, cameras, events
from byre_notify.metrics import EVENTS
from byre_notify.site import Site
from byre_shared.config.base import Id
from byre_shared.messages import CameraStatus, ClipResult, Event, Message, TimeBudget

#: The year 2200.
LATEST_S = 7_258_118_400
_IDS = TypeAdapter(list[Id])


def _check(message: Message) -> None:
    """Refuses what would be stored well enough, and then break every page that shows it."""
    names = [n for n in ("id", "event_id", "barn", "camera", "pen") if hasattr(message, n)]
    _IDS.validate_python([getattr(message, name) for name in names])
    for name, value in zip(message.__struct_fields__, astuple(message), strict=True):
        numbers = value if isinstance(value, tuple) else (value,)
        if any(isinstance(n, float) and not math.isfinite(n) for n in numbers):
            raise ValueError(f"{name} is not a number")
        if name.endswith("_s") and not -1 < value < LATEST_S:
            raise ValueError(f"{name} is out of range")


def take_in(site: Site, messages: Iterable[Message]) -> None:
    """All or none. Taking a message in again changes nothing."""
    stored = []
    with site.write() as context:
        for message in messages:
            _check(message)
            match message:
                case Event():
                    if events.record(context, message):
                        stored.append("near_miss" if message.near_miss else message.action)
                case ClipResult():
                    events.record_clip(context, message)
                case CameraStatus():
                    cameras.record(context, message)
                case TimeBudget():
                    budgets.record(context, message)
                case _:
                    raise TypeError(f"a {type(message).__name__} is not for notify")
    for action in stored:
        EVENTS.labels(action).inc()

"""Mounts from recordings as heats. Notify decides, on a database that lives only in memory."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from operator import attrgetter

from sqlalchemy import create_engine, select
from sqlalchemy.orm import Session

from byre_notify.herd import footage
from byre_notify.herd.heats import events_of
from byre_notify.storage.breeding import window_s
from byre_notify.storage.context import Context
from byre_notify.storage.links import Links
from byre_notify.storage.tables import Base, HeatRow
from byre_shared.config import Config
from byre_shared.config.alerts import Alerts, HeatRules
from byre_shared.messages import ClipResult, Event


@dataclass(frozen=True)
class FoundHeat[E: Event]:
    """Its times are on the clock of its events."""

    barn: str
    pen: str
    #: suspected or in_heat.
    state: str
    first_s: float
    last_s: float
    #: A mount that two cameras saw counts once.
    mounts: int
    standing_mounts: int
    #: When to inseminate.
    window_s: tuple[float, float]
    #: The pen went unwatched before the first mount, so the heat may have begun earlier.
    uncertain: bool
    events: list[E]


@contextmanager
def _scratch(rules: HeatRules) -> Iterator[Context]:
    engine = create_engine("sqlite://")
    Base.metadata.create_all(engine)
    try:
        with Session(engine) as session:
            yield Context(
                session, Config(alerts=Alerts(heats=rules)), time.time(), Links("", "", 0)
            )
    finally:
        engine.dispose()


def find_heats[E: Event](
    events: Iterable[E],
    rules: HeatRules | None = None,
    *,
    watched: Iterable[footage.Watched] = (),
    clips: Iterable[ClipResult] = (),
) -> list[FoundHeat[E]]:
    """By first mount. All events must be on one clock. Only mounts count, and no near misses.

    The coats in the mounts' `clips` can tell two cows in heat apart.
    """
    clip_of = {(clip.barn, clip.event_id): clip for clip in clips}
    mounts = {(e.barn, e.id): e for e in events if e.action == "mounting" and not e.near_miss}
    with _scratch(rules or HeatRules()) as context:
        for each in watched:
            footage.add_time(context, each)
        for mount in sorted(mounts.values(), key=attrgetter("start_s")):
            footage.add_mount(context, mount, clip_of.get((mount.barn, mount.id)))
        rows = select(HeatRow).order_by(HeatRow.first_s, HeatRow.barn, HeatRow.pen)
        return [
            FoundHeat(
                barn=row.barn,
                pen=row.pen,
                state=row.state,
                first_s=row.first_s,
                last_s=row.last_s,
                mounts=row.mounts,
                standing_mounts=row.standing_mounts,
                window_s=window_s(context, row),
                uncertain=row.uncertain,
                events=[mounts[each.barn, each.id] for each in events_of(context, row.id)],
            )
            for row in context.session.scalars(rows).all()
        ]

"""Heats and hourly budgets from recordings. Notify works them out, on a database in memory."""

import time
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from operator import attrgetter

from sqlalchemy import create_engine, select
from sqlalchemy.orm import Session

from byre_notify.herd import budgets, footage
from byre_notify.herd.heats import events_of
from byre_notify.storage.breeding import window_s
from byre_notify.storage.context import Context
from byre_notify.storage.links import Links
from byre_notify.storage.tables import Base, BudgetRow, HeatRow
from byre_shared.config import Config
from byre_shared.config.alerts import Alerts, HeatRules
from byre_shared.messages import ClipResult, Event, TimeBudget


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


class Ledger:
    """Takes what `byre import` would store, all on one clock, and sums it up as the app would."""

    def __init__(self, rules: HeatRules) -> None:
        self._engine = create_engine("sqlite://")
        Base.metadata.create_all(self._engine)
        config = Config(alerts=Alerts(heats=rules))
        self._context = Context(Session(self._engine), config, time.time(), Links("", "", 0))

    def close(self) -> None:
        self._context.session.close()
        self._engine.dispose()

    def add_time(self, watched: footage.Watched, minutes: Sequence[TimeBudget]) -> None:
        footage.add_time(self._context, watched, minutes=minutes)

    def hours(self) -> dict[tuple[str, str], list[BudgetRow]]:
        """By barn and pen: each watched hour in order, from the camera that saw most."""
        best = budgets.best_views(self._context.session.scalars(select(BudgetRow)))
        return {pen: [rows[hour_s] for hour_s in sorted(rows)] for pen, rows in best.items()}

    def heats[E: Event](
        self, events: Iterable[E], clips: Iterable[ClipResult] = ()
    ) -> list[FoundHeat[E]]:
        """Call it once, last. The coats in the mounts' `clips` can tell two cows in heat apart."""
        context = self._context
        clip_of = {(clip.barn, clip.event_id): clip for clip in clips}
        mounts = {(e.barn, e.id): e for e in events if e.action == "mounting" and not e.near_miss}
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


def find_heats[E: Event](events: Iterable[E], rules: HeatRules | None = None) -> list[FoundHeat[E]]:
    """By first mount. All events must be on one clock. Only mounts count, and no near misses."""
    with closing(Ledger(rules or HeatRules())) as ledger:
        return ledger.heats(events)

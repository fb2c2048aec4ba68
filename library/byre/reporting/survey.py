"""Gathers a run's findings, and sums them up by pen. Only mounts and hours stay in memory."""

import pickle
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import batched, chain
from pathlib import Path
from typing import Self

from byre.analysis import Batch
from byre.heats import FoundHeat, Ledger
from byre.mounts import Mount, cut_clips, mounts_in, watched_by, without_first_looks
from byre.parts import Findings
from byre.sources import AnyPath
from byre.timelines import CameraTimeline
from byre_ingest.cutting import Clip
from byre_ingest.playback import Span
from byre_notify.storage.context import pens_of
from byre_notify.storage.tables import BudgetRow
from byre_shared.config import Config
from byre_shared.config.load import load_config
from byre_shared.messages import ClipResult, Event

#: A day or more. Each turn at the ledger has a fixed cost.
_PARTS_AT_ONCE = 144


@dataclass(eq=False)
class Seen:
    """A mount or a near miss, with all that became of it."""

    timeline: CameraTimeline
    event: Event
    #: Its path from the report's folder, and a small JPEG from its middle.
    clip: str | None = None
    poster: bytes = b""
    heat: Heat | None = None


@dataclass(eq=False)
class Heat:
    #: Counted from 1 through the whole report.
    number: int
    pen: Pen
    found: FoundHeat[Event]
    mounts: list[Seen]


@dataclass(eq=False)
class Pen:
    """A pen on one clock: in all the dated recordings, or in one undated timeline."""

    barn: str
    id: str
    timelines: list[CameraTimeline] = field(default_factory=list)
    #: By any of its cameras, so they may overlap.
    watched: list[Span] = field(default_factory=list)
    seen: list[Seen] = field(default_factory=list)
    heats: list[Heat] = field(default_factory=list)
    hours: list[BudgetRow] = field(default_factory=list)

    @property
    def clock(self) -> CameraTimeline:
        return self.timelines[0]

    def add_watched(self, spans: Iterable[Span]) -> None:
        for start_s, end_s in spans:
            goes_on = self.watched and self.watched[-1][1] == start_s
            self.watched.append((self.watched.pop()[0] if goes_on else start_s, end_s))


#: Keeps a mount's clip, and fills in its `clip` and `poster`.
type Keep = Callable[[Seen, Clip], None]
#: The `id` of an undated timeline, or None for the wall clock.
type _Clock = int | None


def _clock_of(timeline: CameraTimeline) -> _Clock:
    return None if timeline.dated else id(timeline)


class Survey:
    """Call `add` with each of the batch's findings, and then `sum_up`."""

    def __init__(self, batch: Batch, config: AnyPath | None, *, near_misses: bool) -> None:
        if not batch.timelines:
            batch.raise_problems()
        self.batch, self.near_misses = batch, near_misses
        self.config = load_config(Path(config)) if config else Config()
        self.heats: list[Heat] = []
        self.notes: list[str] = []
        #: How many near misses were left out.
        self.hidden = 0
        self._pens: dict[_Clock, dict[tuple[str, str], Pen]] = {}
        for timeline in batch.timelines:
            for pen in pens_of(timeline.camera):
                self._pen(timeline, pen).timelines.append(timeline)
        self._mounts: list[Mount] = []
        self._seen: dict[tuple[int, str], Seen] = {}
        #: Where each timeline's findings lie in the spool.
        self._offsets: dict[int, list[int]] = defaultdict(list)
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._spool.close()

    @property
    def pens(self) -> list[Pen]:
        return [pen for on_a_clock in self._pens.values() for pen in on_a_clock.values()]

    def add(self, findings: Findings) -> None:
        timeline = findings.timeline
        for pen in pens_of(timeline.camera):
            self._pen(timeline, pen).add_watched(findings.watched)
        self._mounts += mounts_in(findings)
        self.notes += findings.notes
        self._offsets[id(timeline)].append(self._spool.tell())
        pickle.dump((findings.events, findings.budgets, findings.watched, []), self._spool)

    def sum_up(self, keep: Keep | None) -> None:
        """The clips are cut even with nowhere to keep them, as their coats tell heats apart."""
        mounts = without_first_looks(self._mounts)
        wanted = [mount for mount in mounts if self.near_misses or not mount.event.near_miss]
        self.hidden = len(mounts) - len(wanted)
        results: dict[Seen, ClipResult] = {}
        with closing(cut_clips(wanted, all_cores=self.batch.all_cores)) as cuts:
            for (timeline, event), (clip, result) in zip(wanted, cuts, strict=True):
                seen = self._seen[id(timeline), event.id] = Seen(timeline, event)
                self._pen(timeline, event.pen).seen.append(seen)
                results[seen] = result
                if clip and keep:
                    keep(seen, clip)
        for clock in sorted(self._pens, key=lambda clock: clock is not None):
            self._sum_up(clock, results)

    def events(self) -> Iterator[tuple[CameraTimeline, Event, Seen | None]]:
        """By timeline and then by time. Mounts and near misses come with what became of them."""
        for findings in chain.from_iterable(map(self._spooled, self.batch.timelines)):
            for event in findings.events:
                seen = self._seen.get((id(findings.timeline), event.id))
                if seen or event.action != "mounting":
                    yield findings.timeline, event, seen

    def _pen(self, timeline: CameraTimeline, pen: str) -> Pen:
        on_its_clock = self._pens.setdefault(_clock_of(timeline), {})
        return on_its_clock.setdefault((timeline.barn, pen), Pen(timeline.barn, pen))

    def _spooled(self, timeline: CameraTimeline) -> Iterator[Findings]:
        for offset in self._offsets[id(timeline)]:
            self._spool.seek(offset)
            yield Findings(timeline, *pickle.load(self._spool))

    def _sum_up(self, clock: _Clock, results: dict[Seen, ClipResult]) -> None:
        pens = self._pens[clock]
        timelines = {id(each): each for pen in pens.values() for each in pen.timelines}
        seen = {(pen.barn, each.event.id): each for pen in pens.values() for each in pen.seen}
        with closing(Ledger(self.config.alerts.heats)) as ledger:
            for timeline in timelines.values():
                for parts in batched(self._spooled(timeline), _PARTS_AT_ONCE, strict=False):
                    periods = [span for part in parts for span in part.watched]
                    minutes = [minute for part in parts for minute in part.budgets]
                    ledger.add_time(watched_by(timeline, periods), minutes)
            for place, hours in ledger.hours().items():
                pens[place].hours = hours
            events = [each.event for each in seen.values()]
            found = ledger.heats(events, [results[each] for each in seen.values()])
        for each in found:
            mounts = [seen[event.barn, event.id] for event in each.events]
            heat = Heat(len(self.heats) + 1, pens[each.barn, each.pen], each, mounts)
            self.heats.append(heat)
            heat.pen.heats.append(heat)
            for mount in mounts:
                mount.heat = heat

"""A pen's timeline as strips to draw: one for each day, or a single one for a short recording."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import groupby, pairwise
from operator import itemgetter

from byre.reporting.survey import Heat, Pen, Seen
from byre.timelines import CameraTimeline
from byre.words import elapsed
from byre_ingest.playback import Span
from byre_notify.units import HOUR_S

#: A strip shows what was watched in this many cells, which are five minutes each in a day.
_CELLS = 288
#: A cell counts as watched above the first share of its time, and as partly so above the second.
_WHOLLY, _PARTLY = 0.97, 0.03
#: A dated recording that is longer than this gets a strip for each day.
_ONE_STRIP_S = 6 * HOUR_S
#: A longer run of days with no video is given in words.
_MOST_EMPTY_DAYS = 2
_TICK_STEPS_S = (5, 15, 30, 60, 300, 900, 1800, *(hours * HOUR_S for hours in (1, 2, 6, 24, 168)))
_MOST_TICKS = 5

#: Where it starts in its strip, and its width, in percent.
type Bar = tuple[float, float]


def joined(spans: list[Span]) -> list[Span]:
    """In order, with none overlapping."""
    union: list[Span] = []
    for start_s, end_s in sorted(spans):
        if union and start_s <= union[-1][1]:
            union[-1] = union[-1][0], max(union[-1][1], end_s)
        else:
            union.append((start_s, end_s))
    return union


def extent(pen: Pen) -> Span:
    """From the first picture of the pen to the last."""
    footages = [timeline.footage for timeline in pen.timelines]
    return min(each.start_s for each in footages), max(each.end_s for each in footages)


@dataclass(frozen=True)
class Strip:
    pen: Pen
    watched: list[Span]
    start_s: float
    end_s: float
    #: Each time that gets a line, with its name.
    ticks: list[tuple[float, str]]
    day: date | None = None
    #: How many days with no video are left out before it.
    days_skipped: int = 0

    def at(self, t_s: float) -> float:
        share = (t_s - self.start_s) / (self.end_s - self.start_s)
        return round(100 * min(max(share, 0), 1), 2)

    def bar(self, start_s: float, end_s: float) -> Bar | None:
        if end_s < self.start_s or start_s >= self.end_s:
            return None
        return self.at(start_s), round(self.at(end_s) - self.at(start_s), 2)

    @property
    def watched_s(self) -> float:
        return self._watched_s(self.start_s, self.end_s)

    @property
    def seen(self) -> list[Seen]:
        return [each for each in self.pen.seen if self.start_s <= each.event.start_s < self.end_s]

    def windows(self) -> list[tuple[Heat, Bar]]:
        return [(heat, bar) for heat in self.pen.heats if (bar := self.bar(*heat.found.window_s))]

    def heats(self) -> list[tuple[Heat, Bar]]:
        bars = ((heat, self.bar(heat.found.first_s, heat.found.last_s)) for heat in self.pen.heats)
        return [(heat, bar) for heat, bar in bars if bar]

    def coverage(self) -> Iterator[tuple[str, Bar]]:
        """The runs of cells that are `watched` or `partly` so. The rest was not watched."""
        cell_s = (self.end_s - self.start_s) / _CELLS
        edges_s = [self.start_s + n * cell_s for n in range(_CELLS + 1)]

        def state(cell: Span) -> str | None:
            share = self._watched_s(*cell) / cell_s
            return "watched" if share > _WHOLLY else "partly" if share > _PARTLY else None

        for name, run in groupby(pairwise(edges_s), state):
            cells = list(run)
            if name and (bar := self.bar(cells[0][0], cells[-1][1])):
                yield name, bar

    def _watched_s(self, start_s: float, end_s: float) -> float:
        first = bisect_right(self.watched, start_s, key=itemgetter(1))
        last = bisect_right(self.watched, end_s, key=itemgetter(0))
        return sum(min(b, end_s) - max(a, start_s) for a, b in self.watched[first:last])


def strips_of(pen: Pen) -> list[Strip]:
    watched, (start_s, end_s) = joined(pen.watched), extent(pen)
    if pen.clock.dated and end_s - start_s > _ONE_STRIP_S:
        return list(_daily(pen, watched))
    return [Strip(pen, watched, start_s, end_s, _ticks(pen.clock, start_s, end_s))]


def _ticks(clock: CameraTimeline, start_s: float, end_s: float) -> list[tuple[float, str]]:
    fitting = (step_s for step_s in _TICK_STEPS_S if (end_s - start_s) / step_s <= _MOST_TICKS)
    step_s = next(fitting, math.ceil((end_s - start_s) / _MOST_TICKS))
    times_s = range(math.ceil(start_s / step_s) * step_s, math.ceil(end_s), step_s)
    form = "%H:%M" if step_s >= 60 else "%H:%M:%S"
    return [(t_s, f"{at:{form}}" if (at := clock.clock(t_s)) else elapsed(t_s)) for t_s in times_s]


def _daily(pen: Pen, watched: list[Span]) -> Iterator[Strip]:
    zone = pen.clock.zone

    def hour_s(day: date, hour: int) -> float:
        return datetime.combine(day, time(hour), zone).timestamp()

    days = _days_with_video(pen)
    for before, day in pairwise([days[0] - timedelta(1), *days]):
        empty = (day - before).days - 1
        skipped = empty if empty > _MOST_EMPTY_DAYS else 0
        for each in (day - timedelta(back) for back in range(empty - skipped, -1, -1)):
            ticks = [(hour_s(each, hour), f"{hour:02}:00") for hour in (0, 6, 12, 18)]
            start_s, end_s = hour_s(each, 0), hour_s(each + timedelta(1), 0)
            yield Strip(pen, watched, start_s, end_s, ticks, each, skipped)


def _days_with_video(pen: Pen) -> list[date]:
    def day_number(t_s: float) -> int:
        return datetime.fromtimestamp(t_s, pen.clock.zone).toordinal()

    numbers = {
        number
        for timeline in pen.timelines
        for piece in timeline.footage.pieces
        # A file that ends at midnight has nothing of the next day.
        for number in range(
            day_number(piece.start_s), day_number(max(piece.end_s - 1, piece.start_s)) + 1
        )
    }
    return [date.fromordinal(number) for number in sorted(numbers)]

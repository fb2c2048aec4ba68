"""A timeline as overlapping parts that can be analysed apart, and their results as one again.

The seams lie at fixed times of the timeline. So the results are the same on any number of cores,
wherever the files were cut, and wherever a run was stopped.
"""

import gc
import logging
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from byre.kept import Kept, state_of
from byre.parallel import advance
from byre.pipeline import Job, Outcome, analyse
from byre.timelines import CameraTimeline
from byre_ingest.footage import KEYFRAME_WITHIN_S, Footage
from byre_ingest.playback import Span
from byre_shared import problems
from byre_shared.errors import InputError, describe
from byre_shared.messages import Event, TimeBudget
from byre_shared.same_event import same_event

_log = logging.getLogger(__name__)


class Seams(NamedTuple):
    #: Whole minutes, as time budgets are. Shorter parts would spend too much on their overlaps,
    #: and longer ones would leave cores idle.
    every_s: int
    #: A part starts this long before its share, and goes on this long after it.
    before_s: float
    after_s: float


#: Enough to see the whole of a mount.
FOR_MOUNTS = Seams(600, 20, 20)
#: Tracks that start afresh miss some of the cows that are lying already, so seams must be rare.
FOR_TRACKS = Seams(3600, 180, 60)
#: Two parts may time one event this differently, so both report what starts this near their seam.
_SEAM_S = 3.0
#: Frames further apart have no video between them.
_LONGEST_STEP_S = 3.0


@dataclass(frozen=True)
class Part:
    #: With only the files that it reads.
    footage: Footage
    job: Job
    #: Its share of the timeline.
    start_s: float
    end_s: float

    @property
    def video_s(self) -> float:
        """How much video it reads, with its overlaps."""
        from_s, to_s = self.job.from_s, self.job.to_s
        return sum(max(min(p.end_s, to_s) - max(p.start_s, from_s), 0) for p in self.footage.pieces)

    def within(self, spans: Iterable[Span]) -> list[Span]:
        cut = ((max(start_s, self.start_s), min(end_s, self.end_s)) for start_s, end_s in spans)
        return [(start_s, end_s) for start_s, end_s in cut if start_s < end_s]

    def inputs(self) -> object:
        """All that its outcome depends on, but for the code and the networks."""
        job, camera = self.job, self.job.camera
        files = [
            (state_of(piece.path), piece.start_s, piece.end_s) for piece in self.footage.pieces
        ]
        models = state_of(camera.analysis.model), state_of(camera.tracking.finder)
        settings = job.barn, camera.model_dump_json(), job.motion_only, job.no_tracks
        return files, self.footage.fps, job.from_s, job.to_s, settings, models


@dataclass(frozen=True)
class Findings:
    """What one part of a timeline holds, in the timeline's seconds."""

    timeline: CameraTimeline
    #: By start time, near misses included.
    events: list[Event]
    budgets: list[TimeBudget]
    watched: list[Span]
    #: What was left out, in sentences that name the file, and advice on the camera.
    notes: list[str]


def split(
    timeline: CameraTimeline,
    motion_only: bool,
    weights: Path | None = None,
    no_tracks: bool = False,
) -> list[Part]:
    whole = timeline.footage
    every_s, before_s, after_s = FOR_MOUNTS if motion_only or no_tracks else FOR_TRACKS
    # Each number is that of a stretch between two seams which has some video.
    numbers = sorted(
        {
            number
            for piece in whole.pieces
            for number in range(int(piece.start_s // every_s), math.ceil(piece.end_s / every_s))
        }
    )
    parts = []
    for start_s, end_s in ((n * every_s, (n + 1) * every_s) for n in numbers):
        from_s, to_s = start_s - before_s, end_s + after_s
        footage = whole.between(from_s - KEYFRAME_WITHIN_S, to_s)
        job = Job(
            footage, timeline.barn, timeline.camera, motion_only, weights, from_s, to_s, no_tracks
        )
        parts.append(Part(footage, job, start_s, end_s))
    return parts


def outcome_of(kept: Kept, part: Part) -> Outcome:
    """A failure is not kept, as the disk may be back by the next run."""
    inputs = part.inputs()
    if outcome := kept.get(inputs, Outcome):
        return outcome
    try:
        with _advice_unlogged(), _counted(part) as progress:
            outcome = analyse(part.job, progress)
    except InputError:  # of the set-up, so every part would fail
        raise
    except Exception as error:  # or no later run could get past this part
        _log.exception("Analysis failed")
        outcome = Outcome(error=describe(error))
    gc.collect()  # the stages' pictures hang in cycles, and would pile up over many parts
    if outcome.error:
        first = part.footage.piece_at(part.start_s).path
        lost = f"up to {(part.end_s - part.start_s) / 60:.0f} minutes from {first} on were left out"
        return Outcome(error=f"{lost}: {outcome.error}")
    kept.put(inputs, outcome)
    return outcome


@contextmanager
def _counted(part: Part) -> Iterator[Callable[[float], None]]:
    """Gives what to tell each frame's time. In the end the whole part has been counted as done."""
    left_s, last_s = part.video_s, math.inf

    def reach(t_s: float) -> None:
        nonlocal left_s, last_s
        if 0 < (step_s := t_s - last_s) <= min(_LONGEST_STEP_S, left_s):
            advance(step_s)
            left_s -= step_s
        last_s = t_s

    try:
        yield reach
    finally:
        advance(left_s)


@contextmanager
def _advice_unlogged() -> Iterator[None]:
    """Each part would log the same anew. It is given once, from the outcomes."""
    log = logging.getLogger(problems.__name__)
    level = log.level
    log.setLevel(logging.ERROR)
    try:
        yield
    finally:
        log.setLevel(level)


def join(timeline: CameraTimeline, done: Iterable[tuple[Part, Outcome]]) -> Iterator[Findings]:
    """Events near a seam wait for the next part, which may have earlier ones."""
    waiting: list[Event] = []
    told: list[Event] = []
    noted: set[str] = set()
    for part, outcome in done:
        events = [each for event in outcome.events if (each := _share(event, part, told))]
        told = [event for event in (*told, *events) if event.end_s > part.end_s - _SEAM_S]
        events = sorted(waiting + events, key=attrgetter("start_s"))
        is_last = part.end_s >= timeline.footage.end_s
        waiting = [] if is_last else [e for e in events if e.start_s >= part.end_s - _SEAM_S]
        notes = [note for note in _notes(timeline, part, outcome) if note not in noted]
        noted.update(notes)
        yield Findings(
            timeline,
            events[: len(events) - len(waiting)],
            [budget for budget in outcome.budgets if part.start_s <= budget.start_s < part.end_s],
            part.within(outcome.watched),
            notes,
        )


def _notes(timeline: CameraTimeline, part: Part, outcome: Outcome) -> list[str]:
    return outcome.advice + [
        f"{timeline.footage.piece_at(note.start_s).path}: {note.sentence}"
        for note in outcome.skipped
        if note.start_s < part.end_s and note.end_s >= part.start_s
    ]


def _share(event: Event, part: Part, told: list[Event]) -> Event | None:
    """As much of the event as is this part's to tell."""
    if event.action == "standing":  # it may last for many minutes, so it is cut in two
        spans = part.within([(event.start_s, event.end_s)])
        return next((structs.replace(event, start_s=a, end_s=b) for a, b in spans), None)
    if not part.start_s - _SEAM_S <= event.start_s < part.end_s + _SEAM_S:
        return None
    twins = [other for other in told if same_event(other, event)]
    # As live, an alert may follow its own near miss.
    return event if all(twin.near_miss > event.near_miss for twin in twins) else None

"""The live system's stages, chained in one process over recorded video."""

import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from msgspec import structs

import byre_classify.stage
import byre_mhi.stage
from byre_classify.mounts.siglip_source import when_needed
from byre_ingest.closeups import FromFile
from byre_ingest.footage import Footage
from byre_ingest.playback import Note, Playback, Span
from byre_ingest.recording import Recording
from byre_shared import problems
from byre_shared.closeups import WithCloseUps
from byre_shared.config import Camera
from byre_shared.errors import InputError
from byre_shared.messages import Event, TimeBudget


@dataclass(frozen=True)
class Job:
    video: Path | Footage
    barn: str
    camera: Camera
    motion_only: bool
    weights: Path | None = None
    from_s: float = -math.inf
    to_s: float = math.inf
    #: Leaves out the per-cow tracks, as `motion_only` does, but keeps the look.
    no_tracks: bool = False


@dataclass(frozen=True)
class Outcome:
    #: By start time.
    events: list[Event] = field(default_factory=list)
    budgets: list[TimeBudget] = field(default_factory=list)
    watched: list[Span] = field(default_factory=list)
    skipped: list[Note] = field(default_factory=list)
    #: The stages' standing problems, such as a picture that is on its side.
    advice: list[str] = field(default_factory=list)
    #: Why the video could not be analysed, if so.
    error: str | None = None


def analyse(job: Job, progress: Callable[[float], None] | None = None) -> Outcome:
    """`progress` is told the time of each frame."""
    mhi = byre_mhi.stage.open_stage(
        job.camera, motion_only=job.motion_only or job.no_tracks, weights=job.weights, barn=job.barn
    )
    stage = byre_classify.stage.open_stage(
        job.barn, job.camera, motion_only=job.motion_only, siglip=when_needed(job.weights)
    )
    events: list[Event] = []
    budgets: list[TimeBudget] = []
    try:
        video = job.video
        footage = (
            Recording(video, job.camera.source_fps).footage if isinstance(video, Path) else video
        )
        playback = Playback(footage, job.camera)
        with closing(FromFile(footage, job.camera, job.from_s)) as close_ups:
            classify = WithCloseUps(stage, close_ups)
            for frame in playback.frames(job.from_s, job.to_s):
                found = [out for each in mhi.process(frame) for out in classify.process(each)]
                events += [_in_its_pen(job, out) for out in found if isinstance(out, Event)]
                budgets += [_in_its_pen(job, out) for out in found if isinstance(out, TimeBudget)]
                if progress:
                    progress(frame.t_s)
    except InputError as error:
        return Outcome(error=str(error))
    return Outcome(
        sorted(events, key=lambda event: event.start_s),
        [budget for budget in budgets if not _mostly_in(playback.blind, budget)],
        playback.watched,
        playback.notes,
        [each.text for each in problems.standing() if each.key.endswith(f"/{job.camera.id}")],
    )


def _in_its_pen[Seen: (Event, TimeBudget)](job: Job, seen: Seen) -> Seen:
    return structs.replace(seen, pen=job.camera.pen_for(seen.pen))


def _mostly_in(spans: list[Span], budget: TimeBudget) -> bool:
    """In a frozen picture, every cow would seem to rest."""
    return any(
        start_s <= budget.start_s + budget.watched_s / 2 <= end_s for start_s, end_s in spans
    )

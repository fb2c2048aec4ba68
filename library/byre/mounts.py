"""The mounts in recordings, and a clip of each, cut as the live system cuts them."""

import logging
from collections.abc import Generator, Sequence
from contextlib import closing
from typing import NamedTuple

import av

from byre.parallel import Meter, advance, spread
from byre.parts import Findings
from byre.timelines import CameraTimeline
from byre_ingest.clips import LEAD_IN_S, LEAD_OUT_S, Saved, box_of, clip_of, result_of
from byre_ingest.cutting import Clip
from byre_ingest.footage import KEYFRAME_WITHIN_S, Footage
from byre_notify.herd.footage import Period, Watched
from byre_notify.storage.context import pens_of
from byre_shared.config import Camera
from byre_shared.errors import InputError
from byre_shared.messages import ClipResult, Event
from byre_shared.same_event import same_event

_log = logging.getLogger(__name__)

#: A picture may be decoded from packets that are shown this much later.
_REORDER_S = 1.0
#: Fewer clips are cut sooner than worker processes start.
_WORTH_WORKERS = 6
#: More reports than a camera makes during one mount.
_NEIGHBOURS = 20


class Mount(NamedTuple):
    """Or a near miss. Its times are those of the timeline."""

    timeline: CameraTimeline
    event: Event


class Cut(NamedTuple):
    #: None if the result has an error.
    clip: Clip | None
    result: ClipResult


def mounts_in(findings: Findings) -> list[Mount]:
    return [Mount(findings.timeline, e) for e in findings.events if e.action == "mounting"]


def watched_by(timeline: CameraTimeline, periods: Sequence[Period]) -> Watched:
    return Watched(timeline.barn, timeline.camera.id, pens_of(timeline.camera), periods)


def cut_clips(mounts: Sequence[Mount], *, all_cores: bool) -> Generator[Cut]:
    """One for each mount, in order."""
    jobs = [
        (timeline.footage.between(*_span(event, KEYFRAME_WITHIN_S)), timeline.camera, event)
        for timeline, event in mounts
    ]
    in_workers = all_cores and len(jobs) >= _WORTH_WORKERS
    with (
        Meter("Cutting clips", len(jobs), shown=all_cores),
        closing(spread(_cut, jobs, in_workers)) as cuts,
    ):
        for (timeline, event), cut in zip(mounts, cuts, strict=True):
            if cut.result.error:
                path = timeline.footage.piece_at(event.start_s).path
                _log.warning("%s: a mount has no clip: %s", path, cut.result.error)
            advance(1)
            yield cut


def _span(event: Event, before_s: float = 0) -> tuple[float, float]:
    return event.start_s - LEAD_IN_S - before_s, event.end_s + LEAD_OUT_S + _REORDER_S


def _cut(job: tuple[Footage, Camera, Event]) -> Cut:
    footage, camera, event = job
    place = event.barn, event.camera, event.id
    try:
        chunks = list(footage.chunks(camera, *_span(event)))
        clip, her = clip_of(Saved(event.start_s, event.end_s, chunks, box=box_of(event)))
    except (InputError, av.FFmpegError) as failure:
        error = f"the clip could not be made: {failure}"
    else:
        if clip:
            return Cut(clip, result_of(*place, clip, her))
        error = "its video could not be decoded"
    return Cut(
        None, ClipResult(barn=event.barn, camera=event.camera, event_id=event.id, error=error)
    )


def without_first_looks(mounts: Sequence[Mount]) -> list[Mount]:
    """Leaves out each near miss of a mount that was then reported for sure, as notify does.

    `mounts` are by timeline and then by time, so the two reports lie close together.
    """

    def is_first_look(at: int) -> bool:
        timeline, event = mounts[at]
        return event.near_miss and any(
            other.timeline is timeline
            and not other.event.near_miss
            and same_event(other.event, event)
            for other in mounts[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS]
        )

    return [mount for at, mount in enumerate(mounts) if not is_first_look(at)]

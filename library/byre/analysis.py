"""`byre.analyze`: files and folders to events."""

import logging
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from itertools import compress
from pathlib import Path

from byre.events import Event
from byre.kept import Kept
from byre.networks import optional_backbone, optional_siglip
from byre.parallel import Meter, spread
from byre.parts import Findings, Part, join, outcome_of, split
from byre.pipeline import Outcome
from byre.sources import AnyPath, optional_path
from byre.timelines import CameraTimeline
from byre.timelines.finding import find_timelines
from byre_shared.errors import InputError
from byre_shared.vision.siglip import siglip_is_at_hand

_log = logging.getLogger(__name__)

#: A run over less video than this keeps nothing on disk.
WORTH_KEEPING_S = 900.0


def analyze(
    path: AnyPath | Iterable[AnyPath],
    *,
    motion_only: bool = False,
    near_misses: bool = False,
    config: AnyPath | None = None,
    camera: str | None = None,
    model: AnyPath | None = None,
    weights: AnyPath | None = None,
    fps: float | None = None,
    start: str | datetime | None = None,
    timezone: str | None = None,
    date_order: str | None = None,
    fresh: bool = False,
) -> Iterator[Event]:
    """The events in a video, a folder of videos, or several of either: by camera, then by time.

    Files that follow each other are joined. The video is analysed in this process, as the iteration
    reaches it. A file that cannot be read does not stop the others: `InputError` names it after
    their last event.

    Args:
        motion_only: Leave out the pretrained networks and each cow's track.
        near_misses: Also give the mounts that are too doubtful to alert on.
        config: A byre.yaml with the camera's lens, pens and settings.
        camera: The camera that filmed the videos. With `config`, its ID or BARN/ID there.
        model: A model file from `byre train`.
        weights: A folder with the pretrained networks, in place of downloads.
        fps: The frame rate of a bare H.264 or H.265 file that states none.
        start: When the first file starts, if the names do not say or are wrong.
        timezone: Of the recorder's clock, such as Europe/Dublin.
        date_order: "dmy" or "mdy", for names with a date such as 05-01-2027.
        fresh: Analyse anew what an earlier run has done.
    """
    batch = Batch.of(
        path,
        motion_only=motion_only,
        config=config,
        camera=camera,
        model=model,
        weights=weights,
        fps=fps,
        start=start,
        timezone=timezone,
        date_order=date_order,
        fresh=fresh,
    )
    return (event for event in batch.events() if near_misses or not event.near_miss)


@dataclass(frozen=True)
class Batch:
    """The videos of one call or command, as a timeline for each camera."""

    timelines: list[CameraTimeline]
    #: A sentence for each file that can't be read, and each source that holds no video.
    problems: list[str] = field(default_factory=list)
    motion_only: bool = False
    weights: Path | None = None
    #: Leaves out the per-cow tracks, as `motion_only` does, but keeps the look.
    no_tracks: bool = False
    #: For commands: use every core, and show the progress.
    all_cores: bool = False
    fresh: bool = False

    @classmethod
    def of(
        cls,
        sources: AnyPath | Iterable[AnyPath],
        *,
        motion_only: bool = False,
        config: AnyPath | None = None,
        camera: str | None = None,
        model: AnyPath | None = None,
        weights: AnyPath | None = None,
        fps: float | None = None,
        start: str | datetime | None = None,
        timezone: str | None = None,
        date_order: str | None = None,
        end_to_end: bool = False,
        all_cores: bool = False,
        fresh: bool = False,
    ) -> Batch:
        timelines, problems = find_timelines(
            sources,
            config=config,
            camera=camera,
            fps=fps,
            start=start,
            timezone=timezone,
            date_order=date_order,
            end_to_end=end_to_end,
            all_cores=all_cores,
        )
        timelines = [_with_model(each, Path(model)) if model else each for each in timelines]
        weights = optional_path(weights)
        return cls(timelines, problems, motion_only, weights, all_cores=all_cores, fresh=fresh)

    def run(self) -> Iterator[Findings]:
        """By timeline, then by time. What can't be read is added to `problems`."""
        shares = [
            split(each, self.motion_only, self.weights, self.no_tracks) for each in self.timelines
        ]
        said: set[str] = set()  # advice on a model holds for every timeline
        with closing(self._outcomes([part for parts in shares for part in parts])) as outcomes:
            for timeline, parts in zip(self.timelines, shares, strict=True):
                for findings in join(timeline, zip(parts, outcomes, strict=False)):
                    for note in findings.notes:
                        if note not in said:
                            _log.warning("%s", note)
                    said.update(findings.notes)
                    yield findings

    def events(self) -> Iterator[Event]:
        """Near misses included. Then it raises for what could not be read."""
        for findings in self.run():
            yield from map(findings.timeline.located, findings.events)
        self.raise_problems()

    def raise_problems(self) -> None:
        if self.problems:
            raise InputError("\nbyre: ".join(dict.fromkeys(self.problems)))

    def _outcomes(self, parts: list[Part]) -> Generator[Outcome]:
        networks = self._fetch_networks()
        is_long = sum(part.video_s for part in parts) >= WORTH_KEEPING_S
        kept = Kept.in_cache(networks, fresh=self.fresh) if is_long else Kept(None)
        is_new = [not kept.has(part.inputs()) for part in parts]
        new = list(compress(parts, is_new))
        video_s = [part.video_s for part in new]
        if len(new) < len(parts):
            percent = 100 * (1 - sum(video_s) / sum(part.video_s for part in parts))
            _log.warning("An earlier run has done %d%% of this, which is not done again.", percent)
        elif kept.folder and self.all_cores:
            _log.warning("If this is stopped, the same command will go on where it was.")
        if kept.folder and self.problems:
            count = len(self.problems)
            _log.warning("Files that cannot be read: %d. They are named at the end.", count)
        with (
            Meter("Analysing", sum(video_s), shown=self.all_cores),
            closing(spread(partial(outcome_of, kept), new, self.all_cores)) as analysed,
        ):
            for part, is_due in zip(parts, is_new, strict=True):
                outcome = next(analysed) if is_due else outcome_of(kept, part)
                if outcome.error:
                    self.problems.append(outcome.error)
                yield outcome

    def _fetch_networks(self) -> tuple[bool, bool]:
        """Once, with their own progress bars. Returns which of them can be had."""
        if self.motion_only or not self.timelines:
            return False, False
        backbone = None if self.no_tracks else optional_backbone(self.weights)
        has_siglip = siglip_is_at_hand(self.weights) or optional_siglip(self.weights) is not None
        return backbone is not None, has_siglip


def _with_model(timeline: CameraTimeline, model: Path) -> CameraTimeline:
    analysis = timeline.camera.analysis.model_copy(update={"model": model})
    return replace(timeline, camera=timeline.camera.model_copy(update={"analysis": analysis}))

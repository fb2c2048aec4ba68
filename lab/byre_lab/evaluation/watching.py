"""Labelled timelines, analysed as `byre analyze` does it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import structs

from byre.analysis import Batch
from byre.timelines import CameraTimeline
from byre_ingest.footage import Footage
from byre_ingest.playback import Span
from byre_lab.datasets.labels import Label, LabelledVideo
from byre_lab.datasets.timelines import LabelledTimeline
from byre_shared.messages import Event


@dataclass(frozen=True)
class Watched:
    video: LabelledVideo
    events: Sequence[Event]
    #: The time that Byre watched.
    spans: Sequence[Span]
    #: The files that `video` stands for.
    footage: Footage

    @property
    def seconds(self) -> float:
        return sum(end_s - start_s for start_s, end_s in self.spans)

    @property
    def camera(self) -> str:
        return self.video.camera or str(self.video.path)

    @property
    def mounts(self) -> list[Label]:
        return [label for label in self.video.labels if label.action == "mounting"]

    @property
    def reported(self) -> list[Event]:
        """Mounts and near misses, the likeliest first."""
        found = (event for event in self.events if event.action == "mounting")
        return sorted(found, key=lambda event: (event.near_miss, -event.confidence))


@dataclass(frozen=True)
class Detector:
    #: None for the shipped model, whatever the config says.
    model: Path | None = None
    motion_only: bool = False
    weights: Path | None = None

    def watch(self, labelled: Sequence[LabelledTimeline]) -> list[Watched]:
        """Raises `InputError` if a file fails on the way, as its labels would count as missed."""
        timelines = [self._with_model(one.timeline) for one in labelled]
        batch = Batch(timelines, [], self.motion_only, self.weights, no_tracks=True, all_cores=True)
        events: dict[int, list[Event]] = {id(timeline): [] for timeline in timelines}
        spans: dict[int, list[Span]] = {id(timeline): [] for timeline in timelines}
        for findings in batch.run():
            events[id(findings.timeline)] += map(_slimmed, findings.events)
            spans[id(findings.timeline)] += findings.watched
        batch.raise_problems()
        return [
            Watched(one.video, events[id(timeline)], spans[id(timeline)], timeline.footage)
            for one, timeline in zip(labelled, timelines, strict=True)
        ]

    def _with_model(self, timeline: CameraTimeline) -> CameraTimeline:
        analysis = timeline.camera.analysis.model_copy(update={"model": self.model})
        return replace(timeline, camera=timeline.camera.model_copy(update={"analysis": analysis}))


def _slimmed(event: Event) -> Event:
    return structs.replace(event, features=(), embedding=b"")

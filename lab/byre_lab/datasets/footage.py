"""Labelled videos, run through ingest and mhi for fitting."""

import os
import random
from dataclasses import dataclass
from functools import partial

from byre.workers import on_all_cores
from byre_ingest.playback import Playback
from byre_lab.datasets.fingerprints import fingerprints
from byre_lab.datasets.labels import LabelledVideo
from byre_lab.datasets.timelines import LabelledTimeline
from byre_mhi.stage import MotionStage
from byre_shared.config import Camera
from byre_shared.messages import Candidate, Frame, Gap

#: The shortest and the longest time between two breaks that are made for fitting.
_RUN_S = (4.0, 12.0)
#: A model keeps a fingerprint this often, so it knows any cut of its videos that is much longer.
_FINGERPRINT_EVERY_S = 5.0


@dataclass(frozen=True)
class Footage:
    video: LabelledVideo
    camera: Camera
    candidates: list[Candidate]
    #: If asked for: the candidates of each run, had the picture been broken off every few seconds.
    broken_runs: list[list[Candidate]]
    files: int
    watched_s: float
    overhead: bool
    fingerprints: list[str]
    #: What was not watched, in sentences that name the file.
    skipped: list[str]

    @property
    def group(self) -> str:
        """What is kept on one side of every split."""
        return self.video.camera or str(self.video.path)


class _BrokenOff:
    """Watches as if the picture kept stopping, so that mounts lack their start or their end.

    People trim clips close around a mount, and a camera may come back or drop during one.
    """

    def __init__(self, camera: Camera, name: str) -> None:
        self._stage = MotionStage(camera, tracks=False)
        self._random, self._break_s = random.Random(os.fsencode(name)), 0.0
        self.runs: list[list[Candidate]] = [[]]

    def see(self, frame: Frame | Gap) -> None:
        due = frame.t_s >= self._break_s
        if due:
            self._break_s = frame.t_s + self._random.uniform(*_RUN_S)
        for message in [Gap(frame.t_s), frame] if due else [frame]:
            for found in self._stage.process(message):
                if isinstance(found, Gap):
                    self.runs.append([])
                elif isinstance(found, Candidate):
                    self.runs[-1].append(found)


def _watch(with_breaks: bool, labelled: LabelledTimeline) -> Footage:
    video, files, camera = labelled.video, labelled.timeline.footage, labelled.timeline.camera
    stage, broken = MotionStage(camera, tracks=False), _BrokenOff(camera, video.path.name)
    playback, candidates = Playback(files, camera), []
    for frame in playback.frames():
        candidates += [found for found in stage.process(frame) if isinstance(found, Candidate)]
        if with_breaks:
            broken.see(frame)
    paths = [piece.path for piece in files.pieces]
    return Footage(
        video=video,
        camera=camera,
        candidates=candidates,
        broken_runs=broken.runs,
        files=len(paths),
        watched_s=sum(end_s - start_s for start_s, end_s in playback.watched),
        overhead=labelled.view.overhead,
        fingerprints=[each for path in paths for each in fingerprints(path, _FINGERPRINT_EVERY_S)],
        skipped=[f"{files.piece_at(n.start_s).path}: {n.sentence}" for n in playback.notes],
    )


def load_footage(timelines: list[LabelledTimeline], with_breaks: bool) -> list[Footage]:
    return list(on_all_cores(partial(_watch, with_breaks), timelines, "Watching"))

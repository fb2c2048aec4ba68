"""The paper's tracker benchmark: one pass from the first true box."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from byre.follow import Step, boxes_of, follow
from byre.frame_folders import timed_frames
from byre.trackers.choice import Start
from byre_lab.datasets.otb import ATTRIBUTES
from byre_lab.datasets.sequences import Sequence
from byre_mhi.tracking.finder import Finder
from byre_shared.arrays import Array, box_iou

ERRORS_PX = np.arange(51)
OVERLAPS = np.linspace(0, 1, 21)
PRECISION_PX, SUCCESS_OVERLAP = 20, 0.5
#: A box that overlaps the truth by less than this is on something else.
_ASTRAY = 0.1


@dataclass(frozen=True)
class Run:
    sequence: Sequence
    steps: list[Step]
    #: CPU time in the tracker alone, after its first update, which may load compiled code.
    cpu_s: float

    @property
    def boxes(self) -> Array:
        return boxes_of(self.steps)

    @cached_property
    def misses(self) -> tuple[Array, Array]:
        """The centre's error in pixels, and the overlap, in each frame that has the target."""
        present = np.isfinite(self.sequence.boxes[:, 0])
        found, true = self.boxes[present], self.sequence.boxes[present]
        errors = np.hypot(*(found - true).reshape(-1, 2, 2).mean(1).T)
        pairs = zip(np.nan_to_num(found).tolist(), true.tolist(), strict=True)
        return np.nan_to_num(errors, nan=np.inf), np.array([box_iou(a, b) for a, b in pairs])


def run(sequence: Sequence, start: Start, finder: Finder | None) -> Run:
    steps, cpu_s = [], 0.0
    frames = timed_frames(sequence.files, sequence.fps)
    for number, step in enumerate(follow(frames, sequence.first_box, start, finder)):
        steps.append(step)
        cpu_s += step.cpu_s * (number > 1)
    return Run(sequence, steps, cpu_s)


def curves(runs: list[Run]) -> tuple[Array, Array]:
    """Precision at `ERRORS_PX` and success at `OVERLAPS`, with each sequence counting alike."""
    misses = [one.misses for one in runs]
    precision = [(errors <= ERRORS_PX[:, None]).mean(1) for errors, _ in misses]
    success = [(overlaps > OVERLAPS[:, None]).mean(1) for _, overlaps in misses]
    return np.mean(precision, 0), np.mean(success, 0)


def scores(runs: list[Run]) -> dict[str, Any]:
    precision, success = curves(runs)
    timed = sum(len(one.steps) - 2 for one in runs)
    misses = [one.misses for one in runs]
    lost = [np.isinf(errors).mean() for errors, _ in misses]
    astray = [(np.isfinite(errors) & (overlaps < _ASTRAY)).mean() for errors, overlaps in misses]
    return {
        "sequences": len(runs),
        "precision": round(float(np.interp(PRECISION_PX, ERRORS_PX, precision)), 3),
        "success": round(float(np.interp(SUCCESS_OVERLAP, OVERLAPS, success)), 3),
        "success_auc": round(float(success.mean()), 3),
        "lost": round(float(np.mean(lost)), 3),
        "astray": round(float(np.mean(astray)), 3),
        "fps": round(timed / max(sum(one.cpu_s for one in runs), 1e-9)),
    }


def subsets(runs: list[Run]) -> dict[str, list[Run]]:
    """All the runs, then those of each challenge that occurs."""
    by_challenge = {a: [one for one in runs if a in one.sequence.attributes] for a in ATTRIBUTES}
    return {"all": runs} | {name: some for name, some in by_challenge.items() if some}

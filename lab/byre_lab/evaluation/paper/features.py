"""A clip as the paper's 86 features, as MHI-HoG, and as Byre's features."""

from dataclasses import dataclass

import cv2
import numpy as np

from byre_classify.mounts.features import WEIGHTS, features
from byre_classify.mounts.model import ACTIONS
from byre_classify.mounts.paper_features import paper_features
from byre_mhi.history import update_history
from byre_mhi.patterns import Patterns, series_through
from byre_mhi.stage import MotionStage
from byre_shared.arrays import Array, Size
from byre_shared.config import Camera
from byre_shared.config.analysis import Analysis
from byre_shared.config.scene import Scene
from byre_shared.messages import Candidate, Frame, Gap
from byre_shared.messages.motion import STEPS_BEFORE
from byre_shared.vision.view import view_of

PAPER = Analysis(cell_px=1)
#: A clip that is cut from a video starts this long before its action, and is this long.
BEFORE_S, CLIP_S = 1, 9


@dataclass(frozen=True)
class Clip:
    action: str
    #: The video or the person that it is of.
    group: str
    vectors: dict[str, Array]
    passed_xi: bool


def mhi_hog(history: Array) -> Array:
    """108 numbers: nine directions of gradient in each of 3×4 cells of a pattern's history."""
    patch = cv2.resize(history, (48, 64), interpolation=cv2.INTER_AREA).astype(np.float32)
    strength, angle = cv2.cartToPolar(cv2.Sobel(patch, -1, 1, 0), cv2.Sobel(patch, -1, 0, 1))
    rows, columns = np.indices(patch.shape) // 16
    bins = (rows * 3 + columns) * 9 + (angle * 9 / (2 * np.pi)).astype(int) % 9
    histogram = np.bincount(bins.ravel(), strength.ravel(), 108)
    return np.asarray(histogram / (np.linalg.norm(histogram) + 1e-9))


def _as_published(frames: list[Array]) -> tuple[dict[str, Array], bool]:
    """From the first pattern to pass ξ. Where none does, from the first to get halfway to the
    clip's largest, as if ξ had been set for it."""
    history, histories, run = np.zeros_like(frames[0]), [], list[Patterns]()
    for before, after in zip([frames[0], *frames], frames, strict=False):
        moved = cv2.threshold(cv2.absdiff(before, after), PAPER.delta, 255, cv2.THRESH_BINARY)[1]
        histories.append(history := update_history(history, moved, PAPER.gamma1))
        run.append(Patterns(history, PAPER))
        if len(run) > 1:
            run[-1].follow(run[-2])
    largest = np.array([patterns.areas.max() for patterns in run])
    passed = bool(largest.max() > PAPER.xi)
    start = max(int(np.argmax(largest > (PAPER.xi if passed else largest.max() / 2))), 1)
    window = [*run[start - 1 :], *[None] * PAPER.series_frames][: PAPER.series_frames + 1]
    series = series_through(window, 1, int(run[start].areas.argmax()))
    peak = start + int(largest[start : start + PAPER.series_frames].argmax())
    x, y, width, height = cv2.boundingRect((run[peak].map == run[peak].areas.argmax()).view("u1"))
    hog = mhi_hog(histories[peak][y : y + height, x : x + width])
    return {"paper": paper_features(series), "mhi_hog": hog}, passed


def _byre(frames: list[Array], scene: Scene, size: Size) -> Array:
    """The features of the clip's strongest candidate, and what started it."""
    stage = MotionStage(Camera(id="clip", scene=scene), tracks=False)
    found = [
        out
        for n, luma in enumerate(frames)
        for out in stage.process(Frame(n / PAPER.fps, size, luma))
    ]
    found += stage.process(Gap(len(frames)))
    candidates = [out for out in found if isinstance(out, Candidate)]
    if not candidates:
        return np.zeros(len(WEIGHTS) + len(ACTIONS))

    def strength(candidate: Candidate) -> float:
        """A rise counts before the walk that leads up to it."""
        cue = (0, 3, 4, 5)[ACTIONS.index(candidate.suspected)]
        odds = float(candidate.trace[STEPS_BEFORE : STEPS_BEFORE + 3, cue].max())
        return odds + 10 * (cue == 0 and odds > 0.5)

    best = max(candidates, key=strength)
    started = [best.suspected == action for action in ACTIONS]
    return np.append(features(best, view_of(scene, size).overhead), started)


def clip_of(action: str, group: str, frames: list[Array], scene: Scene, size: Size) -> Clip:
    """`frames` are analysed pictures at the paper's rate, from a source of this `size`."""
    vectors, passed = _as_published(frames)
    return Clip(action, group, vectors | {"byre": _byre(frames, scene, size)}, passed)

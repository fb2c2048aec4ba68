"""The experiment on simulated clips, and on the Weizmann silhouettes."""

from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import loadmat
from sklearn.model_selection import LeaveOneGroupOut, StratifiedKFold, StratifiedShuffleSplit

from byre.workers import on_all_cores
from byre_classify.mounts.model import ACTIONS
from byre_lab.evaluation.paper.features import BEFORE_S, CLIP_S, PAPER, Clip, clip_of
from byre_lab.evaluation.paper.results import overview, results
from byre_lab.sim import Barn, Spec
from byre_shared.arrays import Array
from byre_shared.config.scene import Scene
from byre_shared.errors import InputError
from byre_shared.vision.view import view_of

_CLIPS_PER_ACTION, _TO_TRAIN = 26, 28


def _simulated(job: tuple[str, int]) -> Clip:
    action, number = job
    for seed in islice(count(4_000_000 + 100 * number), 100):
        barn = Barn(Spec(seed, "overhead", 25, cows=4, script=(action,), activity=0.2))
        if deed := next((d for d in barn.herd.deeds if d.action == action), None):
            break
    assert deed
    view = view_of(barn.scene(), barn.size)
    times_s = max(deed.start_s - BEFORE_S, 0) + np.arange(CLIP_S * PAPER.fps) / PAPER.fps
    frames = [view.apply(shot.luma) for shot in barn.shots(times_s)]
    return clip_of(action, str(seed), frames, barn.scene(), barn.size)


def _silhouettes(job: tuple[str, Array]) -> Clip:
    """Every other frame, as a series of 28 then spans most of a sequence."""
    name, masks = job
    person, _, action = name.partition("_")
    frames = [np.ascontiguousarray(mask, np.uint8) * 200 for mask in masks.transpose(2, 0, 1)[::2]]
    size = frames[0].shape[1], frames[0].shape[0]
    enlarged = [view_of(Scene(), size).apply(frame) for frame in frames]
    action = action if action.startswith("wave") else action.rstrip("12")
    return clip_of(action, person, enlarged, Scene(), size)


def _scored(clips: list[Clip], protocols: dict[str, list[Any]]) -> Iterator[dict[str, Any]]:
    yield overview(clips)
    yield from results(clips, protocols)


def on_simulated_clips() -> Iterator[dict[str, Any]]:
    jobs = [(ACTIONS[n % 4], n) for n in range(4 * _CLIPS_PER_ACTION)]
    clips = list(on_all_cores(_simulated, jobs, "Simulating"))
    truth = [clip.action for clip in clips]
    splitters = {
        "28 to train, 10 draws": StratifiedShuffleSplit(10, train_size=_TO_TRAIN, random_state=0),
        "5-fold": StratifiedKFold(5, shuffle=True, random_state=0),
    }
    return _scored(clips, {name: list(its.split(truth, truth)) for name, its in splitters.items()})


def on_weizmann(path: Path) -> Iterator[dict[str, Any]]:
    try:
        masks = loadmat(path, simplify_cells=True)["original_masks"]
    except Exception:  # SciPy raises many kinds for a file that is not its own
        raise InputError(f"{path}: not a MATLAB file with Weizmann's `original_masks`") from None
    clips = list(on_all_cores(_silhouettes, list(masks.items()), "Watching"))
    people = [clip.group for clip in clips]
    splits = LeaveOneGroupOut().split(people, groups=people)
    return _scored(clips, {"leave one person out": list(splits)})

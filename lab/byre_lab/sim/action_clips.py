"""Sixty simulated clips of one action each, in the paper's proportions."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path

import numpy as np

from byre_lab.datasets.sequences import write_sequence
from byre_lab.sim import Barn, Spec
from byre_lab.sim.spec import ViewKind
from byre_shared.arrays import Array
from byre_shared.errors import InputError

PROPORTIONS = {"jumping": 7, "lying_down": 7, "running": 8, "standing": 18, "walking": 20}
_FPS = 25
_LONGEST_S, _AFTER_S = 10.0, 2.0
#: The share of her box that an unhidden cow fills is about 0.45.
_IN_SIGHT = 0.25


def write_clips(folder: Path, seed: int, view: ViewKind = "side") -> None:
    """In OTB's layout."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is in use: name a new or empty folder")
    seeds = count(seed * 10_000)
    for action, number in PROPORTIONS.items():
        for index in range(1, number + 1):
            write_clip(folder / f"{action}-{index:02}", action, seeds, view)


def write_clip(folder: Path, action: str, seeds: Iterator[int], view: ViewKind = "side") -> None:
    barn, start_s, end_s = next(filter(None, (_staged(action, seed, view) for seed in seeds)))
    times_s = np.arange(round(min(end_s + _AFTER_S, _LONGEST_S) * _FPS)) / _FPS
    shown = []

    def shots() -> Iterator[tuple[Array, Array]]:
        for shot in barn.shots(times_s):
            shown.append(shot.shown[0].sum())
            yield shot.luma, shot.boxes[0]

    # Equation 7 needs the rest before and after.
    first, last = (0, len(times_s)) if action == "lying_down" else (start_s * _FPS, end_s * _FPS)
    span = f"{round(first) + 1}-{min(round(last), len(times_s))}"
    boxes = write_sequence(folder, shots(), {"fps": _FPS, "action": action, "action_frames": span})
    (folder / "attrs.txt").write_text(", ".join(_attributes(boxes, np.array(shown), action)) + "\n")


def _staged(action: str, seed: int, view: ViewKind) -> tuple[Barn, float, float] | None:
    """A scene and its action's span, if a person could box the cow at its start and end."""
    barn = Barn(Spec(seed, view, _LONGEST_S, _FPS, cows=3, script=(action,), disturbances=()))
    deed = next((d for d in barn.herd.deeds if d.action == action and d.cows == (0,)), None)
    if deed is None:
        return None
    end_s = min(deed.end_s, _LONGEST_S)
    for shot in barn.shots(np.array([0, end_s])):
        box = shot.boxes[0]
        inside = (box[:2] >= 0).all() and (box[2:] <= barn.size).all()
        if not inside or shot.shown[0].sum() < _IN_SIGHT * np.prod(box[2:] - box[:2]):
            return None
    return barn, deed.start_s, end_s


def _attributes(boxes: Array, shown: Array, action: str) -> list[str]:
    """Those of OTB's challenges that can be read off the truth."""
    areas = boxes[:, 2] * boxes[:, 3]
    holds = {
        "SV": np.abs(np.log2(areas / areas[0])).max() > 1,
        "OCC": (shown / areas).min() < _IN_SIGHT,
        "DEF": action != "standing",
        "FM": np.hypot(*np.diff(boxes[:, :2], axis=0).T).max() > 20,
        "LR": areas.min() < 400,
    }
    return [name for name, held in holds.items() if held]

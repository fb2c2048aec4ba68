"""The sets of simulated barns. Their seeds, and so their barns and cameras, never overlap."""

from collections.abc import Callable

import numpy as np

from byre_lab.sim.spec import Spec, ViewKind


def _view(number: int) -> ViewKind:
    return "overhead" if number % 3 == 2 else "oblique"


def fitting(number: int) -> Spec:
    """What the shipped SVMs are fitted on: rich in mounts, and cheap to render."""
    rng = np.random.default_rng(number)
    return Spec(
        seed=1_000_000 + number,
        view=_view(number),
        fps=float(rng.choice([4, 5, 6], p=[0.8, 0.15, 0.05])),
        activity=rng.uniform(0.6, 1.5),
        mounting=rng.uniform(3, 10),
        plain_mounts=number >= 270,
    )


def held_out(number: int) -> Spec:
    """Busy barns for scoring alone, through cameras of other sizes and rates too."""
    rng = np.random.default_rng([1, number])
    sizes = [(768, 576), (960, 720)] if _view(number) == "overhead" else [(640, 360), (960, 540)]
    return Spec(
        seed=2_000_000 + number,
        view=_view(number),
        duration_s=120,
        fps=float(rng.choice([4, 5, 10], p=[0.7, 0.25, 0.05])),
        size=sizes[int(rng.random() < 0.15)],
        plain_mounts=number >= 180,
    )


#: Each set, and how many barns it has in full.
SUITES: dict[str, tuple[Callable[[int], Spec], int]] = {
    "fitting": (fitting, 450),
    "held-out": (held_out, 210),
}

#: A short scene with one early mount.
DEMO = Spec(seed=11, duration_s=24, cows=5, infrared=False, script=("mounting",))

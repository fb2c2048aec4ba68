"""Time budgets of a simulated barn, through a codec and the live stages, against the truth."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import byre_mhi.stage
from byre_classify.behaviour.watcher import Watcher
from byre_ingest.recording import Recording
from byre_lab.sim import Barn, Spec
from byre_lab.sim.cow import TICK_S
from byre_lab.sim.spec import ViewKind
from byre_shared.config import Camera
from byre_shared.messages import Gap, TimeBudget, Tracks

#: Slower than this, a cow sways or is jostled, and walks no distance.
_WALKING_M_S = 0.2


def ordinary_day(seed: int, view: ViewKind, duration_s: float, cows: int) -> Spec:
    """Lying bouts of twenty minutes, half a busy pen's activity, and few mounts."""
    return Spec(
        seed,
        view,
        duration_s,
        4,
        cows=cows,
        activity=0.5,
        mounting=0.05,
        bout_s=1200,
        disturbances=(),
    )


def check_budgets(spec: Spec, weights: Path | None) -> dict[str, Any]:
    """Each measure as Byre has it, as it truly was for the whole herd, and their ratio.

    It has postures from an oblique camera too, for which users are given no figure.
    """
    barn = Barn(spec)
    camera = Camera(id="pen", scene=barn.scene())
    mhi = byre_mhi.stage.open_stage(camera, motion_only=False, weights=weights)
    watcher = Watcher("barn", camera, any_view=True)
    with TemporaryDirectory() as folder:
        video = barn.record(Path(folder, "barn.mp4")).path
        budgets = [
            out
            for frame in Recording(video).frames(camera)
            for message in mhi.process(frame)
            if isinstance(message, Tracks | Gap)
            for out in watcher.process(message)
            if isinstance(out, TimeBudget)
        ]
    return compare(budgets, barn)


def compare(budgets: list[TimeBudget], barn: Barn) -> dict[str, Any]:
    speeds, lying = barn.herd.speeds, barn.herd.poses["hind"] < 0.5
    seen_s = sum(
        b.lying_cow_s + b.standing_cow_s + b.moving_cow_s + b.unknown_cow_s for b in budgets
    )
    lying_s = sum(b.lying_cow_s for b in budgets)
    known_s = seen_s - sum(b.unknown_cow_s for b in budgets)
    pairs = {
        "cows_in_view": (seen_s / barn.spec.duration_s, len(barn.herd.cows)),
        "lying_cow_s": (lying_s, lying.sum() * TICK_S),
        "lying_percent": (100 * lying_s / max(known_s, 1), 100 * lying.mean()),
        "distance_m": (
            sum(b.distance_m for b in budgets),
            speeds[speeds > _WALKING_M_S].sum() * TICK_S,
        ),
        "lying_bouts": (sum(b.lying_bouts for b in budgets), (lying[1:] & ~lying[:-1]).sum()),
    }
    return {
        name: {
            "measured": round(float(measured), 1),
            "true": round(float(true), 1),
            "ratio": round(float(measured / true), 3) if true else None,
        }
        for name, (measured, true) in pairs.items()
    }

"""A floor under accuracy, on simulated barns that played no part in fitting."""

from pathlib import Path

import pytest

from byre_lab.evaluation.scores import Tally
from byre_lab.footage import Footage
from byre_lab.labels import LabelledVideo
from byre_lab.sim import Barn, Spec
from byre_lab.sim.disturbances import NAMES
from byre_shared.config import Camera
from tests.films import alerts, events_in

#: One mount and one walk below what the shipped model finds, since processors round differently.
FLOORS = {"mounting": 0.53, "walking": 0.82}
MOST_FALSE = 1


def test_accuracy_stays_above_its_floor():
    tally = Tally()
    for n in range(9):
        barn = Barn(
            Spec(6_000_000 + n, ("oblique", "oblique", "overhead")[n % 3], 50, 4, mounting=6)
        )
        shots = list(barn.shots())
        video = LabelledVideo(Path("a"), None, barn.labels([shot.truth for shot in shots]))
        tally.add(Footage(video, Camera(id="c"), [], 50, False, []), events_in(barn, shots))
    summary = tally.summary()
    assert summary["false_mounts"] <= MOST_FALSE
    for action, floor in FLOORS.items():
        assert summary["actions"][action]["recall"]["of"] >= 15
        assert summary["actions"][action]["recall"]["value"] >= floor


@pytest.mark.parametrize("name", NAMES)
def test_a_disturbance_raises_no_mount(name):
    spec = Spec(6_000_100, duration_s=20, fps=4, cows=4, mounting=0, disturbances=(name,))
    assert alerts(events_in(Barn(spec))) == []


@pytest.mark.parametrize("name", ["infrared_switch", "lights_on", "cloud", "shake"])
def test_the_light_or_the_camera_raises_no_event_at_all(name):
    spec = Spec(6_000_101, duration_s=14, fps=4, cows=5, activity=1e-6, disturbances=(name,))
    assert events_in(Barn(spec)) == []

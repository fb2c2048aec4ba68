"""A floor under accuracy, on simulated barns that played no part in fitting."""

from pathlib import Path

import cv2
import numpy as np
import pytest

from byre.pipeline import Job, analyse
from byre_ingest.footage import Footage
from byre_ingest.recording import Recording, decoding_all
from byre_lab.datasets.labels import LabelledVideo
from byre_lab.evaluation.scores import Tally
from byre_lab.evaluation.watching import Watched
from byre_lab.sim import Barn, Spec
from byre_lab.sim.disturbances import NAMES
from byre_shared.config import Camera
from tests.ingest.videos import write_video
from tests.simulated_events import alerts, events_in

#: One mount and one walk below what the shipped model finds, since processors round differently.
FLOORS = {"mounting": 0.53, "walking": 0.87}
MOST_FALSE = 1


def test_accuracy_stays_above_its_floor():
    tally = Tally()
    for n in range(9):
        barn = Barn(
            Spec(6_000_000 + n, ("oblique", "oblique", "overhead")[n % 3], 50, 4, mounting=6)
        )
        shots = list(barn.shots())
        video = LabelledVideo(Path("a"), None, barn.labels([shot.truth for shot in shots]))
        tally.add(Watched(video, events_in(barn, shots), [(0, 50)], Footage.of(video.path)))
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


@pytest.mark.parametrize("seed", [6_000_301, 6_000_302])
def test_a_mount_after_a_quiet_spell_is_the_same_with_that_left_undecoded(tmp_path, seed):
    spec = Spec(seed, duration_s=20, fps=8, cows=3, infrared=False, script=("mounting",))
    shots, rng = [shot.luma for shot in Barn(spec).shots()], np.random.default_rng(seed)
    quiet = int(rng.integers(100, 116))

    def draw(t_s, _size):
        luma = shots[max(round(t_s * 8) - quiet + 12, 12)]
        return cv2.add(luma, rng.integers(0, 4, luma.shape, np.uint8))

    path = write_video(tmp_path / "a.mp4", 30, 8, gop_s=2, size=(640, 360), draw=draw)
    camera = Camera(id="c")
    assert sum(getattr(frame, "quiet", False) for frame in Recording(path).frames(camera)) >= 3
    skipping, whole = (
        alerts(analyse(Job(path, "b", one, True)).events) for one in (camera, decoding_all(camera))
    )
    assert len(whole) == 1
    assert [e.start_s for e in skipping] == pytest.approx([e.start_s for e in whole], abs=0.5)

"""From a simulated camera's packets to where the cow underneath is, and her coat."""

import numpy as np

from byre_ingest.clips import Saved, clip_of
from byre_ingest.footage import Footage
from byre_lab.sim.barn import Barn
from byre_lab.sim.body import BARREL
from byre_lab.sim.spec import Spec
from byre_shared.config import Camera


def filmed_mounts(folder):
    for seed in range(4):
        barn = Barn(Spec(seed, "side", 20, fps=2, cows=3, script=("mounting",)))
        for deed in barn.herd.deeds:
            if deed.action == "mounting":
                video = barn.record(folder / f"{seed}.mp4")
                (label,) = (each for each in video.labels if each.action == "mounting")
                box = tuple(np.divide(label.box_xyxy, barn.size * 2))
                chunks = list(Footage.of(video.path).chunks(Camera(id="a")))
                yield barn, deed, Saved(deed.start_s, deed.end_s, chunks, box=box)


def test_the_mark_is_on_the_cow_underneath_and_not_on_the_rider(tmp_path):
    marked = 0
    for barn, deed, saved in filmed_mounts(tmp_path):
        _, her = clip_of(saved)
        if her.box:
            (shot,) = barn.shots(np.array([(deed.start_s + deed.end_s) / 2]))
            barrels = barn.camera.project(shot.parts_m[list(deed.cows), BARREL]) / barn.size
            middle = np.reshape(her.box, (2, 2)).mean(0)
            to_rider, to_her = np.hypot(*((barrels - middle) * barn.size).T)
            assert to_her < to_rider / 2
            assert her.coat.oriented
            marked += 1
    assert marked

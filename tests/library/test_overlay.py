"""What `--render` draws."""

import numpy as np

from byre.overlay import PICTURE_WIDTH, draw
from byre_shared.config.scene import Scene
from byre_shared.vision.view import view_of
from tests.notify.sample_site import mount


def test_moving_cows_are_left_as_they_were_filmed():
    view = view_of(Scene(), (640, 360))
    luma = np.full(view.size[::-1], 90, np.uint8)
    all_moving = np.full_like(luma, 12)
    crowd = [
        mount(0, action="standing", box_xyxy=(n * 30, 220, n * 30 + 90, 300)) for n in range(18)
    ]
    drawn = draw(luma, all_moving, 12, [mount(0, box_xyxy=(100, 50, 300, 200)), *crowd], view)
    picture, panel = drawn[:, :PICTURE_WIDTH], drawn[:, PICTURE_WIDTH:]
    covered = (picture != 90).any(axis=2)
    assert not covered[80:295, 155:445].any(), "nothing is drawn inside the mount's box"
    assert covered[75, 155:445].all(), "the mount has its frame"
    assert covered.mean() < 0.03
    assert np.ptp(panel[90, 160]) > 100, "the motion history is shown beside the picture, in colour"

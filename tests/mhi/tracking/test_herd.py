from itertools import product

import cv2
import numpy as np
import pytest

from byre_lab.sim import Barn, Spec
from byre_mhi.tracking.finder import Found, Look
from byre_mhi.tracking.herd import Herd
from byre_shared.config import Camera
from byre_shared.config.scene import Scene
from byre_shared.messages import Frame, Gap
from tests.mhi.synthetic_cows import CAMERA, SIZE, picture, watched


def tracks_of(pictures, backbone=None, camera=CAMERA):
    herd, before, messages = Herd(camera, backbone), None, []
    for number, luma in enumerate(pictures):
        frame = Frame(number / 4, SIZE, luma)
        moved = cv2.absdiff(luma, luma if before is None else before) > 20
        messages += herd.update(frame, moved.astype(np.uint8) * 255)
        before = luma
    return [*messages, herd.report(frame), Gap(frame.t_s)]


def crossing(frames=40):
    return [picture((60 + 10 * min(n, 30), 150)) for n in range(frames)]


def test_with_no_network_a_track_starts_from_motion_and_ends_at_rest():
    messages = tracks_of(crossing(170))
    events, budgets = watched(messages)
    assert [event.action for event in events] == ["walking", "standing"]
    assert sum(b.distance_m for b in budgets) == pytest.approx(300 / 96 * 2.4, rel=0.25)
    assert messages[-2].tracks == ()


def test_masked_motion_starts_nothing():
    camera = Camera(id="cam", scene=Scene(masks=(((0, 0.3), (1, 0.3), (1, 0.7), (0, 0.7)),)))
    assert watched(tracks_of(crossing(), camera=camera))[0] == []


def actions_in(barn, backbone):
    """All but standing."""
    events, _ = watched(tracks_of([shot.luma for shot in barn.shots()], backbone))
    assert events, "no cow was followed"
    return [event for event in events if event.action != "standing"]


@pytest.mark.accuracy
def test_light_and_weather_seldom_make_an_action(backbone):
    disturbances = ["infrared_switch", "lights_on", "cloud", "shake", "rain"]
    specs = [
        Spec(seed, "side", 12, 4, cows=2, script=("standing",), disturbances=(disturbance,))
        for seed, disturbance in product(range(4), disturbances)
    ]
    fooled = [(spec.seed, *spec.disturbances) for spec in specs if actions_in(Barn(spec), backbone)]
    assert len(fooled) <= 1, fooled


@pytest.mark.accuracy
@pytest.mark.parametrize(
    ("act", "least"),
    [("walking", 3), ("running", 2), ("jumping", 4), ("lying_down", 4), ("getting_up", 1)],
)
def test_a_simulated_act_is_told_with_no_box_given(backbone, act, least):
    """Of four barns, those that give this one event. Getting up is mostly taken for walking.

    Running is told in two or in three, as processors round the 8-bit network differently.
    """

    def is_told(seed):
        barn = Barn(Spec(seed, "side", 14, 4, cows=1, script=(act,), disturbances=()))
        deed = next(deed for deed in barn.herd.deeds if deed.action == act)
        return [
            (event.action, event.start_s < deed.end_s and deed.start_s < event.end_s)
            for event in actions_in(barn, backbone)
        ] == [(act, True)]

    assert sum(map(is_told, range(4))) >= least


class Counting:
    """A network that sees nothing, and counts what it is asked."""

    patches = 0

    def tokens(self, grey):
        rows, columns = grey.shape[1] // 14, grey.shape[2] // 14
        self.patches += rows * columns
        return None, np.zeros((1, rows, columns, 384), np.float32)


def test_the_network_keeps_to_its_budget_and_rests_with_the_cows():
    busy, quiet = Counting(), Counting()
    there_and_back = crossing(30) + crossing(40)[::-1] + crossing(1) * 10
    tracks_of(there_and_back * 15, busy)
    tracks_of(crossing(1) * 1200, quiet)
    first_scan, seconds_with_savings = 576 + 2400, 300 + 2 * 30
    assert busy.patches <= first_scan + CAMERA.tracking.patches_per_s * seconds_with_savings
    assert quiet.patches < busy.patches / 2


def test_a_cow_at_rest_keeps_her_time_while_another_walks_over_her():
    class Once:
        """Finds the resting cow in the first picture, and nothing after."""

        cows = (Found(np.array([308.0, 178]), (260, 150, 356, 206), 96, 0.8, True),)

        def scan(self, *_):
            cows, self.cows = self.cows, ()
            return Look((0, 0, *SIZE), list(cows), 0)

        def close_up(self, *_):
            return Look((0, 0, 1, 1), [], 0)

    herd, before, messages = Herd(CAMERA, None), None, []
    herd._finder = Once()
    for n in range(480):
        luma = picture((260, 150), (min(5 * (n - 180), 700), 150))
        moved = cv2.absdiff(luma, luma if before is None else before) > 20
        frame, before = Frame(n / 4, SIZE, luma), luma
        messages += herd.update(frame, moved.astype(np.uint8) * 255)
    _, budgets = watched([*messages, herd.report(frame)], any_view=True)
    assert sum(budget.lying_cow_s for budget in budgets) == pytest.approx(120, abs=12)

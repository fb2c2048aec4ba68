import cv2
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from byre.follow import Narrator, follow
from byre.trackers.camera_motion import CameraMotion
from byre.trackers.choice import NAMES, tracker_named
from byre_lab.datasets.sequences import read_sequences
from byre_lab.evaluation import trackers
from byre_lab.sim.occlusions import occluded_copies
from byre_mhi.tracking.shift import Keyframe
from byre_shared.arrays import box_iou
from byre_shared.errors import InputError
from tests.mhi.synthetic_cows import CAMERA, SIZE, picture, texture

BOX = (100, 100, 196, 156)


def last_box(name, pictures):
    tracker = tracker_named(name)(pictures[0], BOX)
    return [tracker.update(luma, 0.04) for luma in pictures[1:]][-1]


@pytest.mark.parametrize("name", NAMES)
def test_follows_a_moving_target(name):
    found = last_box(name, [picture((100 + 5 * n, 100 + 2 * n)) for n in range(21)])
    least = {"siamese": 0.9, "crest": 0.65, "ct": 0.8, "rpt": 0.9}.get(name, 0.97)
    assert box_iou(found, (200, 140, 296, 196)) > least


def test_bacf_follows_width_and_height_apart():
    shapes = [picture((100 + n, 100), size=(96 - 2 * n, 56)) for n in range(16)]
    x1, y1, x2, y2 = last_box("bacf", shapes + shapes[-1:] * 10)
    assert (x2 - x1, y2 - y1) == pytest.approx((66, 56), rel=0.12)


def test_the_default_is_not_held_by_rails():
    pictures = [picture((100, 100 + n // 3), rails=True) for n in range(75)]
    assert box_iou(last_box("steady", pictures), (100, 124, 196, 180)) > 0.76


@pytest.mark.parametrize("name", ["steady", "bacf", "kcf"])
def test_a_hidden_target_is_lost_and_found_again(name):
    tracker = tracker_named(name)(picture((100, 100)), BOX)
    assert tracker.update(picture((100, 100)), 0.04)
    assert [tracker.update(picture(), 0.04) for _ in range(30)] == [None] * 30
    assert box_iou(tracker.update(picture((100, 100)), 0.04), BOX) > 0.9


def behind_a_wall(n):
    luma = picture((20 + 6 * n, 100))
    luma[:, 230:400] = texture(9, 170, SIZE[1], 120, 200)
    return luma


def test_the_default_is_lost_behind_a_wall_and_finds_her_beyond_it():
    tracker = tracker_named("steady")(behind_a_wall(0), (20, 100, 116, 156))
    boxes = [None, *(tracker.update(behind_a_wall(n), 0.08) for n in range(1, 76))]
    assert all(boxes[1:19])
    assert not any(boxes[36:47])
    assert box_iou(boxes[75], (470, 100, 566, 156)) > 0.8


def test_the_default_is_not_carried_off_by_a_look_alike():
    pictures = [picture((100, 100), (300 - 8 * n, 104)) for n in range(38)]
    tracker = tracker_named("steady")(pictures[0], BOX)
    assert box_iou([tracker.update(luma, 0.08) for luma in pictures[1:]][-1], BOX) > 0.8


def filmed(luma, zoom, pan):
    return cv2.warpAffine(luma, np.array([[zoom, 0, pan], [0, zoom, 0]]), SIZE, borderMode=2)


def test_the_default_finds_her_after_the_camera_moved_while_she_was_hidden():
    scene, empty = picture((100, 100)), picture()
    scene[180:] = empty[180:] = texture(5, 640, 180, 0, 255)
    tracker = tracker_named("steady")(scene, BOX)
    assert not any(tracker.update(filmed(empty, 1.02**n, 6 * n), 0.04) for n in range(21))
    found = [tracker.update(filmed(scene, 1.02**20, 120), 0.04) for _ in range(8)][-1]
    assert box_iou(found, tuple(np.multiply(BOX, 1.02**20) + np.array([120, 0, 120, 0]))) > 0.85


def test_a_passing_herd_is_not_taken_for_the_camera():
    scene = texture(5, *SIZE, 0, 255)
    after = scene.copy()
    after[:, :340] = scene[:, 6:346]
    assert CameraMotion(scene).update(after, BOX) is None


def test_a_cow_that_leaves_is_lost_and_does_nothing_more():
    frames = [(n / 25, picture((100 - 2 * n, 100))) for n in range(250)]
    narrator = Narrator(CAMERA, SIZE)
    steps = list(follow(frames, BOX, tracker_named("steady"), None))
    events = [*(event for step in steps for event in narrator.add(step)), *narrator.close()]
    assert all(step.box is None for step in steps[100:])
    assert [event.action for event in events] == ["walking"]


@pytest.mark.parametrize(
    ("box", "cause"),
    [
        ((10, 10, 10, 50), "no area"),
        ((50, 50, 10, 10), "no area"),
        ((0, 0, np.nan, 9), "no area"),
        ((700, 10, 800, 60), "outside the picture"),
        ((-900, -900, 2000, 2000), "outside the picture"),
    ],
)
def test_a_bad_box_is_refused(box, cause):
    with pytest.raises(InputError, match=cause):
        tracker_named("steady")(picture(), box)


@pytest.mark.parametrize("box", [(0, 0, 4, 4), (0, 0, 640, 360), (0, 9, 640, 13), (9, 0, 13, 360)])
@pytest.mark.parametrize("name", ["steady", "csk", "ct", "dft", "rpt", "crest"])
def test_odd_boxes_give_a_box_or_lost(name, box):
    tracker = tracker_named(name)(picture((100, 100)), box)
    for luma in (picture((110, 100)), np.zeros(SIZE[::-1], np.uint8), picture()):
        found = tracker.update(luma, 0.25)
        assert found is None or np.isfinite(found).all()


@given(st.integers(-35, 35), st.integers(-25, 25))
def test_a_shift_is_measured(x, y):
    assume(np.hypot(x, y) > 9)
    key = Keyframe(picture((100, 100)), np.array([148, 128]), np.array([96, 56]), 96)
    after = picture((100 + x, 100 + y))
    assert key.shift(after, np.zeros(2), key.change(after)).by == pytest.approx((x, y), abs=3)


def test_a_head_that_moves_is_not_a_shift():
    before = picture((100, 100))
    after = before.copy()
    after[100:170, 170:196] = picture((100, 112))[100:170, 170:196]
    key = Keyframe(before, np.array([148, 128]), np.array([96, 56]), 96)
    assert key.change(after) > 0.03
    assert key.shift(after, np.zeros(2), key.change(after)) is None


@pytest.mark.parametrize(("name", "least_auc"), [("cow", 0.79), ("crossing", 0.79)])
def test_the_default_succeeds_on_real_sequences(reference, name, least_auc):
    (sequence,) = read_sequences(reference / "footage/tracking" / name)
    scores = trackers.scores([trackers.run(sequence, tracker_named("steady"), None)])
    assert scores["success"] >= 0.98
    assert scores["success_auc"] >= least_auc


@pytest.mark.accuracy
def test_the_default_outlasts_occlusions_of_real_sequences(reference, tmp_path):
    copies = occluded_copies(read_sequences(reference / "footage/tracking"), tmp_path, seed=1)
    scores = trackers.scores([trackers.run(c, tracker_named("steady"), None) for c in copies])
    assert scores["success"] >= 0.65

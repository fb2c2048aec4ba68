from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from byre_classify.behaviour.published import States, recognise, v_total
from byre_shared import problems
from byre_shared.config import Camera
from byre_shared.config.scene import Pen, Scene
from byre_shared.config.tracking import PublishedRules
from byre_shared.messages import Gap, Tracks, decode, encode
from tests.mhi.synthetic_cows import SIZE, messages_of, sightings, watched

PAPER = PublishedRules()
OVERHEAD = Camera(id="cam", scene=Scene(view="overhead"))
FRAMES = np.arange(51)


def boxes(cx, cy):
    """160×90, a sixteenth of the picture, so that equation 3's weight is 4."""
    cx, cy = np.broadcast_arrays(cx + 0.0 * FRAMES, cy)
    return np.column_stack([cx - 80, cy - 45, cx + 80, cy + 45])


def test_depth_and_rate_are_the_papers():
    states = States.of(boxes(100 + 3 * FRAMES, 100 + 4 * FRAMES), SIZE, PAPER)
    assert states.d == pytest.approx(1200)
    assert v_total(states) == pytest.approx(20)


@pytest.mark.parametrize(
    ("cx", "cy", "action"),
    [
        (100 + 0.4 * FRAMES, 100, "standing"),
        (100 + 5 * FRAMES, 100, "walking"),
        (100 + 9 * FRAMES, 100 + 15 * np.sin(FRAMES), "running"),
        (100, np.interp(FRAMES, [15, 25, 35], [200, 100, 200]), "jumping"),
        (100, np.interp(FRAMES, [15, 35], [100, 150]), "lying_down"),
        (100 + FRAMES, 100, "unknown"),  # a slow walk
        (100 + 9 * FRAMES, 100, "unknown"),  # a level run
        (100, np.interp(FRAMES, [15, 35], [150, 100]), "unknown"),  # getting up
        (100, np.where(FRAMES == 20, np.nan, 100), "unknown"),  # lost
    ],
)
def test_published_rules(cx, cy, action):
    assert recognise(boxes(cx, cy), SIZE, PAPER) == action


#: Each stands for 4 s, acts, and rests for 6 s.
ACTS = {
    "walking": [(0, 0, 1, 0.6), (4, 0, 1, 0.6), (14, 1.5, 1, 0.6), (20, 1.5, 1, 0.6)],
    "running": [(0, 0, 1, 0.6), (4, 0, 1, 0.6), (6, 2.6, 1, 0.6), (12, 2.6, 1, 0.6)],
    "jumping": [
        (0, 0, 1, 0.6),
        (4, 0, 1, 0.6),
        (4.5, 0.1, 0.72, 0.6),
        (5, 0.2, 1, 0.6),
        (11, 0.2, 1, 0.6),
    ],
}
DOWN = [(0, 1, 1, 0.6), (4, 1, 1, 0.6), (8, 1, 1.22, 0.38)]


def actions(track, **more):
    return [event.action for event in watched(messages_of(track), **more)[0]]


@pytest.mark.parametrize("action", ACTS)
@given(fps=st.sampled_from([4, 6, 10, 25, 30]), scale=st.floats(0.3, 1.7))
def test_an_action_is_the_same_at_any_size_and_frame_rate(action, fps, scale):
    assert actions(sightings(ACTS[action], fps, scale)) == ["standing", action, "standing"]


def test_a_cow_at_rest_is_not_called_standing_until_she_gets_up():
    keys = [*DOWN, (200, 1, 1.22, 0.38), (204, 1, 1, 0.6), (215, 1, 1, 0.6)]
    track = sightings(keys, looks=[(0, 0.1), (10, 0.8), (206, 0.1)])
    events, budgets = watched(messages_of(track), any_view=True)
    assert [e.action for e in events] == ["standing", "lying_down", "getting_up", "standing"]
    assert (events[1].start_s, events[1].end_s) == pytest.approx((4, 8), abs=1)
    assert sum(b.lying_cow_s for b in budgets) == pytest.approx(192, abs=3)
    assert sum(b.lying_bouts for b in budgets) == 1


def test_a_step_towards_the_camera_is_not_lying_down():
    keys = [(0, 1, 1, 0.9), (4, 1, 1, 0.9), (7, 1, 1.25, 0.93), (15, 1, 1.25, 0.93)]
    assert set(actions(sightings(keys, looks=[(0, 0.1), (9, 0.1)]))) == {"standing"}


def test_from_overhead_no_jump_or_lying_down_is_read_into_the_path():
    lying_down = sightings([*DOWN, (15, 1, 1.22, 0.38)], looks=[(0, 0.1), (10, 0.8)])
    for track in (sightings(ACTS["jumping"]), lying_down):
        assert not {"jumping", "lying_down"} & set(actions(track, camera=OVERHEAD))


@pytest.mark.parametrize(
    ("looks", "state"), [((), "unknown"), ([(0, 0.9)], "lying"), ([(0, 0.0)], "standing")]
)
def test_a_still_cow_is_what_the_finder_says_or_unknown(looks, state):
    track = sightings([(0, 1, 1, 0.6), (50, 1, 1, 0.6)], looks=looks)
    events, (budget,) = watched(messages_of(track), any_view=True)
    assert getattr(budget, f"{state}_cow_s") == pytest.approx(50)
    assert [event.action for event in events] == ["standing"] * (state == "standing")


@pytest.mark.parametrize(
    ("camera", "looks", "is_booked"),
    [(OVERHEAD, [(0, 0.1)], True), (OVERHEAD, [], False), (Camera(id="cam"), [(0, 0.1)], False)],
)
def test_postures_are_booked_only_from_overhead_and_with_the_finder(camera, looks, is_booked):
    _, (budget,) = watched(messages_of(sightings(ACTS["walking"], looks=looks)), camera)
    assert (budget.unknown_cow_s < budget.watched_s - 1) is is_booked
    assert budget.distance_m == pytest.approx(1.5 * 2.4, rel=0.05)


def test_a_walk_is_measured_in_metres_and_put_in_its_pen():
    left = Pen(id="left", polygon=((0, 0), (0.6, 0), (0.6, 1), (0, 1)))
    right = Pen(id="right", polygon=((0.6, 0), (1, 0), (1, 1), (0.6, 1)))
    camera = Camera(id="cam", scene=Scene(pens=(left, right)))
    events, budgets = watched(messages_of(sightings(ACTS["walking"])), camera)
    assert {event.pen for event in events} == {"left"}
    assert {b.pen: b.distance_m for b in budgets} == pytest.approx(
        {"left": 1.5 * 2.4, "right": 0}, rel=0.05
    )
    assert {b.watched_s for b in budgets} == {20}


@given(
    st.lists(
        st.tuples(st.floats(0.5, 40), st.floats(0, 4), st.floats(0.5, 2), st.floats(0.3, 0.9)),
        min_size=2,
        max_size=8,
    )
)
def test_each_second_of_any_track_is_counted_once(legs):
    times_s = np.cumsum([leg[0] for leg in legs]) - legs[0][0]
    track = sightings([(t_s, *leg[1:]) for t_s, leg in zip(times_s, legs, strict=True)])
    events, budgets = watched([decode(encode(message)) for message in messages_of(track)])
    assert [b.start_s for b in budgets] == list(range(0, 60 * len(budgets), 60))
    for b in budgets:
        counted_s = b.lying_cow_s + b.standing_cow_s + b.moving_cow_s + b.unknown_cow_s
        assert counted_s == pytest.approx(b.watched_s, abs=0.13)
    assert all(a.end_s <= b.start_s + 0.13 for a, b in pairwise(events))
    assert events == watched(messages_of(track))[0]


def test_nothing_is_carried_over_a_gap():
    here, there = ([(0, x, 1, 0.6), (5, x, 1, 0.6)] for x in (0, 4))
    assert watched([Gap(0), *messages_of(sightings(here)), *messages_of(sightings(there))])[0] == []


def test_each_side_of_a_gap_is_a_budget_with_its_own_start():
    reports = [Tracks(t_s, SIZE, ()) for t_s in (0, 20, 30, 50)]
    _, budgets = watched([*reports[:2], Gap(20), *reports[2:], Gap(50)])
    assert [(b.start_s, b.watched_s) for b in budgets] == [(0, 20), (30, 20)]


def test_a_failure_of_the_rules_costs_only_its_own_time():
    unreadable = Tracks(10, SIZE, (None,))
    _, budgets = watched(
        [Tracks(0, SIZE, ()), unreadable, *(Tracks(t, SIZE, ()) for t in (20, 30)), Gap(30)]
    )
    assert [(b.start_s, b.watched_s) for b in budgets] == [(20, 10)]
    assert "AttributeError" in problems.standing()[0].text

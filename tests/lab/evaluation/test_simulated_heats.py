"""Simulated days, against what can be worked out by hand."""

from pathlib import Path

import pytest

from byre_ingest.footage import Footage
from byre_lab.datasets.labels import Label, LabelledVideo
from byre_lab.evaluation.heats import simulate_heats
from byre_lab.evaluation.mount_outcomes import FalseEvent, Outcomes, outcomes_of
from byre_lab.evaluation.watching import Watched
from tests.notify.sample_site import mount

ALERT = mount(0, confidence=0.99)
DOUBT = mount(0, confidence=0.8, near_miss=True, box_xyxy=(0, 0, 80, 60))


def watched(events, *mounts_s, camera="north"):
    labels = tuple(Label("mounting", start_s, start_s + 5) for start_s in mounts_s)
    video = LabelledVideo(Path("a.mp4"), camera, labels)
    return Watched(video, events, [(0, 1800)], Footage.of(video.path))


def test_each_labelled_mount_has_one_outcome_and_false_events_know_if_they_recur():
    seen, doubted, elsewhere = mount(10), mount(100, near_miss=True), (400, 0, 500, 90)
    labelled = [watched([seen, doubted, mount(200), mount(50, action="walking")], 10, 11, 100, 300)]
    outcomes = outcomes_of(labelled, [])
    assert outcomes.mounts == [seen, None, doubted, None]
    assert ([each.event.start_s for each in outcomes.false], outcomes.hours) == ([200], 0.5)

    incident = [mount(t_s, box_xyxy=elsewhere) for t_s in (20, 30)]
    days = [watched([mount(0), *incident]), watched([mount(0)], camera="b"), watched([mount(0)])]
    outcomes = outcomes_of(labelled, [*days, watched([], camera="c")])
    assert [each.recurs_in for each in outcomes.false] == [None, "north", None, None, "north"]
    assert outcomes.hours == 2


def test_heats_are_told_as_often_as_chance_says():
    result = simulate_heats(Outcomes([ALERT, None], [], 1), 2000, 1, seed=0)
    untold = 0.5 * (1 - 0.5 / 8) ** 9
    assert result["told_within_an_hour"] == pytest.approx(1 - untold, abs=0.035)
    assert result["missed"] < 0.01
    assert result["false_heats_a_pen_week"] == result["false_worth_a_look_a_pen_week"] == 0
    assert result == simulate_heats(Outcomes([ALERT, None], [], 1), 2000, 1, seed=0)


def test_a_heat_of_near_misses_is_worth_a_look():
    result = simulate_heats(Outcomes([DOUBT], [], 1), 50, 1, seed=0)
    assert (result["told_within_an_hour"], result["only_worth_a_look"] > 0.9) == (0, True)


def test_false_alerts_open_heats_whose_digests_delay_real_ones():
    rare = simulate_heats(Outcomes([ALERT], [FalseEvent(ALERT, None)], 168), 1, 400, seed=0)
    assert rare["false_heats_a_pen_week"] == pytest.approx(0.95, abs=0.15)
    hourly = simulate_heats(Outcomes([ALERT], [FalseEvent(ALERT, None)], 1), 100, 2, seed=0)
    assert 0.3 < hourly["told_within_an_hour"] < 0.8


def test_false_near_misses_raise_hints_unless_they_keep_to_their_spot():
    def hints(recurs_in):
        outcomes = Outcomes([ALERT], [FalseEvent(DOUBT, recurs_in)], 4)
        return simulate_heats(outcomes, 1, 20, seed=0)["false_worth_a_look_a_pen_week"]

    assert hints(None) > hints("north") == 0

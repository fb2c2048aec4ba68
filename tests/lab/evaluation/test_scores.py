from pathlib import Path

import pytest

from byre_ingest.footage import Footage
from byre_lab.datasets.labels import Label, LabelledVideo
from byre_lab.evaluation.scores import Tally, share
from byre_lab.evaluation.watching import Watched
from tests.classify.test_merge import HERE, THERE, event


def scored(labels, events, hours=1):
    tally, video = Tally(), LabelledVideo(Path("a.mp4"), None, tuple(labels))
    tally.add(Watched(video, events, [(0, hours * 3600)], Footage.of(video.path)))
    return tally.summary()


def test_mounts_match_one_to_one_in_time_and_place():
    labels = [Label("mounting", t, t + 5, HERE) for t in (10, 30, 50, 70)]
    summary = scored(
        [*labels, Label("chin_resting", 90, 95, HERE)],
        [
            event("mounting", 10, 15),
            event("mounting", 12, 15),  # the same one again
            event("mounting", 30, 35, THERE),
            event("mounting", 50, 55, near_miss=True),
            event("mounting", 90, 95),
        ],
    )
    mounting = summary["actions"]["mounting"]
    assert (mounting["recall"]["count"], mounting["recall"]["of"]) == (1, 4)
    assert (summary["false_mounts"], summary["mounts_as_near_misses"]) == (3, 1)
    assert summary["false_per_camera_day"]["value"] == 72
    assert summary["confusion"]["chin_resting"] == {"mounting": 1}


def test_an_action_with_no_event_is_a_miss():
    labels = [Label("walking", 0, 5, HERE), Label("tail_wagging", 20, 25, HERE)]
    assert scored(labels, [event("walking", 1, 4)])["mean_recall"] == 0.5


def test_intervals_are_exact():
    assert share(9, 10)["interval"] == pytest.approx([0.555, 0.997], abs=0.001)
    # With none seen, the rate is below 3.69 over the time watched.
    assert scored([], [], hours=24)["false_per_camera_day"]["interval"] == [0, 3.69]

from byre_lab.datasets.label_source import LabelSource
from byre_lab.datasets.timelines import load_timelines
from byre_lab.evaluation.evaluating import evaluate
from byre_lab.evaluation.watching import Detector
from byre_lab.sim import Spec
from byre_lab.sim.recording import record_barns


def test_the_two_housings_are_scored_together_and_apart(tmp_path):
    for housing in ("open-pen", "free-stall"):
        record_barns([Spec(1, duration_s=3, fps=4, size=(320, 180), housing=housing)], tmp_path)
    found = evaluate(load_timelines(LabelSource(tmp_path)), Detector(motion_only=True)).tallies
    assert {name: tally.videos for name, tally in found.items()} == {
        "oblique, motion only": 2,
        "oblique, motion only, barn simulated": 1,
        "oblique, motion only, barn simulated-free-stall": 1,
    }

from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from byre import parts
from byre.pipeline import Outcome
from byre.timelines import CameraTimeline
from byre_ingest.footage import Footage, Piece
from byre_shared.config import Camera
from tests.shared.runner.samples import mount


def timeline_of(*spans):
    footage = Footage(tuple(Piece(Path(f"{a}.mp4"), a, b) for a, b in spans))
    return CameraTimeline("b", Camera(id="c"), footage, False, ZoneInfo("UTC"), "", "")


def joined(first, second):
    timeline = timeline_of((0, 1200))
    done = zip(parts.split(timeline, True), [Outcome(first), Outcome(second)], strict=True)
    return [(e.start_s, e.end_s) for found in parts.join(timeline, done) for e in found.events]


@pytest.mark.parametrize(
    ("early_s", "late_s"), [(599.8, 600.2), (600.2, 599.8), (596.9, 597.1), (602.9, 603.1)]
)
def test_a_mount_on_the_seam_is_told_once(early_s, late_s):
    first, second = ([mount(start_s=t_s, end_s=t_s + 4)] for t_s in (early_s, late_s))
    assert len(joined(first, second)) == 1


def test_events_stay_in_order_across_a_seam():
    first, second = [mount(start_s=602.0, end_s=603.0)], [mount(start_s=598.0, end_s=600.0)]
    assert joined(first, second) == [(598, 600), (602, 603)]


def test_a_long_stand_is_covered_once():
    first = [mount(action="standing", start_s=10.0, end_s=620.0)]
    second = [mount(action="standing", start_s=580.0, end_s=800.0)]
    assert joined(first, second) == [(10, 600), (600, 800)]


def test_only_stretches_with_video_become_parts_and_each_holds_only_its_files():
    split = parts.split(timeline_of((500, 590), (590, 700), (86_400, 86_460)), True)
    assert [(part.start_s, part.video_s, len(part.footage.pieces)) for part in split] == [
        (0, 120, 2),
        (600, 120, 2),
        (86_400, 60, 1),
    ]

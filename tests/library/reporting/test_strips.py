"""A pen's timeline, day by day."""

from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from byre.reporting.strips import strips_of
from byre.reporting.survey import Pen
from byre.timelines import CameraTimeline
from byre_ingest.footage import Footage, Piece
from byre_shared.config import Camera
from tests.notify.sample_site import DAY, HOUR, at

START = at("2026-10-24T00:00+01:00")


def pen(*spans):
    footage = Footage(tuple(Piece(Path("a.mp4"), *span) for span in sorted(spans)))
    timeline = CameraTimeline("b", Camera(id="c"), footage, True, ZoneInfo("Europe/Dublin"), "", "")
    return Pen("b", "c", [timeline], list(spans))


def test_days_follow_the_barns_clock_and_long_breaks_are_told_in_words():
    later_s = at("2026-11-20T00:00Z")
    days = strips_of(pen((START, START + 30 * HOUR), (later_s, later_s + DAY)))
    assert [(s.day.day, (s.end_s - s.start_s) / HOUR, s.days_skipped) for s in days] == [
        *((24, 24, 0), (25, 25, 0), (20, 24, 25))
    ]
    assert [list(each.coverage()) for each in days[:2]] == [
        [("watched", (0, 100))],
        [("watched", (0, 23.96)), ("partly", (23.96, 0.35))],
    ]


@given(st.lists(st.integers(0, 9 * DAY // 60), min_size=2, max_size=20, unique=True))
def test_every_watched_second_is_in_one_strip(minutes):
    edges_s = [START + 60 * minute for minute in sorted(minutes)]
    spans = list(zip(edges_s[::2], edges_s[1::2], strict=False))
    one_camera = pen(*spans)
    one_camera.watched += spans  # and a second that saw the same
    watched_s = sum(strip.watched_s for strip in strips_of(one_camera))
    assert watched_s == pytest.approx(sum(end_s - start_s for start_s, end_s in spans))

"""Where files land on their camera's timeline."""

import os
import shutil
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from byre.timelines.files import File
from byre.timelines.finding import find_timelines
from byre.timelines.joining import joined
from byre_ingest.recording import Survey
from byre_shared.errors import InputError
from tests.ingest.videos import write_video
from tests.recorders import free_name, record

DUBLIN = ZoneInfo("Europe/Dublin")
NOON = datetime(2027, 1, 5, 12, tzinfo=UTC)
#: In Dublin, 01:00 becomes 02:00 in spring, and 02:00 becomes 01:00 in autumn.
SPRING, AUTUMN = datetime(2027, 3, 28, 1, tzinfo=UTC), datetime(2026, 10, 25, 1, tzinfo=UTC)


def write(loop, folder, spans, zero=NOON, name="north_{:%Y%m%d%H%M%S}.mp4", zone=DUBLIN):
    times = [(zero + timedelta(seconds=from_s)).astimezone(zone) for from_s, _ in spans]
    return [
        record(loop, free_name(folder / name.format(time)), *span)
        for time, span in zip(times, spans, strict=True)
    ]


def spans_in(sources, zero=NOON, **options):
    """For each timeline."""
    timelines, problems = find_timelines(sources, **{"timezone": "Europe/Dublin"} | options)
    assert problems == []
    return [spans_of(timeline, zero) for timeline in timelines]


def spans_of(timeline, zero=NOON):
    zero_s = zero.timestamp() if timeline.dated else 0
    return [(p.start_s - zero_s, p.end_s - zero_s) for p in timeline.footage.pieces]


def test_files_that_follow_each_other_meet_exactly_and_a_gap_stays(loop, tmp_path):
    spans = [(0, 7.75), (7.75, 15.5), (15.5, 23.25), (40, 45)]
    write(loop, tmp_path, spans)
    assert spans_in(tmp_path) == [spans]


@given(
    lengths_s=st.lists(st.integers(250, 3000).map(lambda n: n / 25), min_size=1, max_size=9),
    phase_s=st.floats(0, 0.99),
    drift=st.sampled_from([0, 1e-4, -1e-4, 5e-3]),
)
def test_hours_of_files_stay_joined_and_near_the_clock(loop, lengths_s, phase_s, drift):
    class Unread(File):
        def start_of(self, later, near_s):
            return None

    true_s, starts_s = [NOON.timestamp() + phase_s], {}
    for length_s in lengths_s * 100:
        starts_s[Unread(loop, Survey(length_s, (96, 64), True, None, []), None)] = int(true_s[-1])
        true_s.append(true_s[-1] + length_s * (1 + drift))
    (pieces,) = joined(starts_s)
    assert all(abs(piece.start_s - t_s) <= 2 for piece, t_s in zip(pieces, true_s, strict=False))
    assert len(pieces) == len(starts_s)
    pauses_s = [later.start_s - earlier.end_s for earlier, later in pairwise(pieces)]
    assert min(pauses_s) >= 0
    assert max(pauses_s) <= (1.001 + abs(drift) * max(lengths_s) if drift else 0)


def test_an_overlap_is_found_by_its_packets_and_used_once(loop, tmp_path):
    first, second = write(loop, tmp_path, [(0, 20), (15, 30)])
    second.rename(tmp_path / "north_20270105120016.mp4")  # a second late
    shutil.copy(first, free_name(first))
    assert spans_in(tmp_path) == [[(0, 15), (15, 30)]]


def test_other_pictures_for_the_same_time_are_not_lost(loop, tmp_path, caplog):
    write(loop, tmp_path, [(0, 10)])
    record(loop, tmp_path / "north_20270105120001.mp4", 20, 30)
    timelines, _ = find_timelines(tmp_path, timezone="UTC")
    assert [(t.camera.id, spans_of(t)) for t in timelines] == [
        ("north", [(0, 10)]),
        ("north-2", [(1, 11)]),
    ]
    assert "analysed apart" in caplog.text


def test_a_sub_stream_is_left_out_only_where_the_main_stream_covers_it(loop, tmp_path, caplog):
    small = write_video(tmp_path / "small.mp4", 2, 4, size=(48, 32))
    write(small, tmp_path / "a", [(0, 30), (30, 90)], name="RecS02_{:%Y%m%d_%H%M%S}.mp4")
    write(loop, tmp_path / "a", [(0, 30), (50, 55)], name="RecM02_{:%Y%m%d_%H%M%S}.mp4")
    (timeline,), _ = find_timelines(tmp_path / "a", timezone="UTC")
    assert [piece.path.name[:4] for piece in timeline.footage.pieces] == ["RecM", "RecS"]
    assert "and 1 more: left out" in caplog.text


def test_the_skipped_hour_leaves_no_gap(loop, tmp_path):
    spans = [(-20, -10), (-10, 3), (3, 10)]
    assert "0200" in write(loop, tmp_path, spans, SPRING)[-1].name
    assert spans_in(tmp_path, SPRING) == [spans]


def test_a_clock_that_ignores_daylight_saving_is_noticed(loop, tmp_path):
    write(loop, tmp_path, [(600, 610)], SPRING, zone=UTC)
    with pytest.raises(InputError, match=r"does not exist in Europe/Dublin.*--timezone UTC"):
        spans_in(tmp_path)
    assert spans_in(tmp_path, SPRING, timezone="utc-1") == [[(4200, 4210)]]


#: Both passes of the hour are cut at 01:15:01 and 01:40:00, so those names come twice.
TWO_HOURS = list(pairwise([-3700, -3500, -2699, -1200, -300, 200, 901, 2400, 3400, 3650, 3700]))


@pytest.mark.parametrize(
    "spans",
    [TWO_HOURS, TWO_HOURS[3:], TWO_HOURS[4:6], [*TWO_HOURS[:2], *TWO_HOURS[3:]]],
    ids=["whole", "from within it", "only within it", "with a gap"],
)
def test_the_two_passes_of_the_repeated_hour_are_told_apart(loop, tmp_path, spans, caplog):
    paths = write(loop, tmp_path, spans[::-1], AUTUMN)[::-1]
    (timeline,), _ = find_timelines(tmp_path, timezone="Europe/Dublin")
    assert spans_of(timeline, AUTUMN) == spans
    assert [piece.path for piece in timeline.footage.pieces] == paths
    assert not caplog.text


def test_a_lone_clip_in_the_repeated_hour_goes_by_its_own_date_or_is_warned_of(
    loop, tmp_path, caplog
):
    (path,) = write(loop, tmp_path, [(600, 610)], AUTUMN)
    assert spans_in(tmp_path, AUTUMN) == [[(-3000, -2990)]]
    assert "may be an hour early" in caplog.text
    os.utime(path, (0, AUTUMN.timestamp() + 612))
    assert spans_in(tmp_path, AUTUMN) == [[(600, 610)]]


def test_day_and_month_are_never_guessed(loop, tmp_path, caplog):
    write(loop, tmp_path, [(0, 5), (5, 9)], name="north {:%d-%m-%Y %H.%M.%S}.mp4")
    assert spans_in(tmp_path) == [[(0, 5)], [(0, 4)]]
    assert "Give --date-order" in caplog.text
    assert spans_in(tmp_path, date_order="DMY") == [[(0, 5), (5, 9)]]
    may = datetime(2027, 5, 1, 12, tzinfo=DUBLIN)
    assert spans_in(tmp_path, may, date_order="mdy") == [[(0, 5), (5, 9)]]
    record(loop, tmp_path / "north 13-01-2027 12.00.00.mp4", 0, 2)
    assert spans_in(tmp_path) == [[(0, 5), (5, 9), (8 * 86400, 8 * 86400 + 2)]]
    with pytest.raises(InputError, match=r"13-01-2027.*cannot be read with --date-order mdy"):
        spans_in(tmp_path, date_order="mdy")


def test_clips_with_no_time_are_joined_only_by_start(loop, tmp_path):
    for number, length_s in (9, 3), (10, 4), (12, 5):
        record(loop, tmp_path / f"{number}.mp4", 0, length_s)
    assert sorted(spans_in(tmp_path, camera="north")) == [[(0, 3)], [(0, 4)], [(0, 5)]]
    assert spans_in(tmp_path, start="2027/1/5 12:00") == [[(0, 3), (3, 7), (7, 12)]]
    (tmp_path / "11.mp4").touch()
    (before, after), (problem,) = find_timelines(tmp_path, start=NOON)
    assert (spans_of(before), after.dated) == ([(0, 3), (3, 7)], False)
    assert "11.mp4: the file is empty" in problem


def test_start_puts_a_wrong_clock_right(loop, tmp_path):
    write(loop, tmp_path, [(0, 5), (60, 65)], datetime(2000, 1, 1, tzinfo=UTC))
    assert spans_in(tmp_path, start="2027-01-05T13:00:00+01:00") == [[(0, 5), (60, 65)]]


def test_containers_give_the_time_and_join_only_what_follows_at_once(loop, tmp_path):
    for name, from_s, to_s in ("a", 0, 5), ("b", 5, 9), ("c", 60, 65):
        made = NOON + timedelta(seconds=from_s)
        record(loop, tmp_path / f"{name}.mp4", from_s, to_s, {"creation_time": made.isoformat()})
    assert spans_in(tmp_path) == [[(0, 5), (5, 9)], [(60, 65)]]
    assert spans_in(tmp_path, camera="north") == [[(0, 5), (5, 9), (60, 65)]]
    assert "the date in the container" in find_timelines(tmp_path)[0][0].describe()


def test_the_config_gives_each_named_camera_its_set_up_and_its_zone(loop, tmp_path):
    for name in "north", "Calving_Pen":
        record(loop, tmp_path / f"{name}_20270105070000.mp4", 0, 2)
    config = tmp_path / "byre.yaml"
    config.write_text(
        "barns: [{id: home, timezone: America/New_York,"
        " cameras: [{id: north}, {id: c2, name: Calving pen, rotate: 90}]}]"
    )
    timelines, _ = find_timelines(tmp_path, config=config)
    assert [(t.barn, t.camera.id, t.camera.rotate, spans_of(t)) for t in timelines] == [
        ("home", "c2", 90, [(0, 2)]),
        ("home", "north", 0, [(0, 2)]),
    ]
    assert "2027-01-05 07:00:00-05:00" in timelines[0].describe()
    record(loop, tmp_path / "yard_20270105070000.mp4", 0, 2)
    with pytest.raises(InputError, match="which of its cameras is yard"):
        find_timelines(tmp_path, config=config)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"start": "05/01/2027 12:00"}, "give year, month, day and time"),
        ({"start": "2027-13-01 12:00"}, "give year, month, day and time"),
        ({"start": "2027-01-05"}, "give year, month, day and time"),
        ({"start": "2026-10-25 01:30"}, "come twice"),
        ({"start": "2027-03-28 01:30"}, "do not exist"),
        ({"timezone": "Dublin"}, "no such zone"),
        ({"date_order": "ymd"}, "give dmy"),
    ],
)
def test_a_bad_option_is_named(loop, options, cause):
    with pytest.raises(InputError, match=cause):
        spans_in(loop, **options)


def test_the_numbered_parts_of_an_export_follow_each_other(loop, tmp_path):
    def part(ending, *span):
        return record(loop, tmp_path / f"ch01_20270105120000{ending}.mp4", *span)

    first = part("", 0, 5)
    shutil.copy(first, first.with_stem(f"{first.stem}_1"))
    assert spans_in(tmp_path) == [[(0, 5)]], "a copy is no part"
    second, _ = part("_1", 5, 10), part("_2", 10, 13)
    record(loop, tmp_path / "ch01_20270105120013.mp4", 13, 15)
    assert spans_in(tmp_path) == [[(0, 5), (5, 10), (10, 13), (13, 15)]]
    second.unlink()
    timelines, _ = find_timelines(tmp_path, timezone="UTC")
    assert [(t.dated, spans_of(t)) for t in timelines] == [
        (True, [(0, 5), (13, 15)]),
        (False, [(0, 3)]),
    ]
    first.write_bytes(b"")
    timelines, _ = find_timelines(tmp_path, timezone="UTC")
    assert [(t.dated, spans_of(t)) for t in timelines] == [(True, [(13, 15)]), (False, [(0, 3)])]

"""Two simulated cameras on the night when the clocks go back, cut up as recorders do it."""

import json
import os
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

import cv2
import numpy as np
import pytest

import byre
from byre import analysis, workers
from byre.analysis import Batch
from byre_lab.sim import Barn, Spec
from tests.ingest.videos import write_video
from tests.recorders import free_name, random_spans, record

ZONE = "Europe/Dublin"
#: 02:00 summer time becomes 01:00. A seam between two parts lies here too.
CHANGE = datetime(2026, 10, 25, 1, tzinfo=UTC)
FPS, SIZE, ACT_S = 5, (320, 180), 18


def pen(path, seed, period_s):
    """A mount, then a quiet pen that fades into the first picture. Gives the mount's start."""
    spec = Spec(
        seed, duration_s=ACT_S, fps=FPS, size=SIZE, cows=3, script=("mounting",), disturbances=()
    )
    barn = Barn(spec)
    act = [shot.luma for shot in barn.shots()]

    @lru_cache(1)
    def quiet(t_s):
        share = (t_s - ACT_S) / (period_s - ACT_S)
        noise = np.random.default_rng(t_s).normal(0, 3, act[0].shape)
        return (cv2.addWeighted(act[-1], 1 - share, act[0], share, 0) + noise).clip(0, 255)

    def draw(t_s, _):
        return act[round(t_s * FPS)] if t_s < ACT_S else quiet(int(t_s) // 2 * 2).astype(np.uint8)

    write_video(path, period_s, FPS, gop_s=2, size=SIZE, draw=draw)
    return next(deed.start_s for deed in barn.herd.deeds if deed.action == "mounting")


def frigate(time):
    return f"{time:%Y-%m-%d/%H}/north/{time:%M.%S}.mp4"


def dahua(time):
    return f"NVR_ch2_main_{time.astimezone(ZoneInfo(ZONE)):%Y%m%d%H%M%S}.mp4"


def night(folder, start, length_s, periods_s, file_s):
    """Fills `cut` and `uncut`, and gives the time of each camera's mounts."""
    mounts = {}
    # One recorder cuts at keyframes, and the other at any picture.
    cameras = ("north", frigate, 2), ("nvr-ch2", dahua, 1 / FPS)
    for seed, ((camera, name, step_s), period_s) in enumerate(zip(cameras, periods_s, strict=True)):
        source = folder / f"{camera}.mp4"
        mount_s = pen(source, seed, period_s)
        mounts[camera] = [start.timestamp() + t for t in np.arange(mount_s, length_s - 8, period_s)]
        record(source, folder / "uncut" / frigate(start).replace("north", camera), 0, length_s)
        for from_s, to_s in random_spans(length_s, file_s, step_s, seed):
            path = folder / "cut" / name(start + timedelta(seconds=from_s))
            record(source, free_name(path), from_s, to_s)
    return mounts


def events_in(folder, **options):
    return list(Batch.of(folder, motion_only=True, timezone=ZONE, **options).events())


def by_the_clock(events):
    """All but where in which file."""
    rows = [e.as_dict() | {"end_s": round(e.end_s - e.start_s, 2)} for e in events]
    return sorted(json.dumps(row | {"file": None, "start_s": None}) for row in rows)


def alerts(events):
    return [e for e in events if e.action == "mounting" and not e.near_miss]


def check(cut, uncut, mounts):
    assert by_the_clock(cut) == by_the_clock(uncut)
    for camera, times_s in mounts.items():
        found = [e.started_at for e in alerts(cut) if e.camera == camera]
        assert [time.timestamp() for time in found] == pytest.approx(times_s, abs=1, rel=0)
        offsets = [time.astimezone(ZoneInfo(ZONE)).utcoffset() for time in found]
        assert [time.utcoffset() for time in found] == offsets
        assert len(set(offsets)) == 2


@pytest.fixture(scope="module")
def short(tmp_path_factory):
    """The first camera's second mount goes on across the change, and so across a seam."""
    folder = tmp_path_factory.mktemp("night")
    mounts = night(folder, CHANGE - timedelta(seconds=44), 90, (36, 50), file_s=7)
    return folder, mounts, events_in(folder / "cut")


def test_cut_files_give_the_events_of_the_uncut_video_at_the_right_times(short):
    folder, mounts, cut = short
    check(cut, events_in(folder / "uncut"), mounts)
    lengths_s = {
        piece.path: piece.end_s - piece.start_s
        for timeline in Batch.of(folder / "cut", timezone=ZONE).timelines
        for piece in timeline.footage.pieces
    }
    assert all(0 <= event.start_s < lengths_s[event.file] for event in cut)
    across = {event.camera for event in alerts(cut) if event.end_s > lengths_s[event.file] + 0.5}
    assert across == set(mounts)
    assert any(
        e.started_at < CHANGE < e.started_at + timedelta(seconds=e.end_s - e.start_s)
        for e in alerts(cut)
    )


def test_a_run_that_is_stopped_goes_on_with_other_cores_to_the_same_events(
    short, tmp_path, monkeypatch, caplog
):
    folder, _, on_one_core = short
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(analysis, "WORTH_KEEPING_S", 0)
    monkeypatch.setattr(workers, "CORES", 2)
    events = byre.analyze(folder / "cut", motion_only=True, timezone=ZONE)
    next(events)
    events.close()
    assert events_in(folder / "cut", all_cores=True) == on_one_core
    assert "An earlier run has done 24%" in caplog.text


@pytest.mark.accuracy
@pytest.mark.timeout(4 * 3600)
def test_a_whole_day(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    length = timedelta(hours=int(os.environ.get("BYRE_DAY_HOURS", "24")))
    mounts = night(tmp_path, CHANGE - length / 2, length.total_seconds(), (1214, 1586), file_s=60)
    cut, uncut = (events_in(tmp_path / name, all_cores=True) for name in ("cut", "uncut"))
    print(len(cut), "events,", len(alerts(cut)), "mounts of", sum(map(len, mounts.values())))
    check(cut, uncut, mounts)

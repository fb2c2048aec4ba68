"""From packets in the buffer to a clip in the store, in the past so that nothing waits."""

import io
import time

import av
import cv2
import numpy as np
import pytest

from byre_ingest import buffer, clips
from byre_ingest.footage import packets
from byre_ingest.pictures import Framing
from byre_ingest.timeline import Timeline
from byre_shared import jobs, streams
from byre_shared.storage.store import STORE_ERRORS, Store, clip_key, snapshot_key
from tests.ingest.videos import read_video, time_shown, write_video
from tests.servers import messages_on
from tests.shared.runner.samples import mount

KEY = streams.CameraKey("home", "a")
T0 = 1_700_000_000.0


@pytest.fixture
def store(settings):
    return Store(settings)


@pytest.fixture
def saver(media_redis, events_redis, store):
    return clips.PacketSaver(media_redis, events_redis, store)


@pytest.fixture
def record(media_redis):
    video_buffer = buffer.VideoBuffer(media_redis, KEY)

    def record(path, offset_s=0, fps=10):
        with av.open(path) as container:
            stream = container.streams.video[0]
            items = list(map(Timeline(stream).place, packets(container)))
            for n in range(0, len(items), fps):
                burst = items[n : n + fps]
                chunk = buffer.chunk_of(
                    burst, stream.cctx, Framing.of(stream), T0 + offset_s, n > 0
                )
                video_buffer.append(chunk)

    return record


@pytest.fixture
def clip_of(settings, events_redis, saver, store):
    def clip_of(start_s, end_s):
        saver.handle([mount(start_s=T0 + start_s, end_s=T0 + end_s)])
        jobs.work(settings, "clip", burst=True)
        assert not list(store.list("packets"))
        (result,) = messages_on(events_redis, streams.CLIPS)
        return result, store.get(clip_key(*KEY, "m1"))

    return clip_of


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", {"gop_s": 12}),
        ("a.mp4", {"fps": 30, "b_frames": 3, "full_range": True}),
        ("a.mp4", {"fps": 5, "codec": "libx265", "pix_fmt": "yuv420p10le", "b_frames": 2}),
        ("a.avi", {"codec": "mjpeg", "pix_fmt": "yuvj422p", "size": (321, 177)}),
    ],
)
def test_any_camera_gives_a_true_clip_for_a_phone(tmp_path, record, clip_of, store, name, options):
    fps = options.get("fps", 10)
    record(write_video(tmp_path / name, seconds=25, **options), fps=fps)
    result, mp4 = clip_of(15, 18)
    assert mp4.index(b"moov") < mp4.index(b"mdat")
    with av.open(io.BytesIO(mp4)) as container:
        (stream,) = container.streams
        assert (stream.cctx.name, stream.cctx.pix_fmt) == ("h264", "yuv420p")
        assert container.duration / av.time_base == pytest.approx(13, abs=0.25)
    assert (result.start_s - T0, result.duration_s) == pytest.approx((10, 13), abs=0.25)
    for t_s, grey in read_video(io.BytesIO(mp4)):
        assert time_shown(grey) == pytest.approx(result.start_s - T0 + t_s, abs=0.15)
    snapshot = np.frombuffer(store.get(snapshot_key(*KEY, "m1")), np.uint8)
    assert time_shown(cv2.imdecode(snapshot, 0)) == pytest.approx(16.5, abs=0.3)


def test_a_clip_across_a_reconnection_keeps_its_length(tmp_path, record, clip_of):
    record(write_video(tmp_path / "a.mp4", seconds=8))
    record(write_video(tmp_path / "b.mp4", seconds=8, size=(160, 96), codec="libx265"), 10)
    _, mp4 = clip_of(6, 12)
    times = [t_s for t_s, _ in read_video(io.BytesIO(mp4))]
    assert (times[-1], np.diff(times).max()) == pytest.approx((16, 2.1), abs=0.15)


def test_the_buffer_is_bounded_and_a_lost_clip_is_reported(tmp_path, record, clip_of, media_redis):
    record(write_video(tmp_path / "a.mp4", seconds=150, fps=4, gop_s=25, size=(64, 32)), fps=4)
    kept = buffer.between(media_redis, KEY, 0, 2 * T0)
    assert (len(kept), kept[0].packets[0].is_keyframe) == (75, True)
    result, mp4 = clip_of(10, 14)
    assert (mp4, result.error) == (None, "the camera's video of that time was no longer there")


def test_a_lost_job_is_asked_for_again_and_a_replay_changes_nothing(
    tmp_path, settings, record, saver, store, events_redis, media_redis, monkeypatch
):
    record(write_video(tmp_path / "a.mp4", seconds=10))
    event, queue = mount(start_s=T0 + 5, end_s=T0 + 7), jobs.queue_of(events_redis, "clip")
    saver.handle([event])
    queue.empty()
    media_redis.flushall()
    saver.handle([event])
    saver.ask_again()
    assert not queue.count
    monkeypatch.setattr(clips, "_OVERDUE_S", -1)
    saver.ask_again()
    jobs.work(settings, "clip", burst=True)
    saver.handle([event])
    (result,) = messages_on(events_redis, streams.CLIPS)
    assert (result.error, queue.count) == (None, 0)
    assert result.duration_s == pytest.approx(10, abs=0.2)


def made_clips(settings, events_redis):
    jobs.work(settings, "clip", burst=True)
    return [(each.error, each.duration_s) for each in messages_on(events_redis, streams.CLIPS)]


def test_video_is_saved_before_the_wait_for_its_lead_out(
    tmp_path, settings, record, saver, events_redis, media_redis, monkeypatch
):
    offset_s = time.time() - 10 - T0
    record(write_video(tmp_path / "a.mp4", seconds=10), offset_s)
    now_s = T0 + offset_s + 10
    mounts = [mount(name, start_s=now_s - 4, end_s=now_s) for name in ("m1", "m2")]

    def restarted_empty(*_):
        media_redis.flushall()
        return 2 * now_s

    monkeypatch.setattr(buffer, "newest_s", restarted_empty)
    saver.handle(mounts)
    assert made_clips(settings, events_redis) == [(None, pytest.approx(9, abs=0.2))] * 2


def test_video_outlasts_the_buffer_while_the_store_is_down(
    tmp_path, settings, record, saver, events_redis, media_redis
):
    record(write_video(tmp_path / "a.mp4", seconds=10))
    mounts = [mount(name, start_s=T0 + 5, end_s=T0 + 7) for name in ("m1", "m2")]
    streams.publish(events_redis, mounts)
    (in_the_way := settings.data_dir / "store" / "packets").touch()
    with pytest.raises(STORE_ERRORS):
        saver.handle(mounts[:1])
    media_redis.flushall()
    in_the_way.unlink()
    for each in mounts:
        saver.handle([each])
    assert made_clips(settings, events_redis) == [(None, pytest.approx(10, abs=0.2))] * 2


@pytest.mark.parametrize("step_s", [-365 * 86_400, 365 * 86_400])
def test_a_mount_just_before_a_step_of_the_clock_gets_its_clip(tmp_path, record, clip_of, step_s):
    record(video := write_video(tmp_path / "a.mp4", seconds=10))
    record(video, step_s)
    result, _ = clip_of(5, 7)
    assert (result.error, result.duration_s) == (None, pytest.approx(10, abs=0.2))

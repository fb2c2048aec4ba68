"""Ingest against a real RTSP server and real Redis."""

import io
import logging
import socket
import threading
import time
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from urllib.parse import quote

import cv2
import numpy as np
import pytest
from prometheus_client import REGISTRY

from byre_ingest import feed, watchdog
from byre_ingest import service as service_module
from byre_ingest import source as source_module
from byre_ingest.probe import probe
from byre_ingest.recording import Recording
from byre_ingest.service import IngestService
from byre_ingest.source import Source
from byre_lab.drills.fleet import free_port
from byre_shared import jobs, streams
from byre_shared.config import Camera
from byre_shared.errors import InputError
from byre_shared.messages import Frame, Gap
from byre_shared.runner.stages import StageService
from byre_shared.runner.wiring import CLASSIFY, MHI
from byre_shared.storage.store import Store, clip_key, still_key
from tests.ingest.videos import picture, read_video, texture, time_shown, write_video
from tests.misbehaving import there_and_back
from tests.rtsp import PASSWORD
from tests.servers import messages_on, running, wait_for
from tests.shared.runner.samples import Ticker, mount, write_config


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("video") / "a.mp4", seconds=30)


@pytest.fixture(scope="module")
def locked(rtsp, video):
    with rtsp.playing(video, "locked/a"):
        yield


@pytest.fixture
def silent_port():
    """Accepts a connection, and sends nothing."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]


@pytest.fixture
def seen(media_redis):
    def frames_of(camera, at_least=0):
        stream = streams.frames(streams.CameraKey("home", camera))
        wait_for(lambda: media_redis.xlen(stream.key) >= at_least)
        return messages_on(media_redis, stream)

    return frames_of


@pytest.mark.parametrize(
    ("login", "apart"),
    [
        ("", ("farmer", PASSWORD)),
        (f"farmer:{quote(PASSWORD, '')}@", ()),
        (f"farmer:{PASSWORD}@", ()),
    ],
)
def test_an_awkward_password_connects(rtsp, locked, login, apart):
    Source(rtsp.url("locked/a", login), *apart).open().close()


def test_a_failure_names_its_cause_and_never_the_password(rtsp, locked, silent_port, monkeypatch):
    login = "farmer:hunter2/hunter2@"
    for url, cause in [
        (rtsp.url("locked/a", login), "refused the user name or password"),
        (rtsp.url("locked/a"), "wants a user name"),
        (rtsp.url("open/nothing?password=hunter2@hunter2"), "no stream at this path"),
        (f"rtsp://{login}127.0.0.1:{free_port()}/a", "connection refused"),
        (f"rtsp://{login}127.0.0.1:{silent_port}/a", "sent nothing"),
    ]:
        if cause == "sent nothing":
            monkeypatch.setattr(source_module, "TIMEOUT_S", 1.0)
        with pytest.raises(InputError, match=cause) as caught:
            Source(url).open()
        assert "hunter2" not in str(caught.value)
        assert caught.value.__context__ is None


def test_probe_describes_a_camera(rtsp, locked):
    report = probe(Source(rtsp.url("locked/a"), "farmer", PASSWORD), Camera(id="a"))
    assert (report.codec, report.width, report.height) == ("h264", 320, 176)
    assert (report.fps, report.keyframe_every_s, report.advice) == (10, 1, [])


def test_cameras_of_every_kind_give_frames_and_clips_while_others_fail(
    settings, events_redis, rtsp, seen, video, silent_port, tmp_path, caplog, monkeypatch
):
    kinds = {
        "h265": write_video(tmp_path / "h265.mp4", 30, 5, "libx265"),
        "alaw": write_video(tmp_path / "alaw.mov", 30, 30, b_frames=2, audio=True),
        "main": write_video(tmp_path / "main.mp4", 30, size=(640, 352), pix_fmt="yuv420p10le"),
        "sub": video,
    }
    cameras = {name: {"url": rtsp.url(f"open/{name}")} for name in ("h265", "alaw", "main")}
    cameras["main"]["analysis_url"] = rtsp.url("open/sub")
    cameras["file"] = {"url": str(video)}
    good = list(cameras)
    cameras["silent"] = {"url": f"rtsp://127.0.0.1:{silent_port}/a"}
    cameras["wrong"] = {"url": rtsp.url("locked/a"), "username": "farmer", "password": "hunter2"}
    write_config(settings, **cameras)
    caplog.set_level(logging.DEBUG)
    monkeypatch.setattr(service_module, "LOOK_EVERY_S", 3600)  # this test is the reader
    store = Store(settings)
    with ExitStack() as stack:
        for name, path in kinds.items():
            stack.enter_context(rtsp.playing(path, f"open/{name}"))
        service = stack.enter_context(running(IngestService(settings)))
        starts = {name: seen(name, 30)[26] for name in good}
        events = [mount(n, camera=n, start_s=f.t_s, end_s=f.t_s + 1) for n, f in starts.items()]
        streams.publish(events_redis, events)
        wait_for(lambda: jobs.queue_of(events_redis, "clip").count >= len(good))
        wait_for(lambda: {"home/silent", "home/wrong"} <= service.health.notes.keys())
        frames = {name: seen(name) for name in good}
    jobs.work(settings, "clip", burst=True)

    results = {result.camera: result for result in messages_on(events_redis, streams.CLIPS)}
    for name in good:
        assert all(isinstance(frame, Frame) for frame in frames[name]), name
        assert {frame.source_size for frame in frames[name]} == {(320, 176)}
        offsets_s = [frame.t_s - time_shown(frame.luma) for frame in frames[name]]
        assert np.ptp(offsets_s) < 0.4, name
        assert np.diff([frame.t_s for frame in frames[name]]).mean() == pytest.approx(0.25, 0.05)
        clip = store.get(clip_key("home", name, name))
        assert 7.7 < results[name].duration_s < 11.3, name  # the last 3 s are not waited for
        pictures = read_video(io.BytesIO(clip))
        assert pictures[0][1].shape == ((352, 640) if name == "main" else (176, 320))
        if name != "main":  # whose two streams began apart
            lead_in_s = time_shown(starts[name].luma) - time_shown(pictures[0][1])
            assert lead_in_s == pytest.approx(5, abs=0.4), name
        still = cv2.imdecode(np.frombuffer(store.get(still_key("home", name)), np.uint8), 0)
        assert still.shape == (176, 320)

    recorded = Recording(video).frames(Camera(id="file"))
    for live, from_file in zip(frames["file"], recorded, strict=False):
        assert np.array_equal(live.luma, from_file.luma)

    statuses = {status.camera: status for status in messages_on(events_redis, streams.STATUS)}
    assert statuses.keys() == {"wrong", "silent"}
    assert "password" in statuses["wrong"].detail
    assert "sent nothing" in statuses["silent"].detail
    assert "hunter2" not in caplog.text + repr(statuses)


def test_a_camera_that_comes_back_at_another_size_starts_afresh(
    settings, rtsp, seen, video, tmp_path
):
    write_config(settings, a={"url": rtsp.url("open/flaky")})
    smaller = write_video(tmp_path / "b.mp4", size=(240, 128))
    with running(IngestService(settings)):
        with rtsp.playing(video, "open/flaky"):
            seen("a", 3)
        with rtsp.playing(smaller, "open/flaky"):
            wait_for(lambda: getattr(seen("a")[-1], "source_size", None) == (240, 128))
            messages = seen("a")
    (gap,) = [n for n, message in enumerate(messages) if isinstance(message, Gap)]
    assert {frame.source_size for frame in messages[:gap]} == {(320, 176)}
    assert all(a.t_s <= b.t_s for a, b in pairwise(messages))


def test_edits_apply_without_interrupting_other_cameras(settings, seen, video):
    steady = {"url": str(video)}
    write_config(settings, a=steady, b=steady)
    with running(IngestService(settings)) as service:
        width = seen("b", 1)[0].luma.shape[1]
        pen = {"id": "left", "polygon": [[0, 0], [0.4, 0], [0.4, 1]]}
        write_config(settings, a=steady, b=steady | {"scene": {"pens": [pen]}}, c=steady)
        seen("c", 1)
        wait_for(lambda: seen("b")[-1].luma.shape != seen("b")[0].luma.shape)
        settings.config_path.write_text("barns: [{id: home, camras: []}]")
        wait_for(lambda: "camras" in service.health.notes.get("config", ""))
        frames = seen("a", len(seen("a")) + 4)
    assert {frame.luma.shape[1] for frame in frames} == {width}
    assert np.diff([frame.t_s for frame in frames]) == pytest.approx(0.25, abs=0.051)


def test_timestamps_that_jump_restart_the_history_and_keep_to_the_clock(
    settings, rtsp, seen, tmp_path
):
    write_config(settings, a={"url": rtsp.url("open/jumpy")})
    lap = write_video(tmp_path / "lap.mp4", seconds=3)
    with rtsp.playing(lap, "open/jumpy", jump_s=1000) as began_s, running(IngestService(settings)):
        messages = seen("a", 20)
    assert all(began_s < message.t_s < time.time() for message in messages)
    for before, after in pairwise(messages):
        if isinstance(before, Frame) and isinstance(after, Frame):
            assert time_shown(after.luma) > time_shown(before.luma)
    assert any(isinstance(message, Gap) for message in messages)


def test_a_camera_that_falls_silent_times_out(settings, rtsp, seen, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(source_module, "TIMEOUT_S", 2.0)
    write_config(settings, a={"url": rtsp.url("open/stall")})
    short = write_video(tmp_path / "a.mp4", seconds=5)
    with rtsp.playing(short, "open/stall", loop=False), running(IngestService(settings)):
        wait_for(lambda: "sent nothing" in caplog.text)
        assert isinstance(seen("a")[-1], Gap)


def test_mjpeg_over_http_is_timed_by_arrival(settings, seen):
    class Mjpeg(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=next")
            self.end_headers()
            with suppress(OSError):
                while True:
                    jpeg = cv2.imencode(".jpg", picture(time.time() - began_s))[1].tobytes()
                    head = b"--next\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n"
                    self.wfile.write(head % len(jpeg) + jpeg + b"\r\n")
                    time.sleep(1 / 6)

    with ThreadingHTTPServer(("127.0.0.1", 0), Mjpeg) as server:
        began_s = time.time()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        write_config(settings, a={"url": f"http://127.0.0.1:{server.server_port}/video"})
        with running(IngestService(settings)):
            first, *_, last = seen("a", 20)[6:]
        server.shutdown()
    shown_s = time_shown(last.luma) - time_shown(first.luma)
    assert last.t_s - first.t_s == pytest.approx(shown_s, rel=0.4)


def test_an_overloaded_box_sheds_video_and_counts_it(settings, seen, video, monkeypatch):
    def dropped():
        return REGISTRY.get_sample_value("byre_dropped_total", {"reader": "ingest"}) or 0

    monkeypatch.setattr(feed, "_OVERLOADED_S", -1)
    write_config(settings, a={"url": str(write_video(video.with_name("b.mp4"), 20, gop_s=0.3))})
    before = dropped()
    with running(IngestService(settings)):
        messages = seen("a", 5)
    assert {type(message) for message in messages} == {Frame, Gap}
    assert dropped() > before


def test_a_camera_is_watching_only_once_its_frames_are_finished(
    settings, events_redis, video, monkeypatch
):
    def reported():
        return {(each.state, each.detail) for each in messages_on(events_redis, streams.STATUS)}

    def reader(wiring):
        return running(StageService(settings.model_copy(update={"port": 0}), wiring, Ticker))

    monkeypatch.setattr(service_module, "LOOK_EVERY_S", 0.3)
    monkeypatch.setitem(watchdog.PATIENCE_S, "stalled", 0.5)
    monkeypatch.setattr(watchdog, "HEARTBEAT_S", 1)
    long = write_video(video.with_name("long.mp4"), 100, fps=4)
    write_config(settings, a={"url": str(long)})
    with running(IngestService(settings)):
        assert wait_for(reported) == {("stalled", "the mhi service has stopped")}
        with reader(MHI):
            wait_for(lambda: ("stalled", "the classify service has stopped") in reported())
            assert ("watching", "") not in reported()
            with reader(CLASSIFY):
                wait_for(lambda: ("watching", "") in reported())


def test_a_refused_login_is_not_tried_again_soon_on_either_stream(
    settings, rtsp, locked, monkeypatch
):
    tried, really_open = [], Source.open
    monkeypatch.setattr(Source, "open", lambda self: tried.append(self.name) or really_open(self))
    monkeypatch.setattr(feed, "_FIRST_RETRY_S", 0.05)
    url, away = rtsp.url("locked/a"), f"rtsp://127.0.0.1:{free_port()}"
    camera = {"url": url, "analysis_url": url, "username": "farmer", "password": "hunter2"}
    write_config(settings, a=camera, away={"url": f"{away}/a"})
    with running(IngestService(settings)) as service:
        assert "password" in wait_for(lambda: service.health.notes.get("home/a"))
        # A camera that is merely away shows that the time for another try has come.
        count = tried.count(away)
        wait_for(lambda: tried.count(away) > count)
        assert tried.count(url.removesuffix("/locked/a")) == 1
        write_config(settings, a=camera | {"password": PASSWORD})
        wait_for(lambda: "home/a" not in service.health.notes)


def test_a_short_move_is_put_on_record(settings, events_redis, seen, tmp_path):
    tilt, barn = there_and_back(1, y=0.3, stays_s=99), texture(1)
    path = write_video(tmp_path / "a.mp4", 30, 4, size=(640, 360), draw=lambda t, _: tilt(t, barn))
    write_config(settings, a={"url": str(path)})
    with running(IngestService(settings)):
        move = wait_for(lambda: messages_on(events_redis, streams.STATUS))[0]
    assert (move.state, move.t_s - move.since_s) == ("moving", pytest.approx(1, abs=0.3))
    assert not [message for message in seen("a") if move.since_s < message.t_s < move.t_s]
    assert Gap(move.since_s) in [message for message in seen("a") if isinstance(message, Gap)]

"""The whole system, as `byre up` runs it."""

import io
import json
import re
import time
from datetime import datetime

import httpx
import psutil
import pytest

from byre_shared.arrays import box_iou
from tests.ingest.videos import read_video
from tests.servers import wait_for
from tests.system.processes import Receiver, RunningByre, byre, gone

STEPS = ("decode", "undistort", "mhi", "features", "classify", "clip", "deliver")
METRICS = [f'byre_stage_seconds_count{{stage="{step}"}}' for step in STEPS]
METRICS += ["byre_frame_to_alert_seconds_count"]


def seconds(text):
    return datetime.fromisoformat(text).timestamp()


def fetch_clip(event):
    def ready():
        try:
            response = httpx.get(event["clip_url"], trust_env=False)
        except httpx.ConnectError:  # notify was killed after the alert, and is not back yet
            return None
        assert response.status_code in (200, 202)
        return response.status_code == 200 and response.content

    return wait_for(ready)


def analysed_mount(*words):
    lines = byre("analyze", "--json", *words).stdout.splitlines()
    (mount,) = (event for event in map(json.loads, lines) if event["action"] == "mounting")
    return mount


@pytest.mark.accuracy
def test_a_simulated_mount_alerts_and_outlasts_crashes_and_a_restart(tmp_path):
    assert byre("simulate", tmp_path, "--demo").returncode == 0
    (video,) = tmp_path.glob("*.mp4")
    with Receiver() as receiver:
        words = [video, tmp_path / "missing.mp4", "--motion-only", "--webhook", receiver.url]
        with RunningByre(tmp_path, *words) as box:
            assert f"{box.base}/api/v1" in box.output
            for name in ("notify", "clip"):  # at once, so that it is before the mount
                box.child(name).kill()
            second = byre("up", "--data-dir", box.data_dir)
            assert (second.returncode, "already running" in second.stderr) == (2, True)
            ((_, event),) = wait_for(lambda: receiver.of("event.created"), 120)
            clip = fetch_clip(event)
            assert "no dead letters" in byre("dead-letters", "--data-dir", box.data_dir).stderr
            for name in METRICS:
                wait_for(lambda name=name: re.search(rf"{name} [1-9]", box.metrics()), 20)
            assert byre("test-alert", "--data-dir", box.data_dir).returncode == 0
            assert receiver.of("subscription.test")
            for process in (psutil.Process(box.process.pid), *box.children()):
                assert receiver.url not in " ".join(process.cmdline())
            children = box.children()
            assert box.ctrl_c() == 0
            assert gone(children)
            assert "missing.mp4: No such file" in box.output
            assert "Traceback" not in box.output

    expected = analysed_mount(video, "--motion-only")
    length_s = seconds(event["ended_at"]) - seconds(event["started_at"])
    assert length_s == pytest.approx(expected["end_s"] - expected["start_s"], abs=0.3)
    assert box_iou(event["box_xyxy"], expected["box_xyxy"]) > 0.9
    assert read_video(io.BytesIO(clip))[-1][0] > length_s + 2

    with RunningByre(tmp_path, "--motion-only") as box:
        assert box.get(f"{box.base}/api/v1/events/{event['id']}").status_code == 200
        assert byre("test-alert", "--data-dir", box.data_dir).stdout.startswith("recipient 1: ")
        children = box.children()
        box.process.kill()
        wait_for(lambda: gone(children))


def test_the_night_mount_over_rtsp(tmp_path, reference, rtsp, record_property):
    video, labelled_s = reference / "footage/barn/night-mount.mp4", 39.3
    expected = analysed_mount(video)
    with (
        Receiver() as receiver,
        RunningByre(tmp_path, rtsp.url("open/night"), "--webhook", receiver.url),
    ):
        # The clip ends 11 s after the mount begins, but a camera would go on; so it loops.
        with rtsp.playing(video, "open/night") as began_s:
            ((alerted_s, event),) = wait_for(lambda: receiver.of("event.created"), 85)
            pictures = read_video(io.BytesIO(fetch_clip(event)))
            record_property("alert_after_s", alerted_s - began_s - labelled_s)
            record_property("clip_after_s", time.time() - alerted_s)
        ((_, ready),) = wait_for(lambda: receiver.of("clip.ready"))
    assert ready["id"] == event["id"]
    start_s, end_s = (seconds(event[key]) - began_s for key in ("started_at", "ended_at"))
    assert (start_s, end_s) == pytest.approx((expected["start_s"], expected["end_s"]), abs=1.5)
    assert (event["action"], event["model"]) == ("mounting", expected["model"])
    assert box_iou(event["box_xyxy"], expected["box_xyxy"]) > 0.6
    assert pictures[-1][0] == pytest.approx(end_s - start_s + 10, abs=0.5)

    # The clip's first and last pictures are found in the source, around the labelled mount.
    source = [(t_s, grey[::8, ::8].astype(int)) for t_s, grey in read_video(video)]
    first_s, last_s = (
        min(source, key=lambda known, grey=grey: abs(known[1] - grey[::8, ::8]).mean())[0]
        for _, grey in (pictures[0], pictures[-1])
    )
    assert first_s < labelled_s - 2
    assert last_s > expected["end_s"] or last_s < first_s

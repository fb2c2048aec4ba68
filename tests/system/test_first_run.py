"""From an empty folder to an alert on the phone, with only a browser, and through a power cut."""

import io
import re
import threading
import time
from contextlib import closing, contextmanager

import psutil
from playwright.sync_api import expect

from byre_lab.sim import Barn, Spec
from tests.ingest.videos import read_video
from tests.notify.sample_site import Receiver
from tests.notify.web.browser import chromium, look, open_page, press, shows, shows_page, visit
from tests.onvif import USER, OnvifCamera, Profile
from tests.rtsp import PASSWORD
from tests.servers import wait_for
from tests.system.processes import RunningByre, byre, gone
from tests.system.test_up import seconds

MAIN, SUB = "locked/first-run", "locked/first-run-sub"


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def name_the_barn(page):
    shows_page(page, "Welcome to Byre")
    expect(page.get_by_label("Time zone")).to_have_value("Pacific/Auckland")  # the browser's
    page.get_by_label("Name of the barn").fill("Seán's yard")
    look(page, "guide-1-barn")
    press(page, "Next")


def add_the_camera(page, camera):
    shows_page(page, "Add a camera")
    assert camera.searches == 0
    press(page, "Search for cameras")
    shows(page, "Barn Eye BE-4")
    look(page, "guide-2-found")
    page.get_by_role("button", name="Barn Eye BE-4").click()
    page.get_by_label("User").fill(USER)
    page.get_by_label("Password").fill("a wrong one")
    press(page, "Connect")
    shows(page, "refused the user name or password")
    look(page, "guide-2-login")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Connect")
    expect(page.get_by_alt_text("What the camera sees")).to_have_js_property("naturalWidth", 640)
    page.get_by_label("Name of the camera").fill("Mary's pen")
    look(page, "guide-2-picture")
    press(page, "Save camera")
    shows(page, "Mary's pen is added")
    look(page, "guide-2-added")
    follow(page, "Next")


def add_the_person(page, phone):
    page.get_by_label("Name of the person").fill("Seán")
    look(page, "guide-3-telegram")
    press(page, "ntfy")
    page.get_by_text("I have my own ntfy server").click()
    page.get_by_label("Server").fill(f"http://{phone.address}")
    look(page, "guide-3-ntfy")
    press(page, "Send a test and save")
    shows(page, "Seán is added")
    assert [request.json["title"] for request in phone.requests] == ["A test from Byre"]
    look(page, "guide-3-added")
    follow(page, "Next")


def finish(page):
    shows_page(page, "Byre on your phone")
    look(page, "guide-4-phone")
    follow(page, "Next")
    shows(page, "byre autostart")
    look(page, "guide-5-done")
    follow(page, "Finish")
    shows_page(page, "Cameras")


def cut_the_power(box):
    processes = [psutil.Process(box.process.pid), *box.children()]
    for act in (psutil.Process.suspend, psutil.Process.kill):  # so that none sees another go
        for process in processes:
            act(process)
    wait_for(lambda: gone(processes))


def alerts_with_clips(phone):
    """ntfy takes a clip as the body, and the words in headers."""
    return [request for request in phone.requests if request.body[4:8] == b"ftyp"]


def confirm_and_inseminate(page):
    page.get_by_role("navigation").get_by_role("link", name="Review").click()
    page.get_by_role("link", name="Mary's pen").first.click()
    page.get_by_label("Cow underneath").fill("412")
    press(page, "Right")
    shows(page, "Last answer: Right, cow 412")
    open_page(page, "")
    press(page, "Inseminated just now")
    shows(page, "insemination recorded")


@contextmanager
def filming(rtsp, video):
    """The pen is still until the cue that this yields is set, and then one cow mounts, once."""
    cue = threading.Event()
    with (
        rtsp.playing(video, MAIN, loop=False, cue=cue),
        rtsp.playing(video, SUB, loop=False, cue=cue),
    ):
        yield cue


def see_a_mount_told(box, cue, phone):
    wait_for(lambda: re.search(r'byre_stage_seconds_count{stage="undistort"} [1-9]', box.metrics()))
    before = len(alerts_with_clips(phone))
    cue.set()
    (alert,) = wait_for(lambda: alerts_with_clips(phone)[before:], 120)
    assert "heat in Mary's pen" in alert.headers["X-Title"]
    assert read_video(io.BytesIO(alert.body))[-1][0] > 5


def test_from_an_empty_folder_to_an_alert_and_through_a_power_cut(tmp_path, rtsp, monkeypatch):
    # A near and early mount: this is a test of the set-up, not of the model.
    spec = Spec(seed=5, duration_s=18, cows=4, infrared=False, script=("mounting",))
    video = Barn(spec).record(tmp_path / "mount.mp4").path
    profiles = [Profile(rtsp.url(MAIN)), Profile(rtsp.url(SUB), (640, 360))]
    with OnvifCamera(profiles) as camera, closing(Receiver()) as phone:
        monkeypatch.setenv("BYRE_DISCOVERY_TARGET", camera.discovery_target)
        monkeypatch.setenv("BYRE_MOTION_ONLY", "1")
        with (
            chromium() as browser,
            RunningByre(tmp_path) as box,
            visit(browser, "phone", box.base) as page,
            filming(rtsp, video) as cue,
        ):
            link = byre("link", "--data-dir", box.data_dir).stdout
            page.goto(re.search(r"http\S+#token=\S+", link)[0])
            name_the_barn(page)
            add_the_camera(page, camera)
            add_the_person(page, phone)
            finish(page)
            see_a_mount_told(box, cue, phone)
            # Otherwise the next mount would join her heat, and wait for a digest.
            confirm_and_inseminate(page)
            cut_the_power(box)
        assert PASSWORD not in (box.data_dir / "byre.yaml").read_text() + box.output

        restarted_s = time.time()
        with filming(rtsp, video) as cue, RunningByre(tmp_path) as box:
            see_a_mount_told(box, cue, phone)
            second, first = box.get(f"{box.base}/api/v1/events?action=mounting").json()["items"]
            assert seconds(first["ended_at"]) < restarted_s < seconds(second["started_at"])
            assert first["cow"] == "412"
            assert box.get(first["clip_url"]).status_code == 200

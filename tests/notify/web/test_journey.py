"""A new user's first heat, from `byre up` to the export, on a phone and on a desktop."""

import csv
import json
import re
from contextlib import ExitStack

import av
import pytest
from playwright.sync_api import expect

from byre_lab.sim import Barn, Spec
from tests.notify.web.browser import (
    SIZES,
    chromium,
    exported,
    go,
    look,
    press,
    shows,
    tap,
    visit,
    wait_for_video,
)
from tests.servers import wait_for
from tests.system.processes import RunningByre

CONFIG = """\
# One camera for each size of screen.
barns:
  - id: home
    timezone: Europe/Dublin
    cameras:
      - id: phone
        url: before.mp4
      - id: desktop
        url: before.mp4
"""


def cut_start(video, start):
    """The first seconds, in which nothing happens yet."""
    with av.open(video) as source, av.open(start, "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        for packet in source.demux(video=0):
            if packet.pts is not None and packet.pts * packet.time_base < 2:
                packet.stream = stream
                target.mux(packet)


def set_up_camera(page, name):
    go(page, "Cameras")
    page.locator("section", has_text=f"Pens: {name}").get_by_role("link", name="Set up").click()
    tap(page, (0.02, 0.05), (0.98, 0.05), (0.98, 0.98), (0.02, 0.98))
    page.get_by_label("Name of the new pen").fill(f"{name} pen")
    press(page, "Save set-up")
    expect(page.get_by_text("Saved.")).to_be_visible()
    look(page, "journey-1-set-up")


def follow_alert(page, alert, cow):
    page.goto(re.search(r"Review: (\S+)", alert["message"])[1])
    wait_for_video(page)
    expect(page.locator(".box.during")).to_be_visible()
    look(page, "journey-2-alert")
    page.get_by_label("Cow underneath").fill(cow)
    press(page, "Right")
    shows(page, f"Last answer: Right, cow {cow}")
    look(page, "journey-3-confirmed")
    page.get_by_role("link", name="Her heat", exact=True).click()
    page.get_by_text("Export this heat").click()


@pytest.mark.accuracy
def test_from_the_first_start_to_an_exported_heat(tmp_path, receiver):
    # A near and early mount: this is a test of the pages, not of the model.
    spec = Spec(seed=5, duration_s=18, cows=4, infrared=False, script=("mounting",))
    video = Barn(spec).record(tmp_path / "mount.mp4").path
    cut_start(video, tmp_path / "before.mp4")
    config = tmp_path / "farm.yaml"
    config.write_text(CONFIG)
    words = ["--config", config, "--motion-only", "--notify", receiver.person()["notify"]]
    with chromium() as browser, RunningByre(tmp_path, *words) as box, ExitStack() as stack:
        pages = {size: stack.enter_context(visit(browser, size, box.base)) for size in SIZES}
        for size, page in pages.items():
            wait_for(
                lambda size=size: box.get(f"{box.base}/api/v1/cameras/home/{size}/still").is_success
            )
            page.goto("/")
            page.get_by_label("Token").fill((box.data_dir / "api-token").read_text().strip())
            press(page, "Sign in")
            set_up_camera(page, size)

        # Only now does a cow mount, however long the set-up took.
        edited = config.read_text().replace("before.mp4", video.name)
        config.write_text(edited.replace("alerts:\n", f"alerts:\n  public_url: {box.base}\n"))

        def alert_of(size):
            alerts = receiver.got("/person")
            return next((told for told in alerts if f"heat in {size} pen" in told["title"]), None)

        alerts = {size: wait_for(lambda size=size: alert_of(size), 120) for size in SIZES}
        for cow, (size, page) in zip(("412", "7"), pages.items(), strict=True):
            follow_alert(page, alerts[size], cow)
            (row,) = csv.DictReader(exported(page, "Export CSV").splitlines())
            assert (row["cow"], row["pen"], row["mounts"]) == (cow, size, "1")
            assert row["pen_name"] == f"{size} pen"
            (member,) = json.loads(exported(page, "Heats"))["member"]
            assert member["animal"]["id"] == cow
            go(page, "Today")
            expect(page.get_by_role("link", name=f"Cow {cow}")).to_contain_text("Inseminate in")
            look(page, "journey-4-today")

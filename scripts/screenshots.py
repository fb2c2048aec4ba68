"""Takes the pictures of the farmer's guide, by following it in Chromium on a simulated barn.

`make screenshots` runs it.
"""

import tempfile
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import cv2
import numpy as np
from playwright.sync_api import Page, expect

from byre_lab.sim import Barn
from byre_lab.sim.suites import DEMO
from tests.notify.web.browser import chromium, go, press, settle, tap, visit, wait_for_video
from tests.notify.web.test_journey import cut_start
from tests.rtsp import RtspServer
from tests.servers import wait_for
from tests.system.processes import RunningByre

PICTURES = Path("docs/farmer/pictures")
WEBP_QUALITY = 80
CONFIG = """\
barns:
  - id: home
    timezone: Europe/Dublin
    cameras:
      - id: north
        url: before.mp4
"""
#: The corners of the pen's floor, as fractions of the picture.
PEN = ((0.02, 0.2), (0.3, 0.1), (0.98, 0.42), (0.98, 0.97), (0.02, 0.97))
#: Each cow's number and name, and the days since she calved.
HERD = {"412,Daisy": 64, "208,Clover": 71, "77,Bramble": 20}
#: Where the clip is paused: it starts 5 s before the mount.
MID_MOUNT_S = 7.5


def save(page: Page, name: str) -> None:
    expect(page.locator("#toast")).to_be_hidden()
    settle(page)
    png = page.screenshot()
    picture = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR)
    cv2.imwrite(PICTURES / f"{name}.webp", picture, [cv2.IMWRITE_WEBP_QUALITY, WEBP_QUALITY])


def wait_for_picture(page: Page, name: str) -> None:
    expect(page.get_by_alt_text(name)).not_to_have_js_property("naturalWidth", 0)


def try_camera(page: Page, folder: Path, video: Path) -> None:
    with closing(RtspServer(folder)) as server, server.playing(video, "open/north"):
        page.goto("/#/guide/camera")
        page.get_by_text("Or type its address").click()
        page.get_by_label("Brand").select_option(label="Another brand: type its stream's address")
        page.get_by_label("Stream", exact=True).fill(server.url("open/north"))
        press(page, "Continue")
        wait_for_picture(page, "What the camera sees")
    page.get_by_label("Name of the camera").fill("Heifer pen")
    page.get_by_label("Name of the camera").blur()
    save(page, "guide")


def draw_pen(page: Page) -> None:
    go(page, "Cameras")
    page.get_by_role("link", name="Set up").click()
    tap(page, *PEN)
    page.get_by_label("Name of the new pen").fill("heifers")
    press(page, "Save set-up")
    expect(page.get_by_text("Saved.")).to_be_visible()
    save(page, "pen")


def import_herd(page: Page, folder: Path) -> None:
    today = datetime.now(UTC).date()
    rows = [f"{cow},heifers,{today - timedelta(days)},open" for cow, days in HERD.items()]
    herd_list = folder / "herd.csv"
    herd_list.write_text("\n".join(["Number,Name,Pen,Calving date,Status", *rows]))
    go(page, "Cows")
    page.get_by_role("link", name="Import a herd list").click()
    page.get_by_label("CSV file").set_input_files(herd_list)
    press(page, f"Import {len(HERD)} cows")
    expect(page.get_by_text("Imported")).to_be_visible()


def review_mount(page: Page, event_id: str) -> None:
    page.goto(f"/#/review/{event_id}")
    wait_for_video(page)
    page.locator("video").evaluate(
        """(video, time) => new Promise(done => {
            video.addEventListener('seeked', done);
            video.pause();
            video.controls = false;
            video.currentTime = time;
        })""",
        MID_MOUNT_S,
    )
    expect(page.locator(".box.during")).to_be_visible()
    page.get_by_label("Cow underneath").fill("412")
    page.get_by_label("Cow underneath").blur()
    wait_for_picture(page, "A close-up")
    save(page, "review")
    press(page, "Right")
    page.get_by_role("link", name="Go to Today").click()


def open_record(page: Page) -> None:
    expect(page.get_by_role("button", name="Inseminated just now")).to_be_visible()
    save(page, "today")
    page.get_by_role("link", name="Cow 412").click()
    wait_for_picture(page, "A close-up")
    save(page, "heat")
    press(page, "Inseminated just now")
    expect(page.get_by_text("The insemination is recorded.")).to_be_visible()
    page.get_by_role("link", name="Her record").click()
    wait_for_picture(page, "Her latest close-up")
    save(page, "cow")


def follow_the_guide(folder: Path) -> None:
    video = Barn(DEMO).record(folder / "mount.mp4").path
    cut_start(video, folder / "before.mp4")
    config = folder / "byre.yaml"
    config.write_text(CONFIG)
    with chromium() as browser, RunningByre(folder, "--config", config, "--motion-only") as box:
        api = f"{box.base}/api/v1"
        sign_in = f"/#token={(box.data_dir / 'api-token').read_text().strip()}"
        wait_for(lambda: box.get(f"{api}/cameras/home/north/still").is_success)
        with visit(browser, "desktop", box.base) as page:
            page.goto(sign_in)
            draw_pen(page)
            import_herd(page, folder)

        # The cow mounts only once the pen is drawn.
        config.write_text(config.read_text().replace("before.mp4", video.name))
        mounts = wait_for(lambda: box.get(f"{api}/events?action=mounting").json()["items"], 120)
        with visit(browser, "phone", box.base) as page:
            page.goto(sign_in)
            review_mount(page, mounts[0]["id"])
            open_record(page)
            try_camera(page, folder, video)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        follow_the_guide(Path(temporary))

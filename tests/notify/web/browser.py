"""Real Chromium, at the size of a phone and of a desktop."""

import os
import shutil
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

SIZES = {
    "phone": {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True},
    "desktop": {"viewport": {"width": 1280, "height": 800}},
}
#: Far from the barns, whose clocks the pages must keep to.
_DEVICE = {"locale": "en-IE", "timezone_id": "Pacific/Auckland"}
_OFFLINE_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
expect.set_options(timeout=60_000)


@contextmanager
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=_OFFLINE_FLAGS)


@contextmanager
def visit(browser, size, base_url):
    """A page that must raise no error, break no security policy and load nothing from elsewhere."""
    faults = []
    with browser.new_context(base_url=base_url, **_DEVICE, **SIZES[size]) as context:
        page = context.new_page()
        page.set_default_timeout(60_000)
        own = (base_url, f"blob:{base_url}", "data:")
        page.on("request", lambda asked: asked.url.startswith(own) or faults.append(asked.url))
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        try:
            yield page
        finally:
            assert not faults


def keep_time(page, farm):
    page.clock.set_fixed_time(datetime.fromtimestamp(farm.now_s, UTC))


def come_back(page):
    """As when a phone is taken out of a pocket. An open page's timer does the same."""
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


def look(page, name):
    """Checks that nothing runs off the side, and saves screenshots in `BYRE_SCREENSHOTS`."""
    width = page.viewport_size["width"]
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    if folder := os.environ.get("BYRE_SCREENSHOTS"):
        settle(page)
        for scheme in ("dark", "light"):
            page.emulate_media(color_scheme=scheme)
            page.screenshot(path=Path(folder, f"{name}-{width}-{scheme}.png"))


def settle(page):
    """Waits out the moment after a change in which the app takes no taps."""
    page.evaluate("""() => new Promise(done => {
        const check = () => document.body.classList.contains("settling") || done();
        new MutationObserver(check).observe(document.body, { attributes: true });
        check();
    })""")


def press(page, name, within=None):
    settle(page)
    (within or page).get_by_role("button", name=name, exact=True).click()


def shows(page, *texts):
    for text in texts:
        expect(page.get_by_text(text).locator("visible=true").first).to_be_visible()


def shows_page(page, title):
    expect(page.get_by_role("heading", name=title, level=1, exact=True)).to_be_visible()


def go(page, section):
    page.get_by_role("navigation").get_by_role("link", name=section).click()
    shows_page(page, section)


def open_page(page, path):
    """As from a link in a message: the app starts afresh."""
    page.goto("about:blank")
    page.goto(f"/#/{path}")
    expect(page.get_by_role("heading", level=1)).to_be_visible()


def exported(page, button):
    with page.expect_download() as download:
        press(page, button)
    return download.value.path().read_text("utf-8-sig")


def tap(page, *points):
    """Points are fractions of the snapshot."""
    area = page.get_by_label("Drawing area")
    for x, y in points:
        box = area.bounding_box()
        area.click(position={"x": x * box["width"], "y": y * box["height"]})


def wait_for_video(page):
    """Until it has really played."""
    video = page.locator("video")
    video.evaluate("v => new Promise(done => v.addEventListener('timeupdate', done))")
    assert video.evaluate("v => v.videoWidth") > 0

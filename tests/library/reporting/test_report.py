"""`byre analyze --out`, `byre.report` and `byre import`, on the night when the clocks go back."""

import csv
import json
import os
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

import byre
from byre import analysis, pipeline, workers
from byre.reporting import page as report_page
from byre_cli.main import app
from tests.ingest.videos import read_video
from tests.notify.sample_site import SampleSite
from tests.notify.web.browser import SIZES, chromium, look
from tests.recorders import record

#: Half an hour before the clocks go back, which they do at 01:00 UTC.
FIRST = datetime(2025, 10, 26, 0, 30, tzinfo=UTC)
LATER = FIRST + timedelta(hours=7)
MOUNT_AT = timedelta(seconds=3.9)
ABOUT = timedelta(seconds=1)
CAMERAS = [{"id": "north", "name": "<b>North</b>"}, {"id": "south", "pen": "north"}]
CONFIG = {
    "barns": [{"id": "home", "timezone": "Europe/Dublin", "cameras": CAMERAS}],
    "alerts": {"heats": {"inseminate_h": [5, 13]}},
}


def name(camera, start):
    return f"{camera}_{start:%Y%m%dT%H%M%S}Z.mp4"


@pytest.fixture(scope="module")
def night(demo, tmp_path_factory):
    """Two cameras of one pen. The first mount is cut in two, and both see the second."""
    folder = tmp_path_factory.mktemp("night")
    recordings = folder / "recordings"
    record(demo, recordings / name("north", FIRST), 0, 6)
    record(demo, recordings / name("north", FIRST + timedelta(seconds=6)), 6, 14)
    for camera in ("north", "south"):
        record(demo, recordings / name(camera, LATER), 0, 12)
    (recordings / name("north", FIRST + timedelta(hours=1))).write_text("not video")
    (folder / "byre.yaml").write_text(json.dumps(CONFIG))
    return folder


@pytest.fixture(scope="module")
def found(night, backbone):
    """With tracks. The look is slow, and the guide's test has it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pipeline, "when_needed", lambda _: lambda: None)
        patch.setattr(analysis, "siglip_is_at_hand", lambda _: True)
        return byre.report(night / "recordings", out=night / "out", config=night / "byre.yaml")


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_mounts_of_two_cameras_make_one_heat_by_the_configs_rules(found):
    (heat,) = found.heats
    assert (heat["pen"], heat["state"], heat["mounts"]) == ("north", "in_heat", 2)
    assert heat["first_mount_at"] == pytest.approx(FIRST + MOUNT_AT, abs=ABOUT)
    assert heat["inseminate_from"] - heat["first_mount_at"] == timedelta(hours=5)
    assert heat["uncertain"]
    mounts = [event for event in found.events if event["action"] == "mounting"]
    assert [(each["camera"], each["heat"]) for each in mounts] == [
        *(("north", 1), ("north", 1), ("south", 1))
    ]
    assert [problem.rpartition(": ")[2] for problem in found.problems] == ["not a video file"]


def test_pandas_takes_the_rows_as_they_are(found):
    events, heats, budgets = map(pd.DataFrame, (found.events, found.heats, found.budgets))
    assert str(events.started_at.dt.tz) == str(heats.inseminate_until.dt.tz) == "UTC"
    assert list(budgets.local_time.dt.hour) == [1, 7]
    assert list(budgets.watched_s) == pytest.approx([14, 12], abs=1)
    assert budgets.animals.min() > 1
    assert events.query("action == 'mounting' and not near_miss").duration_s.between(3, 7).all()


def test_the_tables_have_the_same_rows_on_the_barns_clock(found, night):
    for kind in ("events", "heats", "budgets"):
        rows = getattr(found, kind)
        assert [list(row) for row in table(night / "out" / f"{kind}.csv")] == list(map(list, rows))
    heat = table(night / "out/heats.csv")[0]
    assert heat["local_time"].startswith("2025-10-26 01:30:0")
    assert (heat["first_mount_at"][-6:], heat["inseminate_from"][-6:]) == ("+01:00", "+00:00")
    assert datetime.fromisoformat(heat["inseminate_from"]) == found.heats[0]["inseminate_from"]


def test_a_clip_goes_on_across_the_cut(found, night, demo):
    first = next(event for event in found.events if event["clip"])
    clip, source = read_video(night / "out" / first["clip"]), read_video(demo)
    assert clip[-1][0] > 12
    for (t_s, shown), (source_s, filmed) in zip(clip, source, strict=False):
        assert t_s == pytest.approx(source_s, abs=0.01)
        assert np.abs(shown.astype(int) - filmed).mean() < 5


def test_the_page_works_alone_on_a_phone(found, night, tmp_path):
    alone = Path(shutil.copy(night / "out/report.html", tmp_path))
    with chromium() as browser:
        page, asked = browser.new_page(**SIZES["phone"]), []
        page.on("request", lambda request: asked.append(request.url))
        page.goto(alone.as_uri())
        look(page, "report")
        text = page.locator("body").inner_text()
        expect(page.locator(".strip .mount")).to_have_count(3)
        watched = sum(bar.bounding_box()["width"] for bar in page.locator("rect.partly").all())
        assert 0 < watched < 5, "seconds of video must not pass for a watched day"
        assert page.locator("rect.watched").count() == 0
        assert page.locator("video").first.evaluate("v => v.play().then(() => v.duration)") > 12
    assert [url for url in asked if not url.startswith("data:")] == [alone.as_uri()]
    for words in (
        "<b>North</b>",
        "Sun 26 Oct 2025, 01:30 IST",
        "Sun 26 Oct 2025, 05:30 to 13:30",
        "from the files' names",
        "north_20251026T013000Z.mp4: not a video file",
    ):
        assert words in text


def test_a_clip_with_no_date_is_given_none(demo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(report_page, "_INSIDE_BYTES", 0)
    record(demo, tmp_path / "=1+1.mp4", 0, 12)
    words = ["analyze", ".", "--motion-only", "--out", "out", "--json"]
    printed = CliRunner().invoke(app, words, catch_exceptions=False).stdout
    (heat,), events = table(Path("out/heats.csv")), table(Path("out/events.csv"))
    assert [json.loads(line)["id"] for line in printed.splitlines()] == [e["id"] for e in events]
    assert (heat["file"], float(heat["start_s"])) == ("'=1+1.mp4", pytest.approx(3.9, abs=1))
    assert not any(heat[each] for each in ("first_mount_at", "inseminate_from", "local_time"))
    (clip,) = Path("out/clips").iterdir()
    text = Path("out/report.html").read_text()
    assert f'src="clips/{clip.name}"' in text
    assert "Jan 1970" not in text

    again = pd.DataFrame(byre.analyze(".", motion_only=True))
    assert list(again.id) == [e["id"] for e in events], "the report's clips are not recordings"
    assert again.started_at.isna().all()


def test_an_import_shows_in_the_app_once_and_alerts_nobody(night, settings, demo, monkeypatch):
    farm = SampleSite(settings, datetime.now(UTC).timestamp())
    barns = [{"id": "home", "cameras": [{"id": "c1", "name": "North", "pen": "heifers"}]}]
    farm.configure({"webhook": "http://127.0.0.1:9/none"}, barns=barns)
    undated = record(demo, settings.data_dir / "clip.mp4", 0, 4)
    monkeypatch.setattr(os, "nice", lambda _: None)  # which would outlast this test
    monkeypatch.setattr(workers, "CORES", 1)

    def run_import(*more):
        sources = str(night / "recordings"), *more
        options = "--motion-only", "--data-dir", str(settings.data_dir)
        return CliRunner().invoke(app, ["import", *sources, *options])

    first = run_import(str(undated))
    assert first.stdout.startswith("Imported 3 mounts"), first.exception
    assert isinstance(first.exception, byre.InputError)
    assert "clip.mp4: its date and time are not known" in str(first.exception)
    assert [(h["pen"], h["mounts"]) for h in farm.heats()] == [("heifers", 2), ("south", 1)]
    assert [each["camera"] for each in farm.get("/footage")["items"]] == ["c1", "south"]
    events = farm.get("/events", action="mounting")["items"]
    assert farm.client(None).get(events[-1]["clip_url"]).content[4:8] == b"ftyp"

    farm.does("PUT", f"/events/{events[0]['id']}/verdict", verdict="wrong")
    before = farm.get("/events"), farm.heats(), farm.get("/footage")
    assert run_import().stdout.startswith("Imported 0 mounts")
    assert (farm.get("/events"), farm.heats(), farm.get("/footage")) == before

    for other_place in ("--start", "2025-01-05 12:00"), ("--camera", "yard"):
        refused = run_import(*other_place)
        assert "it was imported before, as camera c1 of home" in str(refused.exception)
    assert (farm.get("/events"), farm.heats(), farm.get("/footage")) == before
    assert run_import("--undo", "--camera", "North").stdout.startswith("Took back")
    assert [each["camera"] for each in farm.get("/footage")["items"]] == ["south"]
    assert run_import("--undo").stdout.startswith("Took back")
    assert [e["id"] for e in farm.get("/events")["items"]] == [events[0]["id"]]
    assert len(list(settings.data_dir.rglob("*.jpg"))) == 1
    assert "none of these files has been imported" in str(run_import("--undo").exception)
    assert farm.get("/deliveries")["items"] == []
    farm.close()

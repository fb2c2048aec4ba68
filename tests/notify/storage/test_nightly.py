"""The nightly backup."""

import os
import shutil
import time
from contextlib import closing

import pytest
from typer.testing import CliRunner

from byre_cli.main import app
from byre_notify.storage import backup, nightly
from byre_shared.settings import Settings
from tests.notify.sample_site import DAY, HOUR, NOON, SampleSite, at

MB = 10**6


@pytest.fixture
def folder(farm):
    return farm.settings.data_dir / "backups"


def look(job, farm, *times_s):
    for farm.now_s in times_s:
        job.look()


def made(folder):
    return [each.made_s for each in nightly.kept_in(folder)]


def problem(farm):
    return "".join(p["text"] for p in farm.get("/problems")["items"] if p["key"] == "backup")


def disk(monkeypatch, folder, total, others):
    """One on which the backups, and `others` bytes besides, take up room."""

    def usage(_):
        used = others + sum(each.size for each in nightly.kept_in(folder))
        return shutil._ntuple_diskusage(total, used, total - used)

    monkeypatch.setattr(shutil, "disk_usage", usage)


def old_backups(folder, count, size):
    folder.mkdir()
    for day in range(1, count + 1):
        with (folder / f"byre-2026-06-{day:02}-020000Z.zip").open("wb") as file:
            file.truncate(size)


def test_one_is_taken_each_night_or_as_soon_as_the_box_is_on_and_it_restores(
    farm, folder, tmp_path
):
    event, night = farm.sees(NOON - HOUR), at("2026-06-11T03:00+01:00")
    look(nightly.Nightly(farm.site), farm, 100, NOON, night - 60, night, night + 60)
    look(nightly.Nightly(farm.site), farm, night + 9 * HOUR, NOON + 3 * DAY, NOON + 3 * DAY + 60)
    assert made(folder) == [NOON, night, NOON + 3 * DAY]
    newest = nightly.kept_in(folder)[-1].path
    assert newest.stat().st_mode & 0o077 == 0
    (tmp_path / "new").mkdir()
    with closing(SampleSite(Settings(data_dir=tmp_path / "new"))) as new, newest.open("rb") as file:
        backup.restore(new.site, file)
        assert [each["id"] for each in new.get("/events")["items"]] == [event.id]


def test_seven_are_kept_and_only_what_byre_left_is_deleted(farm, folder):
    old_backups(folder, 9, 1)
    own, draft = folder / "byre-before-the-move.zip", folder / ".0a1b2c3d.byre-2026-06-09.zip"
    copy = farm.settings.data_dir / "backup-abcd1234" / "byre.db"
    copy.parent.mkdir()
    for each in (own, draft, copy):
        each.touch()
    os.utime(copy, (0, 0))
    look(nightly.Nightly(farm.site), farm, NOON)
    assert made(folder) == [at(f"2026-06-0{day}T02:00Z") for day in range(4, 10)] + [NOON]
    assert (own.exists(), draft.exists(), copy.parent.exists()) == (True, False, False)


def test_backups_from_a_clock_that_ran_ahead_do_not_stop_new_ones(farm, folder):
    old_backups(folder, 9, 1)
    look(nightly.Nightly(farm.site), farm, NOON - 100 * DAY)
    assert made(folder)[0] == NOON - 100 * DAY


def test_together_they_take_a_tenth_of_the_disk(farm, folder, monkeypatch):
    old_backups(folder, 5, 400 * MB)
    disk(monkeypatch, folder, 10_000 * MB, 0)
    look(nightly.Nightly(farm.site), farm, NOON)
    assert len(made(folder)) == 3


def test_old_ones_make_room_but_never_in_vain_and_a_failure_is_shown(farm, folder, monkeypatch):
    farm.configure(retention={"free_gb": 1})
    old_backups(folder, 3, 100 * MB)
    job, before = nightly.Nightly(farm.site), made(folder)
    disk(monkeypatch, folder, 10_000 * MB, 8_950 * MB)
    look(job, farm, NOON)
    assert made(folder) == before
    assert "The nightly backup failed: it needs 1.0 GB free" in problem(farm)

    disk(monkeypatch, folder, 10_000 * MB, 8_750 * MB)
    look(job, farm, NOON + 60)
    assert problem(farm)
    look(job, farm, NOON + HOUR)
    assert (made(folder), problem(farm)) == ([*before[1:], NOON + HOUR], "")


def test_a_folder_that_is_missing_is_not_made(farm, tmp_path):
    stick, job = tmp_path / "stick", nightly.Nightly(farm.site)
    farm.settings.config_path.write_text(f"backups: {{folder: {stick}}}")
    look(job, farm, NOON)
    assert f"there is no folder {stick}" in problem(farm)
    farm.settings.config_path.write_text("backups: {keep: 0}")
    look(job, farm, NOON + 60)
    assert not problem(farm)
    assert not stick.exists()


def test_a_job_that_fails_or_stops_running_is_shown(farm, tmp_path):
    def job(folder):
        return CliRunner().invoke(app, ["backup", "--nightly", str(folder)])

    assert job(tmp_path / "missing").exit_code

    farm.now_s = time.time() + 4 * HOUR
    assert "job has failed or not run" in problem(farm)
    assert job(tmp_path).exit_code == 0
    assert (len(made(tmp_path)), problem(farm)) == (1, "")
    farm.now_s += DAY
    assert problem(farm)

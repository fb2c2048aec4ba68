"""What an earlier run kept is used, unless anything that went into it has changed."""

import os

import pytest

from byre import analysis, kept, parts
from byre.analysis import Batch
from byre.pipeline import Outcome
from tests.recorders import record


@pytest.fixture
def analysed(loop, tmp_path, monkeypatch):
    """Runs over two parts, and gives the numbers of those that had to be analysed."""
    for hour in 0, 1:
        record(loop, tmp_path / f"north_202701050{hour}0000.mp4", 0, 3)
    monkeypatch.setattr(analysis, "WORTH_KEEPING_S", 0)
    hours = []

    def analyse(job, _):
        hours.append(int(job.video.start_s % 86400 // 3600))
        return Outcome(watched=[(job.video.start_s, job.video.end_s)])

    def run(**options):
        hours.clear()
        batch = Batch.of(tmp_path, **{"motion_only": True, "timezone": "UTC"} | options)
        assert all(findings.watched for findings in batch.run())
        return hours

    monkeypatch.setattr(parts, "analyse", analyse)
    assert (list(run()), run()) == ([0, 1], [])
    return run


def test_only_the_parts_of_new_and_changed_files_are_done_again(analysed, loop, tmp_path):
    record(loop, tmp_path / "north_20270105020000.mp4", 0, 3)
    assert analysed() == [2]
    path = tmp_path / "north_20270105010000.mp4"
    before = path.stat()
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"lavf"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert analysed() == [1]


def test_other_settings_models_or_code_do_all_again(analysed, tmp_path, monkeypatch):
    config, farm = tmp_path / "byre.yaml", tmp_path / "farm.npz"
    config.write_text("barns: [{id: barn, cameras: [{id: north, rotate: 90}]}]")
    farm.write_text("one model")
    for options in {"config": config}, {"model": farm}, {"fresh": True}:
        assert analysed(**options) == [0, 1]
    assert analysed(model=farm) == []
    farm.write_text("another model")
    assert analysed(model=farm) == [0, 1]
    monkeypatch.setattr(kept, "_code", lambda: "the next release")
    assert analysed() == [0, 1]


def test_what_a_crash_cut_short_is_done_again(analysed, tmp_path):
    for path in (tmp_path / ".cache/byre/analysis").iterdir():
        path.write_bytes(path.read_bytes()[:-5])
    assert analysed() == [0, 1]


def test_a_file_that_goes_during_the_run_is_named_and_its_part_is_not_kept(
    loop, tmp_path, monkeypatch
):
    monkeypatch.setattr(analysis, "WORTH_KEEPING_S", 0)
    paths = [record(loop, tmp_path / f"a_202701050{n}0000.mp4", 0, 8) for n in range(3)]
    batch = Batch.of(tmp_path, motion_only=True)
    paths[0].unlink()
    record(loop, paths[1], 0, 2)
    assert [bool(findings.watched) for findings in batch.run()] == [False, False, True]
    gone, shortened = batch.problems
    assert f"{paths[0]}: No such file" in gone
    assert f"{paths[1]}: it can no longer be read to its end" in shortened
    assert len(list((tmp_path / ".cache/byre/analysis").iterdir())) == 1

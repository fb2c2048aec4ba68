import json
import shutil

import pytest
from typer.testing import CliRunner

from byre_classify.mounts.model import load_model
from byre_cli.main import app
from byre_lab.datasets.labels import read_labels
from byre_shared.arrays import box_iou
from byre_shared.errors import InputError
from tests.ingest.videos import read_video, write_video
from tests.system.processes import byre


def run(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).stdout


def mounts_in(output):
    return [e for e in map(json.loads, output.splitlines()) if e["action"] == "mounting"]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    run("simulate", folder, "--demo")
    return read_labels(folder)[0]


def test_a_mount_is_one_event_at_its_time_and_place(demo):
    (label,) = (label for label in demo.labels if label.action == "mounting")
    (mount,) = mounts_in(run("analyze", demo.path, "--json", "--motion-only"))
    assert (mount["start_s"], mount["end_s"]) == pytest.approx((label.start_s, label.end_s), abs=1)
    assert box_iou(mount["box_xyxy"], label.box_xyxy) > 0.58
    assert {"id", "barn", "camera", "pen", "confidence", "model"} <= set(mount)
    assert mount["second_look"] is False


def test_the_second_look_is_named_in_the_event(demo, backbone):
    assert [m["second_look"] for m in mounts_in(run("analyze", demo.path, "--json"))] == [True]


def test_with_no_weights_motion_goes_on_alone(demo, tmp_path, monkeypatch):
    for name, value in {
        "HF_HUB_OFFLINE": 1,
        "HF_HOME": tmp_path,
        "XDG_CACHE_HOME": tmp_path,
    }.items():
        monkeypatch.setenv(name, str(value))
    done = byre("analyze", demo.path, "--json")
    assert "motion alone" in done.stderr
    assert [mount["second_look"] for mount in mounts_in(done.stdout)] == [False]


def test_the_table_and_the_render(demo, tmp_path):
    table = run("analyze", demo.path, "--motion-only", "--render", tmp_path / "out.mp4")
    assert "1 mount," in table
    assert read_video(tmp_path / "out.mp4")[-1][0] == pytest.approx(24, abs=0.5)
    with pytest.raises(InputError, match="already there"):
        run("analyze", demo.path, "--render", demo.path)


def test_bad_files_are_named_and_the_good_one_is_analysed(demo, tmp_path):
    shutil.copy(demo.path, tmp_path / "good [1].MP4")
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "text.mp4").write_text("not a video")
    sources = [tmp_path, tmp_path / "gone.mp4", "rtsp://user:hunter2@127.0.0.1/x"]
    done = byre("analyze", *sources, "--json", "--motion-only")
    assert (done.returncode, len(mounts_in(done.stdout))) == (2, 1)
    assert all(word in done.stderr for word in ("empty.mp4", "text.mp4", "gone.mp4", "byre up"))
    assert "Traceback" not in done.stderr
    assert "hunter2" not in done.stderr


def test_pens_name_events_and_leave_out_what_is_beyond_them(demo, tmp_path):
    config = tmp_path / "byre.yaml"
    config.write_text(
        """barns:
- id: home
  cameras:
  - {id: all, scene: {pens: [{id: heifers, polygon: [[0, 0], [1, 0], [1, 1], [0, 1]]}]}}
  - {id: edge, scene: {pens: [{id: corner, polygon: [[0, 0.9], [0.1, 0.9], [0, 1]]}]}}
"""
    )
    words = ["analyze", demo.path, "--json", "--motion-only", "--config", config]
    (mount,) = mounts_in(run(*words, "--camera", "home/all"))
    assert (mount["barn"], mount["camera"], mount["pen"]) == ("home", "all", "heifers")
    assert not mounts_in(run(*words, "--camera", "edge"))
    with pytest.raises(InputError, match="home/all, home/edge"):
        run(*words)


def test_a_model_trained_on_a_folder_per_action_is_used(demo, tmp_path):
    for camera in ("north", "south"):
        (tmp_path / "Mounting" / camera).mkdir(parents=True)
        shutil.copy(demo.path, tmp_path / "Mounting" / camera)
    model = tmp_path / "farm.npz"
    card = json.loads(run("train", tmp_path, "--out", model, "--json"))
    assert (card["based_on"], card["data"]["groups"]) == (load_model().name, 2)
    assert card["cross_validated"]["mounting"]["after"]["found"] == 2
    (mount,) = mounts_in(run("analyze", demo.path, "--json", "--motion-only", "--model", model))
    assert mount["model"] == card["model"]
    with pytest.raises(InputError, match="already there"):
        run("train", tmp_path, "--out", model)


def test_heats_are_simulated_from_the_outcome_of_a_labelled_mount(demo, tmp_path):
    words = ["evaluate", "heats", "--motion-only", "--heats", 20, "--json"]
    figures = json.loads(run(*words, demo.path.parent))
    assert (figures["mounts_that_alerted"], figures["told_within_an_hour"]) == (1, 1)
    assert "No day was rendered" in figures["method"]
    (tmp_path / "labels.csv").write_text(f"file,action,start_s,end_s\n{demo.path},,,\n")
    with pytest.raises(InputError, match="no labelled mount"):
        run(*words, tmp_path)


def test_a_report_shows_each_mistake(demo, tmp_path):
    shutil.copy(demo.path, tmp_path / "<b>.mp4")
    (tmp_path / "labels.csv").write_text("File;Action;Start;End\n<b>.mp4;Mounting;19,5;22\n")
    report = tmp_path / "report.html"
    summary = json.loads(run("evaluate", tmp_path, "--motion-only", "--json", "--report", report))
    assert (summary["false_mounts"], summary["actions"]["mounting"]["recall"]["count"]) == (1, 0)
    assert report.read_text().count("data:image/jpeg") == 2
    assert "<b>" not in report.read_text()


def test_a_name_that_the_terminal_cannot_spell_is_escaped(tmp_path, monkeypatch):
    video = write_video(tmp_path / "Хлев.mp4", 1, 4, size=(64, 48))
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    assert "\\u0425" in byre("analyze", video, "--motion-only").stdout

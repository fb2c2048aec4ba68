import json
import shutil
from dataclasses import replace

import pytest

from byre_classify.mounts.model import load_model
from byre_lab.sim import Barn
from byre_lab.sim.suites import DEMO
from tests.cli.test_analyze import run
from tests.ingest.videos import read_video, remux, write_video

HEADER = "file,action,start_s,end_s\n"
FIRST, SECOND = "north_20260301_100000.mp4", "north_20260301_100006.mp4"
CUT_S = 6


@pytest.fixture(scope="module")
def cut(tmp_path_factory):
    """A recorder's two files, cut inside a mount, and when that starts and ends."""
    folder, barn = tmp_path_factory.mktemp("recordings"), Barn(replace(DEMO, fps=4, duration_s=18))
    shots = list(barn.shots())
    (mount,) = (x for x in barn.labels([s.truth for s in shots]) if x.action == "mounting")
    assert mount.start_s + 1 < CUT_S < mount.end_s - 1
    for name, zero_s, length_s in ((FIRST, 0, CUT_S), (SECOND, CUT_S, 12)):

        def draw(t_s, _size, zero_s=zero_s):
            return shots[round((zero_s + t_s) * 4)].luma

        write_video(folder / name, length_s, 4, size=barn.size, draw=draw)
    return folder, mount.start_s, mount.end_s


def scores(*words):
    return [
        json.loads(line) for line in run("evaluate", *words, "--motion-only", "--json").splitlines()
    ]


def mounts(summary):
    recall = summary["actions"]["mounting"]["recall"]
    return recall["count"], recall["of"], summary["false_mounts"]


def export(path, files, *events):
    header = "Observation id,Source,Subject,Behavior,Start (s),Stop (s)\n"
    rows = (f"day,player #1:{';'.join(files)},Bess,{','.join(map(str, e))}\n" for e in events)
    path.write_text(header + "".join(rows))
    return path


def test_a_mount_across_a_cut_is_scored_once_and_what_cannot_be_is_named(cut, tmp_path):
    folder, start_s, end_s = cut
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    (tmp_path / "broken.mp4").write_text("no video")
    (tmp_path / "labels.csv").write_text(
        f"{HEADER}{FIRST},mounting,{start_s},{CUT_S}\n{SECOND},mounting,0,{end_s - CUT_S}\n"
        f"{SECOND},mounting,70,75\n{SECOND},lying down,1,2\nbroken.mp4,mounting,1,2\n"
    )
    report = tmp_path / "report.html"
    (summary,) = scores(tmp_path, "--report", report)
    assert (mounts(summary), summary["videos"]) == ((1, 1, 0), 2)
    assert (summary["heats_found"]["count"], summary["false_heats"]) == (1, 0)
    places = [place for one in summary["labels_not_scored"] for place in one["where"]]
    ends = [f"{SECOND} at 70.0 s", "broken.mp4 at 1.0 s", f"{SECOND} at 1.0 s"]
    assert places == [f"{tmp_path}/{end}" for end in ends]
    assert all(text in report.read_text() for text in (*places, "Heats found", "False heats"))


def test_a_cameras_unlisted_recordings_have_no_mount(cut, tmp_path):
    (tmp_path / "labels.csv").write_text(f"{HEADER}{SECOND},mounting,8,9\n")
    printed = run("evaluate", tmp_path, "--recordings", cut[0], "--motion-only")
    rows = [" ".join(line.replace("│", "").split()) for line in printed.splitlines()]
    starts = ["Footage 2 videos", "False mounts 1:", "Heats found 0 of 1", "False heats 1,"]
    assert all(any(row.startswith(start) for row in rows) for start in starts)
    assert "taken to have no mount: 1" in printed


def test_a_boris_observation_joins_files_of_any_name(cut, tmp_path):
    folder, start_s, _ = cut
    shutil.copy(folder / FIRST, tmp_path / "z.mp4")
    shutil.copy(folder / SECOND, tmp_path / "a.mp4")
    pressed_s = start_s + 2
    labels = export(tmp_path / "e.csv", ["z.mp4", "a.mp4"], ("mount", pressed_s, pressed_s))
    (summary,) = scores(labels)
    assert mounts(summary) == (1, 1, 0)
    assert any("matched by time alone" in note for note in summary["notes"])


def test_what_a_model_was_trained_on_is_kept_apart_under_any_name(cut, tmp_path):
    folder, start_s, end_s = cut
    model, events = tmp_path / "farm.npz", [("mount", start_s, end_s), ("walking", 0, 6)]
    labels = export(tmp_path / "first.csv", [FIRST, SECOND], *events)
    card = json.loads(run("train", labels, "--recordings", folder, "--out", model, "--json"))
    assert (list(card["cross_validated"]), "trained_on" in card) == (["mounting"], False)

    remux(folder / FIRST, tmp_path / "renamed.ts")
    others = read_video(folder / SECOND)
    write_video(tmp_path / FIRST, 12, 4, size=(640, 360), draw=lambda t, _: others[round(t * 4)][1])
    labels = export(tmp_path / "both.csv", ["renamed.ts", FIRST], ("mount", start_s, end_s))
    new, seen = scores(labels, "--model", model)
    assert (new["set"], new["trained_on"], mounts(new)) == (
        "oblique, motion only",
        False,
        (0, 0, 0),
    )
    assert (seen["set"], mounts(seen)) == ("oblique, motion only, trained on", (1, 1, 0))
    assert (new["hours"], seen["hours"]) == (0.003, 0.002)
    assert any(f"1 of the 2 videos: {tmp_path}/renamed.ts." in note for note in new["notes"])


def test_a_model_with_no_record_says_so_and_so_does_one_built_on_it(cut, tmp_path):
    shipped, (folder, start_s, end_s) = load_model(), cut
    earlier = replace(shipped, card=shipped.card | {"name": "farm", "data": {"videos": 3}})
    (tmp_path / "earlier.npz").write_bytes(earlier.to_bytes())
    labels = export(tmp_path / "e.csv", [FIRST, SECOND], ("mount", start_s, end_s))
    words = [labels, "--recordings", folder, "--model"]
    run("train", *words, tmp_path / "earlier.npz", "--out", tmp_path / "later.npz")
    for name, is_seen in (("earlier.npz", False), ("later.npz", True)):
        (summary,) = scores(*words, tmp_path / name)
        assert summary["trained_on"] is is_seen
        assert any("does not record which videos" in note for note in summary["notes"])

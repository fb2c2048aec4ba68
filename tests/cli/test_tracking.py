import csv
import json
from itertools import count

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from byre.follow import Step
from byre.pipeline import Job, analyse
from byre_cli.commands import evaluate_tracking, track
from byre_lab.datasets.sequences import read_boxes, read_sequences
from byre_lab.evaluation import trackers
from byre_lab.sim.action_clips import write_clip
from byre_lab.sim.occlusions import occluded
from byre_shared.errors import InputError
from tests.mhi.synthetic_cows import CAMERA, picture


def lines(module, *arguments):
    result = CliRunner().invoke(
        module.app, [*map(str, arguments), "--json"], catch_exceptions=False
    )
    assert result.exit_code == 0, result.output
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.fixture
def vot(tmp_path):
    """Twelve frames whose names sort wrongly as text, with boxes as four corners."""
    folder = tmp_path / "slide"
    (folder / "color").mkdir(parents=True)
    truth = []
    for n in range(12):
        x = 100 + 5 * n
        cv2.imwrite(str(folder / "color" / f"{n + 1}.png"), picture((x, 100)))
        truth.append(f"{x},100,{x + 96},100,{x + 96},156,{x},156")
    (folder / "groundtruth.txt").write_text("\n".join(truth))
    (folder / "occlusion.tag").write_text("0\n1\n")
    return folder


def test_track_prints_a_line_for_each_frame(vot):
    *frames, action = lines(track, vot, "--box", "100,100,96,56", "--rules", "published")
    assert [frame["frame"] for frame in frames] == list(range(12))
    assert frames[-1]["t_s"] == pytest.approx(11 / 30, abs=1e-3)
    assert frames[-1]["box_xyxy"] == pytest.approx([155, 100, 251, 156], abs=3)
    assert action["action"] == "unknown"  # a level run


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--box", "1,2,3"], "X,Y,W,H"),
        (["--box", "100,100,0,50"], "no area"),
        (["--box", "900,100,50,50"], "outside the picture, which is 640×360"),
        (["--box", "100,100,50,50", "--tracker", "mosse"], "choose from"),
    ],
)
def test_track_names_what_is_wrong(vot, options, cause):
    with pytest.raises(InputError, match=cause):
        lines(track, vot, *options)


def test_the_benchmark_scores_by_challenge_and_draws(vot, tmp_path):
    plot = tmp_path / "curves.svg"
    rows = lines(evaluate_tracking, "trackers", tmp_path, "--tracker", "kcf", "--curves", plot)
    assert [(r["set"], r["precision"], r["success"]) for r in rows] == [
        ("all", 1, 1),
        ("OCC", 1, 1),
    ]
    assert "kcf [1.00]" in plot.read_text()


def test_the_benchmark_writes_the_papers_tables_and_plots(vot, tmp_path):
    (vot / "sequence").write_text("action=running")
    slide, out = vot.rename(tmp_path / "=1+1"), tmp_path / "out"
    options = ["--tracker", "kcf", "--tracker", "dft", "--out", out]
    first, *_ = lines(evaluate_tracking, "trackers", slide, *options)
    assert first["actions"]["published"]["wrong"] == {"=1+1": "unknown"}
    tables = {p.stem: list(csv.DictReader(p.read_text().splitlines())) for p in out.glob("*.csv")}
    assert tables["success"] == [{"challenge": "OCC", "sequences": "1", "kcf": "1.0", "dft": "1.0"}]
    assert [row["tracker"] for row in tables["actions"]] == ["kcf", "kcf", "dft", "dft"]
    assert tables["fps-by-sequence"][0]["sequence"] == "'=1+1"
    assert {p.stem for p in out.glob("*.png")} == {"curves", "precision", "success"}


def test_occluded_copies_keep_the_truth_on_the_target(vot):
    (vot / "sequence").write_text("fps=3")
    (source,) = read_sequences(vot)
    shots = list(occluded(source, np.random.default_rng(0)))
    boxes = [box.round().astype(int) for _, box in shots]
    coats = [
        luma[b[1] : b[3], b[0] : b[2]].mean() for (luma, _), b in zip(shots, boxes, strict=True)
    ]
    assert len(shots) == 36
    assert np.median(coats) == pytest.approx(picture((0, 0))[:56, :96].mean(), abs=8)
    assert np.ptp(coats) > 20
    assert np.ptp([b[2] - b[0] for b in boxes]) > 10


def otb_sequence(folder, frames, truths):
    (folder / "img").mkdir(parents=True)
    jpeg = cv2.imencode(".jpg", np.zeros((32, 32), np.uint8))[1].tobytes()
    for number in range(1, frames + 1):
        (folder / "img" / f"{number:04}.jpg").write_bytes(jpeg)
    for suffix, boxes in truths.items():
        (folder / f"groundtruth_rect{suffix}.txt").write_text("2\t2\t9\t9\n" * boxes + "\n")


def test_otb_as_it_is_downloaded(tmp_path):
    otb_sequence(tmp_path / "Walking", 2, {"": 2})
    assert read_sequences(tmp_path)[0].attributes == set()
    otb_sequence(tmp_path / "David" / "David", 770, {"": 471})
    otb_sequence(tmp_path / "Football1", 81, {"": 74})
    otb_sequence(tmp_path / "Human4", 2, {".1": 0, ".2": 2})
    otb_sequence(tmp_path / "Jogging", 2, {".1": 2, ".2": 2})
    found = {s.name: s for s in read_sequences(tmp_path)}
    assert list(found) == ["David", "Football1", "Human4.2", "Jogging.1", "Jogging.2", "Walking"]
    assert (found["David"].files[0].name, found["Football1"].files[-1].name) == (
        "0300.jpg",
        "0074.jpg",
    )
    assert found["Jogging.2"].attributes == {"OCC", "DEF", "OPR"}


def test_vot_masks_polygons_and_absent_frames(vot):
    truth = ["0", "nan,nan,nan,nan", "m5,6,10,8,3,70,7", "5,6,15,6,9,14", "0,0,0,0"]
    (vot / "groundtruth.txt").write_text("\n".join(truth))
    with pytest.raises(InputError, match="first_frame=N"):
        read_sequences(vot)
    (vot / "sequence").write_text("first_frame=4")
    (sequence,) = read_sequences(vot)
    assert [path.stem for path in sequence.files] == ["6", "7", "8"]
    np.testing.assert_equal(sequence.boxes, [[5, 6, 15, 14], [5, 6, 15, 14], [np.nan] * 4])


def test_track_says_when_she_is_lost(tmp_path):
    for n in range(9):
        cv2.imwrite(str(tmp_path / f"{n}.png"), picture() if 3 <= n < 6 else picture((100, 100)))
    options = [str(tmp_path), "--box", "100,100,96,56", "--rules", "published", "--fps", "5"]
    *frames, _ = lines(track, *options)
    assert [n for n, f in enumerate(frames) if f["lost"] and not f["box_xyxy"]] == [3, 4, 5]
    assert "0.6 to    1.0 s  lost" in CliRunner().invoke(track.app, options).stdout


def test_a_lost_frame_counts_against_a_tracker(vot):
    (sequence,) = read_sequences(vot)
    boxes = sequence.boxes + np.array([[0] * 4] * 6 + [[24, 0, 24, 0]] * 6)
    steps = [Step(0, tuple(box) if n < 9 else None) for n, box in enumerate(boxes.tolist())]
    scores = trackers.scores([trackers.Run(sequence, steps, 1.0)])
    assert (scores["precision"], scores["success"]) == (0.5, 0.75)
    assert (scores["lost"], scores["astray"]) == (0.25, 0)


@pytest.mark.parametrize(
    ("truth", "cause"),
    [
        ("1,1,9,9\n" * 11, "11 boxes for 12 frames"),
        ("1,1,9\n", "line 1: need x, y, w, h"),
        ("1,1,0,0\n" * 12, "a box with an area in two frames"),
        ("1,1,2,2\n" * 12, "in the first frame, the box has no area"),
        ("900,900,9,9\n" * 12, "outside the frames"),
    ],
)
def test_truth_that_does_not_match_is_refused(vot, truth, cause):
    (vot / "groundtruth.txt").write_text(truth)
    with pytest.raises(InputError, match=cause):
        read_sequences(vot)


@pytest.mark.parametrize(
    "text",
    ["2.5,3,4,5", "2.5\t3\t4\t5\r\n\r\n", "\ufeff2.5, 3, 4, 5", "2,5;3;4;5", "x,y,w,h\n2.5 3 4 5"],
)
def test_truth_as_people_save_it(tmp_path, text):
    (tmp_path / "truth.txt").write_text(text, "utf-8")
    assert read_boxes(tmp_path / "truth.txt", one_based=True).tolist() == [[1.5, 2, 5.5, 7]]


@pytest.mark.accuracy
def test_actions_are_fitted_on_some_clips_and_scored_on_the_rest(tmp_path, backbone):
    seeds = count(70_000)
    for name in ("jumping-1", "jumping-2", "running-1", "running-2"):
        write_clip(tmp_path / name, name[:-2], seeds)
    rows = lines(evaluate_tracking, "actions", tmp_path, "--fit")
    assert {row["clips"] for row in rows} == {2}
    right = {row["boxes"]: row["right"] for row in rows if row["rules"] == "barn"}
    assert right["true"] == right["steady"] == 2
    assert right["live"] >= 1  # at 4 fps, a jump behind rails is often missed


@pytest.mark.accuracy
def test_time_budgets_of_a_simulated_barn(backbone):
    rows = lines(evaluate_tracking, "budgets", "--minutes", 1.5, "--cows", 6)
    ratios = {row["measure"]: row["ratio"] for row in rows}
    assert ratios["cows_in_view"] == pytest.approx(1, abs=0.15)
    assert ratios["distance_m"] == pytest.approx(1, abs=0.22)


@pytest.mark.accuracy
def test_a_real_cow_lies_down_from_a_box(reference, backbone):
    found = lines(track, reference / "footage/barn/lying-down.mp4", "--box", "112,50,76,78")
    standing, lying_down = (line for line in found if "action" in line)
    assert (standing["action"], lying_down["action"]) == ("standing", "lying_down")
    assert lying_down["start_s"] < 11.5 and lying_down["end_s"] > 6


@pytest.mark.parametrize(("name", "lie_downs"), [("lying-down", 1), ("standing", 0)])
def test_real_clips_with_no_box(reference, backbone, name, lie_downs):
    events = analyse(Job(reference / f"footage/barn/{name}.mp4", "barn", CAMERA, False)).events
    assert not {"running", "jumping"} & {event.action for event in events}
    down = [event for event in events if event.action == "lying_down"]
    assert [event.start_s < 11.5 and event.end_s > 6 for event in down] == [True] * lie_downs

import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest

from byre_lab.datasets.points import opened
from byre_lab.evaluation.finder_scores import score_finder
from byre_lab.sim import Barn, Spec
from byre_lab.training.finder.examples import cow_lengths
from byre_lab.training.finder.fit import fit_default
from byre_mhi.tracking.finder import Finder
from byre_mhi.tracking.finder_model import FinderModel
from byre_mhi.tracking.marked import count_matches, fit_to_camera
from byre_shared.config.load import load_config
from byre_shared.errors import InputError
from tests.mhi.synthetic_cows import picture

FIRST_SEED = 5001


def mark_barn(folder, seed):
    """Five snapshots of a simulated barn that the shipped finder has not seen, and a cow's size."""
    barn = Barn(Spec(seed, "overhead", 41, size=(512, 384), cows=6, activity=3, disturbances=()))
    lines = ["file,x,y,posture"]
    for number, shot in enumerate(barn.shots(np.arange(5) * 10.0)):
        cv2.imwrite(str(folder / f"pen-{number}.png"), shot.luma)
        middles = barn.camera.project(np.column_stack([shot.places_m, np.ones(6)]))
        for (x, y), lying in zip(middles, shot.lying, strict=True):
            lines.append(f"pen-{number}.png,{x:.0f},{y:.0f},{'lying' if lying else 'Standing'}")
    (folder / "points.csv").write_text("\n".join(lines))
    return folder, float(np.median(cow_lengths(barn, shot)))


@pytest.fixture(scope="module")
def marks(tmp_path_factory):
    return mark_barn(tmp_path_factory.mktemp("marks"), FIRST_SEED)


def scored(marks, backbone, probe):
    """Recall and precision on the last two snapshots, which show 12 cows in all."""
    with opened(marks[0], "pen-[34]*") as stills:
        (row,) = score_finder(stills, Finder(backbone, probe), marks[1], None)
    return row["recall"], row["precision"]


@pytest.mark.parametrize(
    ("barns", "least_recall", "least_precision"),
    [(2, 0.95, 0.64), pytest.param(6, 0.95, 0.8, marks=pytest.mark.accuracy)],
)
def test_the_shipped_finder_finds_simulated_cows(
    tmp_path_factory, backbone, barns, least_recall, least_precision
):
    shipped = FinderModel.load(None)
    scores = [
        scored(mark_barn(tmp_path_factory.mktemp("marks"), seed), backbone, shipped)
        for seed in range(FIRST_SEED, FIRST_SEED + barns)
    ]
    recall, precision = np.mean(scores, axis=0)
    assert recall >= least_recall
    assert precision >= least_precision


def test_marks_in_a_zip_make_a_finder_that_the_config_names(marks, backbone, tmp_path):
    archive = shutil.make_archive(tmp_path / "marks", "zip", marks[0])
    with opened(tmp_path / archive, without="pen-[34]*") as stills:
        probe = fit_to_camera([still.marked(None)[0] for still in stills], backbone)
    probe.save(tmp_path / "own.npz")
    config = tmp_path / "byre.yaml"
    config.write_text("barns: [{id: b, cameras: [{id: c, tracking: {finder: own.npz}}]}]")
    loaded = FinderModel.load(load_config(config).barns[0].cameras[0].tracking.finder)
    assert loaded.columns == pytest.approx(probe.columns)
    recall, precision = scored(marks, backbone, loaded)
    assert recall >= 0.91
    assert precision >= 0.91


@pytest.mark.accuracy
def test_the_shipped_finder_can_be_rebuilt(marks, backbone, monkeypatch):
    monkeypatch.setattr("byre_lab.training.finder.photos._MOSAICS", 2)
    recall, precision = scored(marks, backbone, fit_default(10, marks[0], backbone))
    assert recall >= 0.91
    assert precision >= 0.63


def test_an_empty_pen_has_no_cows(backbone):
    assert not any(
        cow.sure for cow in Finder(backbone, FinderModel.load(None)).scan(picture()).cows
    )


@pytest.mark.accuracy
def test_real_cows_under_a_ceiling_fisheye(reference, backbone):
    with opened(reference / "footage/fisheye-barns", "ceiling-night-*.jpg") as stills:
        (row,) = score_finder(stills, Finder(backbone, FinderModel.load(None)), 80, None)
    assert row["recall"] >= 0.74
    assert row["precision"] >= 0.76


def test_a_match_is_one_to_one():
    found, true = np.array([[0, 0], [1, 0], [2, 0]]), np.array([[1, 0], [50, 0]])
    assert count_matches(found, true, 5) == 1
    assert count_matches(found[:0], true, 5) == 0


def test_another_file_is_not_taken_for_a_finder(tmp_path):
    shipped, path = FinderModel.load(None), tmp_path / "finder.npz"
    for write, cause in [
        (lambda: None, "No such file"),
        (lambda: path.write_text("cows"), "not a cow finder"),
        (lambda: replace(shipped, basis=shipped.basis[1:]).save(path), "not a cow finder"),
        (lambda: np.savez(path, format=2), "newer Byre"),
    ]:
        write()
        with pytest.raises(InputError, match=cause):
            FinderModel.load(path)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("b.png,1,1,", "no picture 'b.png'"),
        ("a.png,1,,", "both x and y"),
        ("a.png,1,1,asleep", "posture"),
        ("a.png,900,1,", "outside the picture"),
    ],
)
def test_bad_marks_are_named(tmp_path, row, cause):
    cv2.imwrite(str(tmp_path / "a.png"), picture())
    (tmp_path / "points.csv").write_text(f"file,x,y,posture\n{row}\n")
    with pytest.raises(InputError, match=cause), opened(tmp_path) as stills:
        stills[0].marked(None)

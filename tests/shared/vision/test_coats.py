"""Reading coats from pictures, and comparing them."""

import json
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from byre_cli.main import app
from byre_lab.evaluation.coats import of_folders
from byre_shared.errors import InputError
from byre_shared.vision.coats.coat import SHAPE, Coat
from byre_shared.vision.coats.likeness import CLEARLY_DIFFERENT, CLEARLY_SAME, log_odds
from byre_shared.vision.coats.sighting import Observer, Sighting
from tests.coats import made_up_coat


def coat(seed, view=0, **changes):
    return replace(Coat.from_bytes(made_up_coat(seed, view)), **changes)


def test_views_of_one_cow_are_alike_and_those_of_two_are_not():
    herd = [coat(seed) for seed in range(12)]
    odds = np.array([log_odds(coat(seed, view=1), herd) for seed in range(12)])
    assert odds.diagonal().min() > CLEARLY_SAME
    assert np.quantile(odds[~np.eye(12, dtype=bool)], 0.8) < CLEARLY_DIFFERENT


def test_head_and_tail_are_swapped_only_where_they_are_in_doubt():
    sure, doubtful = coat(1, 1).turned(), coat(1, 1, oriented=False).turned()
    odds = log_odds(coat(1), [sure, doubtful])
    assert odds[0] < 0 < CLEARLY_SAME < odds[1]


def test_a_left_flank_says_nothing_of_a_right_one():
    left = np.zeros(SHAPE, np.float32)
    left[:, :10] = 1
    odds = log_odds(coat(1, seen=left), [coat(2, seen=left[:, ::-1])])
    assert odds == pytest.approx([0], abs=0.01)


@pytest.mark.parametrize("box", [(0.2, 0.2, 0.6, 0.7), (0, 0, 0, 0), (-3, -3, 9, 9), (1, 1, 0, 0)])
@pytest.mark.parametrize("grey", [0, 128])
def test_an_empty_picture_shows_no_cow(box, grey):
    observer = Observer(box, 0, 4)
    observer.offer(2, lambda: np.full((90, 160), grey, np.uint8))
    assert observer.sighting() == Sighting()


def test_folders_that_cannot_be_scored_say_why(tmp_path):
    for name in ("known/412", "asked/77", "damaged/412"):
        (tmp_path / name).mkdir(parents=True)
        cv2.imwrite(tmp_path / name / "a.PNG", np.zeros((1, 9), np.uint8))
    (tmp_path / "damaged/412/a.PNG").write_text("no picture")
    causes = {"none": "no such", "known/412": "for each cow", "asked": "same name"}
    for asked, cause in (causes | {"damaged": "a.PNG: not a picture"}).items():
        with pytest.raises(InputError, match=cause):
            of_folders(tmp_path / "known", tmp_path / asked)
    plain = of_folders(tmp_path / "known", tmp_path / "known")
    assert (plain["top3"], plain["nothing_offered"]) == (0, 1)


def is_near_duplicate(file, others):
    small = [
        cv2.resize(cv2.imread(f, 0), (32, 32), None, 0, 0, cv2.INTER_AREA) for f in (file, *others)
    ]
    return np.corrcoef(np.reshape(small, (len(small), -1)))[0, 1:].max() >= 0.9


@pytest.mark.accuracy
def test_real_cows_are_told_apart_from_three_pictures_each(reference, tmp_path):
    for cow in sorted((reference / "footage/coats").iterdir()):
        files = sorted(cow.glob("*.jpg"))
        known = files[::5]
        asked = [file for file in files if not is_near_duplicate(file, known)]
        for folder, chosen in [("known", known), ("asked", asked)]:
            (tmp_path / folder / cow.name).mkdir(parents=True)
            for file in chosen:
                shutil.copy(file, tmp_path / folder / cow.name)
    folders = [str(tmp_path / name) for name in ("known", "asked")]
    figures = json.loads(CliRunner().invoke(app, ["evaluate", "coats", *folders, "--json"]).stdout)
    print(figures)
    assert figures["cows"] == 23
    assert figures["top1"] >= 0.62
    assert figures["top3"] >= 0.72

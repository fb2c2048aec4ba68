"""The look alone, on the development set: real pictures that it was not fitted on."""

import csv

import av
import cv2
import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from byre_classify.mounts.look import embed
from byre_classify.mounts.model import load_model
from byre_shared.vision.squares import square_about

#: Model-labelled: the other cows of each picture in mount-cctv, boxed about as large as a mount.
#: Each is a centre and a side, in pixels.
OTHER_COWS = [
    [(448, 299, 167), (598, 422, 167), (923, 466, 264), (1196, 352, 167), (774, 237, 167)],
    [(487, 343, 229), (153, 387, 167), (329, 325, 167), (830, 352, 220), (997, 431, 229)],
    [(316, 308, 167), (791, 457, 211), (985, 492, 176), (651, 185, 193), (1143, 281, 167)],
    [(549, 343, 176), (1111, 273, 176), (346, 255, 211)],
    [(519, 360, 193), (360, 273, 167), (791, 334, 167)],
    [(874, 149, 167), (1090, 149, 167)],
    [(756, 369, 229), (1108, 299, 246), (615, 149, 167), (202, 255, 167), (1196, 211, 176)],
]
NIGHT_BOX = (230, 110, 690, 405)
NIGHT_MOUNTED_S, NIGHT_OTHER_S = (40.2, 41, 42, 43), (2, 10, 18, 26, 32, 35, 37, 38.5, 46, 49)


def around(x, y, side):
    return x - side / 2, y - side / 2, x + side / 2, y + side / 2


def rows(table):
    return list(csv.reader(table.read_text().splitlines()))[1:]


def frames_at(path, times_s):
    with av.open(path) as container:
        frames = container.decode(video=0)
        return [
            next(f for f in frames if f.time >= t_s).to_ndarray(format="gray") for t_s in times_s
        ]


@pytest.fixture(scope="module")
def score(siglip):
    return lambda luma, box: float(load_model().look.score(embed(siglip, square_about(luma, box))))


@pytest.fixture(scope="module")
def cctv(reference, score):
    """The scores of the mounts, and those of the other cows in the same pictures."""
    folder, mounts, others = reference / "footage/mount-cctv", [], []
    for (name, *box), cows in zip(rows(folder / "boxes.csv"), OTHER_COWS, strict=True):
        luma = cv2.imread(folder / name, cv2.IMREAD_GRAYSCALE)
        mounts.append(score(luma, tuple(map(float, box))))
        others += [score(luma, around(*cow)) for cow in cows]
    return mounts, others


def auc(name, mounts, others):
    value = roc_auc_score([1] * len(mounts) + [0] * len(others), [*mounts, *others])
    print(f"{name}: AUC {value:.3f}; mounts {np.sort(mounts).round(1)}; ", end="")
    print(f"{len(others)} others, median {np.median(others):.1f}, highest {max(others):.1f}")
    return value


@pytest.mark.accuracy
def test_mounts_rank_above_the_other_cows_of_their_own_pictures(cctv):
    assert auc("the same pictures", *cctv) > 0.92


@pytest.mark.accuracy
def test_the_night_mount_ranks_above_the_same_place_at_other_times(reference, score):
    path = reference / "footage/barn/night-mount.mp4"
    scores = (
        [score(luma, NIGHT_BOX) for luma in frames_at(path, times_s)]
        for times_s in (NIGHT_MOUNTED_S, NIGHT_OTHER_S)
    )
    assert auc("the night clip", *scores) == 1


@pytest.mark.accuracy
def test_mounts_rank_above_the_cows_of_other_barns(reference, score, cctv):
    folder = reference / "footage/fisheye-barns"
    others = [
        score(cv2.imread(folder / name, cv2.IMREAD_GRAYSCALE), around(float(x), float(y), 120))
        for name, x, y in rows(folder / "points.csv")[::10]
    ]
    assert auc("other barns", cctv[0], others) > 0.98
    assert auc("both", cctv[0], cctv[1] + others) > 0.97

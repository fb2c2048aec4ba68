"""The first paper's equations 1, 2, 3 and 5, against worked values and literal code."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from byre_mhi.history import Differencer, in_cells, recent_part, update_history
from byre_mhi.patterns import (
    SMALLEST_PX,
    Patterns,
    jaccard,
    series_through,
    successors,
    weighted_centroids,
)
from byre_shared.config.analysis import Analysis

PAPER = Analysis(cell_px=1)


def mask(values):
    return np.array(values, np.uint8) * 255


def literal_history(moves, gamma):
    history = np.zeros(moves[0].shape, int)
    for moved in moves:
        for y, x in np.ndindex(history.shape):
            history[y, x] = gamma if moved[y, x] else max(0, history[y, x] - 1)
    return history


def literal_patterns(history):
    left, found = {(y, x) for y, x in zip(*np.nonzero(history), strict=True)}, []
    while left:
        queue = [left.pop()]
        for y, x in queue:
            near = {(y + dy, x + dx) for dy, dx in product((-1, 0, 1), repeat=2)} & left
            left -= near
            queue += near
        if len(queue) >= SMALLEST_PX:
            found.append(set(queue))
    return found


def cells_of(patterns, index):
    return set(zip(*np.nonzero(patterns.map == index), strict=True))


#: Blocks of 4 px, so that regions large enough to be patterns are common.
histories = arrays(
    np.uint8, (7, 9), elements=st.sampled_from([0, 0, 0, 1, 5, 12]), fill=st.nothing()
).map(lambda blocks: np.kron(blocks, np.ones((4, 4), np.uint8)))


def test_the_defaults_are_the_papers():
    a = Analysis()
    assert (a.fps, a.delta, a.xi, a.gamma1, a.gamma2, a.series_frames) == (4, 20, 2000, 12, 1, 28)


def test_equation_1_by_worked_values():
    history = np.array([[0, 1, 7, 12, 0, 5]], np.uint8)
    moved = mask([[0, 0, 0, 0, 1, 1]])
    assert update_history(history, moved, 12).tolist() == [[0, 0, 6, 11, 12, 12]]


@given(arrays(bool, (20, 5, 6)), st.integers(2, 15), st.data())
def test_equation_1_under_both_gammas_matches_the_literal_one(moves, gamma1, data):
    gamma2 = data.draw(st.integers(1, gamma1 - 1))
    history = np.zeros((5, 6), np.uint8)
    for moved in moves:
        history = update_history(history, mask(moved), gamma1)
    assert (history == literal_history(moves, gamma1)).all()
    assert (recent_part(history, gamma1, gamma2) == (literal_history(moves, gamma2) > 0)).all()


def test_equations_2_and_3_by_worked_values():
    similarity = jaccard(np.array([[0, 2, 6], [0, 0, 0]]), np.array([8, 5]), np.array([0, 2, 30]))
    assert similarity.tolist() == [[0, 2 / 8, 6 / 32], [0, 0, 0]]
    assert successors(similarity).tolist() == [1, 0]  # not the largest overlap; and none


def test_equation_5_by_worked_values():
    points = np.array([[0, 4, 10], [2, 6, 1]])
    centroids = weighted_centroids(np.array([0, 0, 1]), points, np.array([3, 9, 1]), 2)
    assert centroids.tolist() == [[3, 5], [10, 1]]


@given(histories)
def test_patterns_match_the_literal_ones(history):
    patterns = Patterns(history, PAPER)
    found = [cells_of(patterns, index) for index in range(1, len(patterns.table))]
    assert sorted(map(sorted, found)) == sorted(map(sorted, literal_patterns(history)))
    for cells, row in zip(found, patterns.table[1:], strict=True):
        z = sum(int(history[at]) for at in cells)
        x, y = (sum(at[axis] * int(history[at]) for at in cells) / z for axis in (1, 0))
        recent = sum(history[at] == 12 for at in cells)
        assert row.tolist() == pytest.approx([len(cells), recent, x, y])


@given(histories, histories)
def test_association_matches_the_literal_one(first, second):
    earlier, later = Patterns(first, PAPER), Patterns(second, PAPER)
    later.follow(earlier)
    for index in range(1, len(earlier.table)):
        cells = cells_of(earlier, index)
        scores = [len(cells & other) / len(cells | other) for other in literal_patterns(second)]
        if max(scores, default=0) == 0:
            assert earlier.after[index] == 0
        else:
            chosen = cells_of(later, earlier.after[index])
            assert len(cells & chosen) / len(cells | chosen) == max(scores)


def test_a_series_follows_its_own_pattern_until_it_is_gone():
    run = []
    for n in range(5):
        history = np.zeros((40, 80), np.uint8)
        history[25:, :30] = 12
        if n < 4:
            history[:10, 5 * n : 5 * n + 10] = 12
        run.append(Patterns(history, PAPER))
        if n:
            run[n].follow(run[n - 1])
    series = series_through([None, *run], 2, run[1].near(10, 5, 3))
    assert series[:, 0].tolist() == [0, 100, 100, 100, 100, 0]
    assert series[1:5, 2].tolist() == [4.5, 9.5, 14.5, 19.5]


def test_a_cell_moves_with_a_quarter_of_its_pixels():
    moved = np.zeros((4, 8), np.uint8)
    moved[3, :4] = moved[0, 4:7] = 255
    assert in_cells(moved, 4).tolist() == [[255, 0]]
    assert (in_cells(moved, 1) == moved).all()


@pytest.fixture
def scene():
    return np.random.default_rng(0).integers(10, 200, (120, 240), np.uint8)


def moved_between(before, after):
    differencer = Differencer(20)
    differencer.moved(before)
    return differencer.moved(after)


def test_motion_is_a_difference_above_delta(scene):
    after = scene.copy()
    after[0, :2] += np.array([20, 21], np.uint8)
    assert np.argwhere(moved_between(scene, after)).tolist() == [[0, 1]]


@pytest.mark.parametrize("gain", [0.3, 0.8, 1.25])
def test_a_change_of_light_is_no_motion(scene, gain):
    assert not moved_between(scene, (scene * gain).astype(np.uint8)).any()


def test_delta_follows_a_dim_picture_down(scene):
    after = scene // 3
    after[0, 0] += 12
    assert np.argwhere(moved_between(scene // 3, after)).tolist() == [[0, 0]]

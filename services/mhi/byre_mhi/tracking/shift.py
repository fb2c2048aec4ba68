"""How far a cow's body went between two pictures of a fixed camera.

A correlation filter holds on to rails in front of a cow and straw behind her. Here a pixel that
did not change may stay out of the match for a small fee: a body that moves easily pays for the
rails, and a head or a tail that moves cannot pay for the body.
"""

from typing import NamedTuple

import cv2
import numba
import numpy as np

from byre_mhi.tracking.features import cut
from byre_mhi.tracking.tracker import vertex
from byre_shared.arrays import Array

#: Samples along a cow, and how many of them she may go between two pictures.
SAMPLES, _REACH = 32, 15
#: The fee, and the most that one pixel can cost, as shares of the contrast in her box.
_FEE, _LEAST_FEE, _CAP = 0.15, 0.03, 0.8
_SWEEPING = 0.3
_NOISE = 4.0
#: The cost of each sample by which a shift departs from the expected one, in the same shares.
_INERTIA = 0.002
#: A shift must explain this share of the change, and this share of that at each end of her.
_EXPLAINED, _BOTH_ENDS = 0.38, 0.07
#: Less is asked of a cow that is already under way.
_UNDER_WAY = 0.7
#: Below the first change there is nothing to look for. Past the second the keyframe is stale.
STIRRED, STALE = 0.03, 0.4


class Shift(NamedTuple):
    by: Array  # x, y
    trust: float


class Keyframe:
    """A cow as she was when last placed. Slow drift adds up against it until it shows."""

    def __init__(self, luma: Array, centre: Array, extent: Array, cow_px: float) -> None:
        self._centre, self._px = centre.copy(), max(cow_px / SAMPLES, 1.0)
        columns, rows = np.clip(np.round(extent / self._px), 6, 2 * SAMPLES).astype(int).tolist()
        self._size = (columns, rows)
        self._patch = self._cut(luma, 0)
        self._contrast = float(cv2.meanStdDev(self._patch)[1][0, 0]) + _NOISE
        self._weights = np.sqrt(cv2.createHanningWindow((columns + 2, rows + 2), cv2.CV_32F))
        self._weights = self._weights[1:-1, 1:-1] / self._weights.sum()

    def change(self, luma: Array) -> float:
        """From 0 where nothing in her box has changed, to 1."""
        cap = _CAP * self._contrast
        difference = np.clip(cv2.absdiff(self._cut(luma, 0), self._patch) - _NOISE / 2, 0, cap)
        return float(np.vdot(difference, self._weights)) / cap

    def shift(self, luma: Array, expected: Array, change: float) -> Shift | None:
        """Where her body has gone, unless it stayed or the change is something else's."""
        # Where much has changed, it is more than a head, and what did not change is likely rails.
        calm = max(1 - change / _SWEEPING, 0)
        fee, cap = (_LEAST_FEE + calm * _FEE) * self._contrast, _CAP * self._contrast
        after = self._cut(luma, _REACH)
        costs = _costs(self._patch, self._weights, after, fee, cap)
        x, y = np.arange(-_REACH, _REACH + 1) - expected[:, None] / self._px
        wary = costs + _INERTIA * self._contrast * np.hypot(x, y[:, None])
        row, column = (int(i) + 1 for i in divmod(wary[1:-1, 1:-1].argmin(), 2 * _REACH - 1))
        if row == column == _REACH:
            return None
        columns, rows = self._size
        stayed, went = (
            np.minimum(cv2.absdiff(after[y : y + rows, x : x + columns], self._patch), cap)
            for y, x in ((_REACH, _REACH), (row, column))
        )
        gain = (np.maximum(stayed - went, 0) * self._weights).sum(int(rows > columns))
        total, third = float(gain.sum()) + 1e-6, len(gain) // 3
        explained = total / (float(np.vdot(stayed, self._weights)) + 1e-6)
        ends = min(gain[:third].sum(), gain[-third:].sum()) / total
        lenience = _UNDER_WAY + (1 - _UNDER_WAY) * calm * (not expected.any())
        if explained < _EXPLAINED * lenience or ends < _BOTH_ENDS * lenience:
            return None
        across = vertex(*(-costs[row, column - 1 : column + 2]).tolist())
        down = vertex(*(-costs[row - 1 : row + 2, column]).tolist())
        by = (np.array([column + across, row + down]) - _REACH) * self._px
        return Shift(by, explained / lenience)

    def _cut(self, luma: Array, margin: int) -> Array:
        size = (self._size[0] + 2 * margin, self._size[1] + 2 * margin)
        return cut(luma, self._centre, np.multiply(size, self._px), size).astype(np.float32)


@numba.njit(cache=True, fastmath=True, nogil=True)
def _costs(before: Array, weights: Array, after: Array, fee: float, cap: float) -> Array:
    """The cost of each shift; no shift is in the middle."""
    rows, columns = before.shape
    span = after.shape[0] - rows + 1
    costs = np.zeros((span, span), np.float32)
    for y in range(rows):
        for x in range(columns):
            value, weight = before[y, x], weights[y, x]
            most = np.float32(min(abs(after[y + span // 2, x + span // 2] - value) + fee, cap))
            for down in range(span):
                line, total = after[y + down, x : x + span], costs[down]
                for across in range(span):
                    total[across] += weight * min(abs(line[across] - value), most)
    return costs

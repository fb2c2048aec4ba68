"""DFT, tracking by distribution fields (Sevilla-Lara and Learned-Miller, 2012)."""

from functools import cache

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from byre_mhi.tracking.features import cut
from byre_mhi.tracking.tracker import Tracker
from byre_shared.arrays import Array, Box

_LAYERS, _LEVEL_SIGMA = 16, 0.625
#: The blurs in space, from coarse to fine: each kernel's width and its sigma.
_BLURS = ((15, 2.0), (9, 1.0))
#: The farthest that she is looked for, in pixels.
_REACH = 30
#: The share of each frame in the model.
_RATE = 0.05
#: A target with a longer mean side is shrunk to this.
_LARGEST_PX = 64
_STEPS = ((0, 0), (1, 0), (-1, 0), (0, 1), (0, -1))

_BLURRED_LEVELS = gaussian_filter1d(np.eye(_LAYERS, dtype=np.float32), _LEVEL_SIGMA, radius=2)
#: The column of the field for each grey value, already blurred across the layers.
_COLUMN_OF = _BLURRED_LEVELS.repeat(256 // _LAYERS, 0)


class Dft(Tracker):
    """The patch split into layers of grey, and matched by L1 descent. The box keeps its size."""

    def __init__(self, luma: Array, box: Box) -> None:
        super().__init__(luma, box)
        self._px = max(float(np.sqrt(self.extent.prod())) / _LARGEST_PX, 1.0)
        self._size = np.ceil(self.extent / self._px).astype(int)
        self._models = self._fields(luma, self.centre, 0)
        self._last_move = np.zeros(2)

    def _fields(self, luma: Array, centre: Array, margin: int) -> list[Array]:
        """(height, width, layers) for each blur."""
        rim = _BLURS[0][0] // 2
        size = self._size + 2 * (margin + rim)
        layers = _COLUMN_OF[cut(luma, centre, size * self._px, size.tolist())]
        return [
            cv2.GaussianBlur(layers, (width, width), sigma)[rim:-rim, rim:-rim]
            for width, sigma in _BLURS
        ]

    def _search(self, luma: Array, elapsed_s: float) -> tuple[Array, float]:
        start = self.centre + self._last_move * (not self.lost)
        corner = (_REACH, _REACH)
        for field, model in zip(self._fields(luma, start, _REACH), self._models, strict=True):
            corner = _descend(field, model, corner)
        centre = start + np.subtract(corner, _REACH) * self._px
        self._last_move = centre - self.centre
        return centre, 1.0

    def _adapt(self, luma: Array, elapsed_s: float) -> None:
        for model, field in zip(self._models, self._fields(luma, self.centre, 0), strict=True):
            model += _RATE * (field - model)


def _descend(field: Array, model: Array, corner: tuple[int, int]) -> tuple[int, int]:
    """Steps a pixel at a time, for as long as the L1 distance falls."""
    height, width = model.shape[:2]

    @cache
    def distance(corner: tuple[int, int]) -> float:
        x, y = corner
        if not (0 <= x <= 2 * _REACH and 0 <= y <= 2 * _REACH):
            return np.inf
        return cv2.norm(field[y : y + height, x : x + width], model, cv2.NORM_L1)

    while True:
        best = min(((corner[0] + x, corner[1] + y) for x, y in _STEPS), key=distance)
        if best == corner:
            return corner
        corner = best

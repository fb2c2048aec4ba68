"""Width and height, each followed on its own: a cow that turns or lies down changes only one."""

import numpy as np

from byre_mhi.tracking.features import CELL, cut, gradients
from byre_mhi.tracking.tracker import vertex
from byre_shared.arrays import Array

_CELLS = 10
_STEP = 1.06
#: A little more than the box, so that its edges are in sight.
_CONTEXT = 1.1
#: A box that is held only against recent looks swells without end. So her first second's looks
#: keep this share of the model, and her shape returns to the first over so many seconds.
_FIRST_SHARE, _FIRST_S, _SHAPE_S = 0.6, 1.0, 7.0
_MEMORY_S = 1.5


def looks_of(luma: Array, centre: Array, extent: Array, weights: Array | float = 1.0) -> Array:
    """The gradients in a box as a unit vector, so that a dot product compares two."""
    cells = gradients(cut(luma, centre, extent * _CONTEXT, (_CELLS * CELL, _CELLS * CELL)))
    looks = ((cells - cells.mean((1, 2), keepdims=True)) * weights).ravel()
    return np.asarray(looks / (np.linalg.norm(looks) + 1e-6))


class Outline:
    """Tries a box a step narrower, wider, lower and taller against the remembered gradients."""

    def __init__(self, luma: Array, centre: Array, extent: Array, steps_per_s: float) -> None:
        self._recent = looks_of(luma, centre, extent)
        self._first, self._first_shape = self._recent.copy(), extent[0] / extent[1]
        self._steps_per_s, self._age_s = steps_per_s, 0.0

    def update(self, luma: Array, centre: Array, extent: Array, elapsed_s: float) -> Array:
        """The new (width, height)."""
        model = self._recent + _FIRST_SHARE * (self._first - self._recent)
        same = float(looks_of(luma, centre, extent) @ model)
        steps = np.zeros(2)
        for axis, stretch in enumerate(_STEP ** np.eye(2)):
            less = float(looks_of(luma, centre, extent / stretch) @ model)
            more = float(looks_of(luma, centre, extent * stretch) @ model)
            steps[axis] = vertex(less, same, more)
        extent = extent * _STEP ** (steps * min(1.0, self._steps_per_s * elapsed_s))
        extent = self._nearer_first_shape(extent, min(elapsed_s / _SHAPE_S, 1.0))

        looks = looks_of(luma, centre, extent)
        self._recent += (1 - np.exp(-elapsed_s / _MEMORY_S)) * (looks - self._recent)
        self._age_s += elapsed_s
        if self._age_s < _FIRST_S:
            self._first += elapsed_s / (self._age_s + elapsed_s) * (looks - self._first)
        return extent

    def _nearer_first_shape(self, extent: Array, share: float) -> Array:
        """The shorter side gives way most, since it is the less well measured."""
        too_wide = extent[0] / extent[1] / self._first_shape
        giving = extent[::-1] ** 2 / (extent**2).sum()
        return np.asarray(extent * too_wide ** (share * giving * (-1, 1)))

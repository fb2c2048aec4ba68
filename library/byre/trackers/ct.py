"""CT, compressive tracking (Zhang, Zhang and Yang, 2012)."""

import cv2
import numpy as np

from byre_mhi.tracking.features import cut
from byre_mhi.tracking.tracker import Tracker
from byre_shared.arrays import Array, Box

#: Each feature is the sum of 2 to 4 rectangles, each with a random sign.
_FEATURES, _FEWEST_RECTANGLES, _MOST_RECTANGLES = 50, 2, 4
#: Radii in pixels: of the search, of the positive samples, and of the ring of negative ones.
_SEARCH, _POSITIVE, _RING = 25, 4, (8, 37)
_NEGATIVES = 100
#: λ, the share of the old Gaussians that each frame keeps.
_KEPT = 0.85
#: A floor under each density, so that one feature cannot overrule the rest.
_LEAST_LOG = np.log(1e-30)


def _shifts(least: float, most: int) -> Array:
    grid = np.mgrid[-most : most + 1, -most : most + 1].reshape(2, -1).T
    radii = np.hypot(*grid.T)
    return np.asarray(grid[(least <= radii) & (radii < most)])


_SEARCHED, _NEAR, _FAR = _shifts(0, _SEARCH), _shifts(0, _POSITIVE), _shifts(*_RING)


class _Gaussians:
    """One for each feature."""

    def __init__(self, samples: Array) -> None:
        self._mean, self._variance = samples.mean(0), samples.var(0)

    def learn(self, samples: Array) -> None:
        """The authors' equation 6."""
        step = samples.mean(0) - self._mean
        self._variance = _KEPT * self._variance + (1 - _KEPT) * (samples.var(0) + _KEPT * step**2)
        self._mean = self._mean + (1 - _KEPT) * step

    def log_density(self, samples: Array) -> Array:
        variance = self._variance + 1
        logs = -((samples - self._mean) ** 2 / variance + np.log(variance)) / 2
        return np.asarray(np.maximum(logs, _LEAST_LOG).sum(1))


class Ct(Tracker):
    """Sparse random sums of rectangles, judged by naive Bayes. The box keeps its size."""

    def __init__(self, luma: Array, box: Box) -> None:
        super().__init__(luma, box)
        rng = self._rng = np.random.default_rng(0)
        self._size = self.extent.round().astype(int)
        shape = (_FEATURES, _MOST_RECTANGLES)
        self._near_corners = rng.integers(0, self._size - 1, (*shape, 2))
        self._far_corners = rng.integers(self._near_corners + 1, self._size + 1)
        counts = rng.integers(_FEWEST_RECTANGLES, _MOST_RECTANGLES + 1, (_FEATURES, 1))
        used = np.arange(_MOST_RECTANGLES) < counts
        self._weights = rng.choice([-1, 1], shape) * used / np.sqrt(counts)
        self._target, self._background = map(_Gaussians, self._samples(luma))

    def _features(self, luma: Array, shifts: Array) -> Array:
        """(shifts, features) for boxes that lie so far (x, y) from the present one."""
        reach = _RING[1]
        width, height = (self._size + 2 * reach).tolist()
        sums = cv2.integral(cut(luma, self.centre, np.array([width, height]), (width, height)))
        strides = np.array([1, width + 1])
        origins = ((shifts + reach) @ strides)[:, None, None]
        left, top = np.moveaxis(self._near_corners * strides, 2, 0)
        right, bottom = np.moveaxis(self._far_corners * strides, 2, 0)
        rectangles = sums.take(origins + (right + bottom)) - sums.take(origins + (left + bottom))
        rectangles -= sums.take(origins + (right + top)) - sums.take(origins + (left + top))
        return np.asarray(np.einsum("sfr,fr->sf", rectangles, self._weights))

    def _samples(self, luma: Array) -> tuple[Array, Array]:
        far = self._rng.choice(_FAR, _NEGATIVES, replace=False)
        return self._features(luma, _NEAR), self._features(luma, far)

    def _search(self, luma: Array, elapsed_s: float) -> tuple[Array, float]:
        features = self._features(luma, _SEARCHED)
        odds = self._target.log_density(features) - self._background.log_density(features)
        return self.centre + _SEARCHED[odds.argmax()], 1.0

    def _adapt(self, luma: Array, elapsed_s: float) -> None:
        near, far = self._samples(luma)
        self._target.learn(near)
        self._background.learn(far)

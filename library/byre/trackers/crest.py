"""CREST, convolutional residual learning (Song et al., 2017), on DINOv2's patch tokens."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from byre_mhi.tracking.features import cut
from byre_mhi.tracking.tracker import Tracker, peak
from byre_shared.arrays import Array, Box
from byre_shared.vision.backbone import PATCH, Backbone

#: Patches across the window, the backbone's layers, and the channels that PCA keeps.
_PATCHES, _LAYERS, _CHANNELS = 11, 3, 64
#: Cells across the window, once its tokens are enlarged, and across the target.
_WINDOW, _TARGET = 22, 9
_LABEL_SIGMA, _MOTION_SIGMA = 0.1 * _TARGET, 0.6 * _TARGET
#: Steps and their size: on the first frame, and then after every second frame.
_FIRST_TRAINING, _TRAINING, _EVERY = (120, 2e-3), (2, 3e-4), 2
_DECAY = 0.03
#: The other sizes that are tried, how much of the change is taken, and after how many frames.
_SCALES, _SCALE_RATE, _SCALE_EVERY = (0.95, 1.05), 0.6, 4


class _Network:
    """A filter the size of the target, plus a spatial residual and a temporal one."""

    def __init__(self, first: Array) -> None:
        self._first = first.reshape(-1, _CHANNELS)
        rng = np.random.default_rng(0)
        hidden = rng.standard_normal((2, _CHANNELS, _CHANNELS), np.float32) / _CHANNELS**0.5
        base = np.zeros((_CHANNELS, _TARGET**2), np.float32)
        #: The base layer, the spatial residual's three 1×1 layers, and the temporal residual.
        self._weights = [base, *hidden, *np.zeros((2, _CHANNELS), np.float32)]
        self._moments = [np.zeros((2, *weights.shape), np.float32) for weights in self._weights]
        self._steps = 0

    def respond(self, window: Array) -> Array:
        return self._forward(window)[0]

    def _forward(self, window: Array) -> tuple[Array, Array, Array]:
        base, first, second, third, temporal = self._weights
        cells = window.reshape(-1, _CHANNELS)
        lower = np.maximum(cells @ first, 0)
        upper = np.maximum(lower @ second, 0)
        residuals = (upper @ third + self._first @ temporal).reshape(_WINDOW, _WINDOW)
        votes = _neighbours((cells @ base).reshape(_WINDOW, _WINDOW, _TARGET, _TARGET))
        return np.einsum("yxijij->yx", votes) + residuals, lower, upper

    def learn(self, window: Array, label: Array, step: float) -> None:
        """One step of Adam on the squared error, which counts for more near the target."""
        response, lower, upper = self._forward(window)
        error_map = np.exp(label) * (response - label)
        cells, error = window.reshape(-1, _CHANNELS), error_map.ravel()
        _, _, second, third, _ = self._weights
        upper_error = np.outer(error, third) * (upper > 0)
        lower_error = upper_error @ second.T * (lower > 0)
        slopes = (
            cells.T @ _neighbours(error_map)[..., ::-1, ::-1].reshape(-1, _TARGET**2),
            cells.T @ lower_error,
            lower.T @ upper_error,
            upper.T @ error,
            self._first.T @ error,
        )
        self._steps += 1
        unbiased = (1 - 0.999**self._steps) ** 0.5 / (1 - 0.9**self._steps)
        for weights, (mean, power), slope in zip(self._weights, self._moments, slopes, strict=True):
            slope += _DECAY * weights
            mean += 0.1 * (slope - mean)
            power += 0.001 * (slope**2 - power)
            weights -= step * unbiased * mean / (np.sqrt(power) + 1e-8)


def _neighbours(cells: Array) -> Array:
    """Adds two axes, for the cells that the target would cover around each."""
    padding = [(_TARGET // 2,) * 2] * 2 + [(0, 0)] * (cells.ndim - 2)
    return sliding_window_view(np.pad(cells, padding), (_TARGET, _TARGET), (0, 1))


def _bump(shift: Array, sigma: float) -> Array:
    x, y = np.arange(_WINDOW) - _WINDOW // 2 - shift[:, None]
    return np.asarray(np.exp(-(x**2 + y[:, None] ** 2) / (2 * sigma**2)), np.float32)


class Crest(Tracker):
    """The correlation filter as one convolution, trained online. The box keeps its shape."""

    def __init__(self, luma: Array, box: Box, backbone: Backbone) -> None:
        super().__init__(luma, box)
        self._backbone = backbone
        # Tokens also say where in the window they are, which would hold the filter to its middle.
        blank = np.full((1, *(_PATCHES * PATCH,) * 2), 128, np.uint8)
        self._places = backbone.tokens(blank, _LAYERS)[1][0]
        tokens = self._tokens(luma, self.extent).reshape(_PATCHES**2, -1)
        self._mean = tokens.mean(0)
        _, spreads, axes = np.linalg.svd(tokens - self._mean, full_matrices=False)
        self._axes = axes[:_CHANNELS].T * (_PATCHES / (np.linalg.norm(spreads) + 1e-6))
        first, label = self._window(luma, self.extent), _bump(np.zeros(2), _LABEL_SIGMA)
        self._network = _Network(first)
        for _ in range(_FIRST_TRAINING[0]):
            self._network.learn(first, label, _FIRST_TRAINING[1])
        self._unlearnt: list[tuple[Array, Array]] = []
        self._frames = 0

    def _tokens(self, luma: Array, extent: Array) -> Array:
        # The target's centre falls on the middle of a cell, not between two.
        cell = extent / _TARGET
        patch = cut(luma, self.centre - cell / 2, cell * _WINDOW, (_PATCHES * PATCH,) * 2)
        return np.asarray(self._backbone.tokens(patch[None], _LAYERS)[1][0] - self._places)

    def _window(self, luma: Array, extent: Array) -> Array:
        reduced = (self._tokens(luma, extent) - self._mean) @ self._axes
        return cv2.resize(reduced, (_WINDOW, _WINDOW))

    def _search(self, luma: Array, elapsed_s: float) -> tuple[Array, float]:
        window = self._window(luma, self.extent)
        response = self._network.respond(window) * _bump(np.zeros(2), _MOTION_SIGMA)
        shift, match = peak(np.fft.ifftshift(response))
        self._sample = window, _bump(shift, _LABEL_SIGMA)
        return self.centre + shift * self.extent / _TARGET, match

    def _adapt(self, luma: Array, elapsed_s: float) -> None:
        self._frames += 1
        if self._frames % _SCALE_EVERY == 0:
            scale = max(
                (1, *_SCALES),
                key=lambda s: self._network.respond(self._window(luma, self.extent * s)).max(),
            )
            self.extent = self.extent * (1 + _SCALE_RATE * (scale - 1))
        self._unlearnt.append(self._sample)
        if len(self._unlearnt) == _EVERY:
            for window, label in self._unlearnt * _TRAINING[0]:
                self._network.learn(window, label, _TRAINING[1])
            self._unlearnt.clear()

"""Correlation filters. Each learns from (channels, rows, columns) windows centred on the target.

A response is (rows, columns), with no shift at [0, 0] and negative shifts wrapped around.
"""

from typing import Protocol

import numpy as np
from scipy import fft

from byre_shared.arrays import Array, Size


class Filter(Protocol):
    def learn(self, window: Array, rate: float) -> None:
        """Blend in a window. The first call has a rate of 1."""

    def respond(self, window: Array) -> Array: ...


def wrapped_gaussian(cells: Size, sigma: float) -> Array:
    """A peak of 1 at no shift."""
    x, y = (fft.fftfreq(count, 1 / count) for count in cells)
    return np.asarray(np.exp(-(x**2 + y[:, None] ** 2) / (2 * sigma**2)), np.float32)


class KernelFilter:
    """Ridge regression over all cyclic shifts, with a Gaussian kernel (Henriques et al.).

    On grey values this is CSK, and on gradient histograms KCF.
    """

    _RIDGE = 1e-4

    def __init__(self, label: Array, kernel_sigma: float) -> None:
        self._shape = label.shape
        self._label = fft.rfft2(label)
        self._kernel_sigma = kernel_sigma
        self._model: Array = np.zeros((), np.float32)
        self._alpha: Array = np.zeros((), np.complex64)

    def learn(self, window: Array, rate: float) -> None:
        alpha = self._label / (self._kernel(window, window) + self._RIDGE)
        self._alpha = self._alpha + rate * (alpha - self._alpha)
        self._model = self._model + rate * (window - self._model)

    def respond(self, window: Array) -> Array:
        return np.asarray(fft.irfft2(self._alpha * self._kernel(window, self._model), self._shape))

    def _kernel(self, a: Array, b: Array) -> Array:
        spectrum = fft.rfft2(a)
        other = spectrum if b is a else fft.rfft2(b)
        cross = fft.irfft2((spectrum * other.conj()).sum(0), self._shape)
        distance = np.maximum(np.vdot(a, a) + np.vdot(b, b) - 2 * cross, 0) / a.size
        return np.asarray(fft.rfft2(np.exp(-distance / self._kernel_sigma**2)))


class BackgroundAwareFilter:
    """BACF (Galoogahi et al.): a filter no larger than the target, in a much larger window.

    Its shifts over the window are real background, which it learns to reject.
    """

    _RIDGE = 0.01
    #: The penalty μ in each round of ADMM.
    _PENALTIES = (1.0, 10.0)

    def __init__(self, label: Array, target_cells: Size) -> None:
        self._shape = label.shape
        self._label = fft.rfft2(label)
        left, top = np.subtract(label.shape[::-1], target_cells) // 2
        self._support = np.zeros(label.shape, np.float32)
        self._inside = np.s_[..., top : top + target_cells[1], left : left + target_cells[0]]
        self._support[self._inside] = 1
        self._model: Array = np.zeros((), np.complex64)
        self._filter = self._model

    def learn(self, window: Array, rate: float) -> None:
        x = self._model = self._model + rate * (fft.rfft2(window) - self._model)
        conjugate, cells = x.conj(), self._label.size * 2
        power = (x * conjugate).real.sum(0)
        # g fits the label and h fits the support; the multiplier ζ pulls them together.
        first, second = self._PENALTIES
        g = x * (self._label / (power + cells * first))
        h = self._cropped(g) * (first / (first + self._RIDGE))
        prior = h - (g - h) * (first / second)
        # Sherman and Morrison's formula solves each frequency at once.
        miss = self._label - (conjugate * prior).sum(0)
        self._filter = (prior + x * (miss / (power + cells * second))).conj()

    def respond(self, window: Array) -> Array:
        return np.asarray(fft.irfft2((self._filter * fft.rfft2(window)).sum(0), self._shape))

    def kernel(self) -> Array:
        """The filter as (channels, rows, columns) weights over the target."""
        return np.asarray(fft.irfft2(self._filter.conj(), self._shape)[self._inside], np.float32)

    def _cropped(self, spectrum: Array) -> Array:
        return np.asarray(fft.rfft2(fft.irfft2(spectrum, self._shape) * self._support))

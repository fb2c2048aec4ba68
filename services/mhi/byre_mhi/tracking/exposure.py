"""Keeps a camera's pictures at one brightness, so that a keyframe stays comparable."""

import cv2
import numpy as np

from byre_shared.arrays import Array

#: Past this gain, too many greys are lost to go on correcting.
_MOST_GAIN = 1.3
#: With this share of the picture changed by this many greys, it is the light or the camera.
_UPHEAVAL, _GREYS = 0.35, 12


class Exposure:
    def __init__(self) -> None:
        self._sample: Array | None = None
        self._gain = 1.0

    def level(self, luma: Array) -> tuple[Array, bool]:
        """The levelled picture, and whether it has nothing to do with those before."""
        sample = luma[4::12, 4::12].ravel() + np.float32(4)
        before, self._sample = sample if self._sample is None else self._sample, sample
        # A mean of the middle half: a median of whole greys would miss a slow change.
        ratios = np.sort(before / sample)
        gain = float(ratios[len(ratios) // 4 : -len(ratios) // 4].mean())
        self._gain *= gain
        upset = np.mean(np.abs(sample * gain - before) > _GREYS) > _UPHEAVAL
        if upset or not 1 / _MOST_GAIN < self._gain < _MOST_GAIN:
            self._gain = 1.0
            return luma, True
        return luma if abs(self._gain - 1) < 0.01 else cv2.convertScaleAbs(
            luma, alpha=self._gain
        ), False

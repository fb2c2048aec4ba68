"""How the camera panned and zoomed between two pictures."""

import cv2
import numpy as np

from byre_shared.arrays import Array, Box

#: The longer side of the picture that is looked at, and the grid of points on it.
_SIDE_PX, _GRID = 320, 11
#: A point has stayed, or agrees with the others, to within this many of those pixels.
_STILL_PX, _AGREEING_PX = 0.1, 0.6
#: The camera is taken to be fixed if this share of the points stayed, whatever the rest did.
_STILL_SHARE = 0.35
_FEWEST_POINTS = 10


class CameraMotion:
    def __init__(self, luma: Array) -> None:
        self._shrink = min(_SIDE_PX / max(luma.shape), 1.0)
        self._before = self._small(luma)
        steps = (np.arange(_GRID) + 0.5) / _GRID
        grid = np.dstack(np.meshgrid(steps, steps)).reshape(-1, 2)
        self._grid = (grid * self._before.shape[::-1]).astype(np.float32)

    def update(self, luma: Array, target: Box) -> Array | None:
        """The (2, 3) map from the last picture to this one, or None if the camera kept still."""
        before, self._before = self._before, self._small(luma)
        corners = np.reshape(target, (2, 2)) * self._shrink
        starts = self._grid[((self._grid < corners[0]) | (self._grid > corners[1])).any(1)]
        if len(starts) < _FEWEST_POINTS:
            return None
        ends, found, _ = cv2.calcOpticalFlowPyrLK(
            before, self._before, starts, starts.copy(), winSize=(13, 13), minEigThreshold=1e-3
        )
        starts, ends = starts[found[:, 0] == 1], ends[found[:, 0] == 1]
        stayed = np.hypot(*(ends - starts).T) < _STILL_PX
        if len(starts) < _FEWEST_POINTS or stayed.mean() > _STILL_SHARE:
            return None
        move, agreeing = cv2.estimateAffinePartial2D(
            starts, ends, ransacReprojThreshold=_AGREEING_PX, maxIters=200
        )
        if agreeing.sum() < max(_FEWEST_POINTS, len(starts) / 4):
            return None
        return np.asarray(move / (1, 1, self._shrink))

    def _small(self, luma: Array) -> Array:
        size = np.ceil(np.multiply(luma.shape[::-1], self._shrink)).astype(int).tolist()
        return cv2.resize(luma, size, interpolation=cv2.INTER_AREA)

"""Under a fixed camera, a check a few times a second that the box went where her body did."""

import numpy as np

from byre_mhi.tracking.shift import STALE, STIRRED, Keyframe
from byre_mhi.tracking.tracker import box_of, cow_px_of
from byre_shared.arrays import Array

_CHECK_S, _PATIENCE_S = 0.15, 4.0
#: The box is overruled once her body has gone this many cow lengths, and it less than half.
_TOLERANCE = 0.07
#: What a check keeps of the ways so far.
_FORGET = 0.9


class BodyCheck:
    _key_age_s: float
    _unchecked_s: float

    def __init__(self, luma: Array, centre: Array, extent: Array) -> None:
        #: The last shift; and of late, how far her body went and how far the box followed.
        self._pace, self._went, self._followed = np.zeros((3, 2))
        self._settle(luma, centre, extent)

    def correction(
        self, luma: Array, centre: Array, extent: Array, elapsed_s: float
    ) -> Array | None:
        """How far (x, y) the box has fallen behind, if it has stuck to a rail or another cow."""
        self._key_age_s += elapsed_s
        self._unchecked_s += elapsed_s
        if self._unchecked_s < _CHECK_S:
            return None
        change, self._unchecked_s, behind = self._key.change(luma), 0.0, None
        shift = self._key.shift(luma, self._pace, change) if change > STIRRED else None
        self._pace = shift.by if shift else np.zeros(2)
        self._went, self._followed = _FORGET * self._went, _FORGET * self._followed
        if shift:
            self._went += shift.by
            self._followed += centre - self._key_centre
            far = float(np.hypot(*self._went))
            if far > _TOLERANCE * self._cow_px and self._followed @ self._went < far**2 / 2:
                behind = self._went - self._followed
                centre = centre + behind
                self._went, self._followed = np.zeros((2, 2))
        if shift or change > STALE or self._key_age_s > _PATIENCE_S:
            self._settle(luma, centre, extent)
        return behind

    def _settle(self, luma: Array, centre: Array, extent: Array) -> None:
        self._cow_px = cow_px_of(box_of(centre, extent))
        self._key, self._key_centre = Keyframe(luma, centre, extent, self._cow_px), centre
        self._key_age_s = self._unchecked_s = 0.0

"""What one camera has learnt from the farmer's verdicts: the false alarms that recur there."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from byre_classify.model import pack, unpack
from byre_shared.arrays import Array

#: A false alarm is known again only this near to where it was, as a share of the picture.
_SAME_PLACE = 0.12


def distances(a: Array, b: Array) -> Array:
    squares = (a * a).sum(1)[:, None] + (b * b).sum(1) - 2 * a @ b.T
    return np.asarray(np.sqrt(np.maximum(squares, 0)))


@dataclass(frozen=True)
class Lesson:
    """Each false alarm is remembered with a radius that reaches no known mount.

    It can only turn an alert into a near miss, and only one that is much like a false alarm at
    that very place. So verdicts on real mounts, which differ from each other, blind nothing.
    """

    name: str
    scale: Array  # (features,)
    alarms: Array  # (n, features + 2): as `Event.features`, which ends with the place
    radii: Array  # (n,)

    def resembles(self, features: Array) -> Array:
        """(m, features) to (m, n): whether each is like each false alarm, wherever it was."""
        return distances(features * self.scale, self.alarms[:, :-2] * self.scale) < self.radii

    def suppresses(self, described: Array) -> Array:
        """(m, features + 2) to m booleans."""
        return np.asarray(self._matches(described).any(1))

    def recognised(self, described: Array) -> int:
        """How many it suppresses other than by remembering that very one."""
        same = (described[:, None, -2:] == self.alarms[:, -2:]).all(2)
        return int((self._matches(described) & ~same).any(1).sum())

    def _matches(self, described: Array) -> Array:
        near = distances(described[:, -2:], self.alarms[:, -2:]) < _SAME_PLACE
        return np.asarray(self.resembles(described[:, :-2]) & near)

    def to_bytes(self, card: dict[str, Any]) -> bytes:
        return pack({"scale": self.scale, "alarms": self.alarms, "radii": self.radii}, card)

    @classmethod
    def from_bytes(cls, name: str, data: bytes) -> "Lesson":
        arrays, _ = unpack(data)
        return cls(name, arrays["scale"], arrays["alarms"], arrays["radii"])

"""A barn of jointed 3D cows, seen through a camera. A seed fixes everything."""

from byre_lab.sim.barn import Barn, Shot
from byre_lab.sim.spec import Spec

__all__ = ["Barn", "Shot", "Spec"]

"""What following each cow gives: tracks for classify, time budgets for notify."""

from msgspec import Struct


class Tracks(Struct, frozen=True, tag=True):
    t_s: float


class TimeBudget(Struct, frozen=True, tag=True):
    """What one camera saw of one pen within one UTC minute. The sums add up to any longer span."""

    barn: str
    camera: str
    pen: str
    start_s: float
    watched_s: float
    lying_cow_s: float
    standing_cow_s: float
    moving_cow_s: float
    unknown_cow_s: float
    distance_m: float
    lying_bouts: int

"""How many cameras an overloaded machine leaves out, so that the others lose no mount."""

import math

from byre_shared.backoff import Backoff

_LATE_S, _CALM_S = 3.0, 1.5
#: mhi and classify first give up their other work, and are given this long to catch up by that.
_PATIENCE_S = 15.0
#: After some cameras are left out, the time in which the effect shows.
_EFFECT_S = 10.0
#: Enough cameras are left out for the rest to catch up in this time.
_CATCH_UP_S = 180.0
#: The largest share of the watched cameras that is left out in one step.
_LARGEST_STEP = 0.3
#: Cameras come back one by one after this much calm. Each time that proves too soon, it doubles.
_FIRST_REST_S, _LONGEST_REST_S = 30.0, 3600.0


class Capacity:
    def __init__(self) -> None:
        self.left_out = 0
        #: When the spell of lateness began, and the delay then.
        self._late: tuple[float, float] | None = None
        self._calm_since_s: float | None = None
        self._last_step_was_back = False
        self._backoff = Backoff(2 * _FIRST_REST_S, _LONGEST_REST_S)
        self._rest_s = _FIRST_REST_S

    def observe(self, delay_s: float, cameras: int, now_s: float) -> None:
        """`delay_s` is that of a typical watched camera. `cameras` includes those left out."""
        if delay_s > _LATE_S:
            self._note_late(delay_s, cameras, now_s)
        else:
            self._late = None
        if delay_s < _CALM_S:
            self._note_calm(now_s)
        else:
            self._calm_since_s = None
        self.left_out = min(self.left_out, max(cameras - 1, 0))

    def _note_late(self, delay_s: float, cameras: int, now_s: float) -> None:
        since_s, delay_then_s = self._late = self._late or (now_s, delay_s)
        lasted_s = now_s - since_s
        if lasted_s < (_EFFECT_S if self.left_out else _PATIENCE_S):
            return
        self._late = now_s, delay_s
        # A delay that grows by 0.1 s each second shows that a tenth of the work is too much.
        excess = (delay_s - delay_then_s) / lasted_s + (delay_s - _LATE_S) / _CATCH_UP_S
        if excess <= 0:
            return
        self.left_out += math.ceil(min(excess, _LARGEST_STEP) * (cameras - self.left_out))
        if self._last_step_was_back:
            self._rest_s, self._last_step_was_back = self._backoff.next_pause_s(), False

    def _note_calm(self, now_s: float) -> None:
        if self._calm_since_s is None:
            self._calm_since_s = now_s
        if self.left_out and now_s - self._calm_since_s >= self._rest_s:
            # Two returns in a row show that the machine has more room than it had.
            if self._last_step_was_back:
                self._backoff.reset()
                self._rest_s = _FIRST_REST_S
            self.left_out -= 1
            self._calm_since_s, self._last_step_was_back = now_s, True

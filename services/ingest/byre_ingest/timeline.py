"""Times that can be trusted, from timestamps that jump, wrap, run backwards or are missing."""

import statistics
from collections import deque
from typing import Any, NamedTuple

from av import Packet, VideoStream

#: Slower video shows too little of a mount.
MIN_FPS = 3.0
#: A longer step between two pictures breaks the motion history.
MAX_STEP_S = 1.5
#: A longer step forward is a clock being set, not a pause in the recording.
_MAX_PAUSE_S = 3600.0
#: Time may seem to step back by a few frames where the order of decoding is only guessed.
_MAX_REORDER_S = 0.9
_STEPS_KEPT = 30


class Timed(NamedTuple):
    packet: Packet[Any]
    #: When its picture is shown, in seconds from the stream's first, or on its camera's timeline.
    t_s: float
    #: Whether the timestamps jumped just before it.
    jumped: bool


class Timeline:
    def __init__(self, stream: VideoStream) -> None:
        self._steps_s: deque[float] = deque(maxlen=_STEPS_KEPT)
        self.go_on_in(stream, 0.0)

    def go_on_in(self, stream: VideoStream, start_s: float) -> None:
        """The packets from now on are those of this file, whose first picture is at `start_s`."""
        self._start_s = start_s
        self._tick_s = float(stream.time_base)
        self._shift_s = None if stream.start_time is None else -stream.start_time * self._tick_s
        self._usual_step_s = 1 / float(stream.guessed_rate or 25)
        self._last_s: float | None = None
        self._begun = False
        #: The time of the latest picture so far.
        self.end_s = start_s
        #: Whether each picture so far has had a timestamp, and none had to be mended.
        self.is_sound = True

    def leap(self) -> None:
        """The next packet comes from further on in the file."""
        self._last_s = None

    @property
    def period_s(self) -> float:
        """The recent time from one picture to the next."""
        steps = sorted(self._steps_s)
        # Pictures may be stamped in clumps, so take a mean; but not of a pause.
        return max(statistics.fmean(steps[:-2] or steps[:1] or [self._usual_step_s]), 0.001)

    @property
    def too_slow(self) -> str | None:
        if not self._steps_s or round(1 / self.period_s, 1) >= MIN_FPS:
            return None
        return (
            f"the frame rate is too low to analyse: {1 / self.period_s:.2g} fps, "
            f"where at least {MIN_FPS:.0f} are needed"
        )

    def place(self, packet: Packet[Any]) -> Timed:
        decoded, shown = packet.dts, packet.pts
        decoded = shown if decoded is None else decoded
        if decoded is not None:
            now_s = decoded * self._tick_s
        elif self._last_s is None:
            now_s = 0.0
        else:
            now_s = self._last_s + ((packet.duration or 0) * self._tick_s or self._usual_step_s)
        shown_s = now_s if shown is None else shown * self._tick_s
        if self._shift_s is None or (not self._begun and abs(shown_s + self._shift_s) > 60):
            self._shift_s, self.is_sound = -shown_s, False
        step_s = 0.0 if self._last_s is None else now_s - self._last_s
        if not -_MAX_REORDER_S <= step_s <= _MAX_PAUSE_S:
            self._shift_s = self.end_s - self._start_s + self.period_s - shown_s
            self.is_sound = False
        elif step_s >= 0 and self._last_s is not None:
            self._steps_s.append(step_s)
        self._last_s, self._begun = now_s, True
        self.is_sound &= shown is not None
        # Rounded, so that a picture's time is the very same wherever the files were cut.
        t_s = round(self._start_s + (shown_s + self._shift_s), 6)
        self.end_s = max(self.end_s, t_s)
        return Timed(packet, t_s, not -_MAX_REORDER_S <= step_s <= MAX_STEP_S)


class WallClock:
    """What to add to a live stream's time to get the time of capture.

    Arrival times jitter and a camera's clock drifts, so the offset follows arrivals slowly.
    """

    _SLEW_S = 0.005
    _SLACK_S = 0.25
    _MAX_ERROR_S = 5.0

    def __init__(self) -> None:
        self.offset_s = 0.0
        self._errors_s: deque[float] = deque(maxlen=5)

    def observe(self, t_s: float, arrived_s: float, jumped: bool) -> bool:
        """Call about once a second. True if the offset had to leap."""
        error_s = arrived_s - t_s - self.offset_s
        self._errors_s.append(error_s)
        # A stalled network makes packets late, never early: the least error is the true one.
        least_s = min(self._errors_s)
        if jumped or abs(least_s) > self._MAX_ERROR_S:
            self.offset_s += error_s
            self._errors_s.clear()
            self._errors_s.append(0.0)
            return True
        if abs(least_s) > self._SLACK_S:
            self.offset_s += self._SLEW_S if least_s > 0 else -self._SLEW_S
        return False

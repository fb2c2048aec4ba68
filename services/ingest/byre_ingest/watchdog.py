"""Whether a camera is really watching, though frames may keep coming."""

import logging
import math
import threading
from collections import deque

import cv2
import numpy as np

from byre_shared.arrays import Array
from byre_shared.messages import CameraState, CameraStatus
from byre_shared.streams import HEARTBEAT_S, CameraKey

_log = logging.getLogger(__name__)

#: Trouble that is over sooner is a blip, of which nobody is told.
PATIENCE_S: dict[CameraState, float] = {
    "offline": 15,
    "stalled": 15,
    "blind": 30,
    "frozen": 60,
    "moving": 30,
}
#: How often a keyframe is checked.
CHECK_EVERY_S = 3.5
#: A picture has detail if this share of it has edges; barns have over 0.3, a clock alone less.
_LEAST_EDGES = 0.06
_EDGE = 10
_BLACK = 40
#: Sensor noise changes about two thirds of the pixels from one keyframe to the next.
_FROZEN_SAME = 0.9
#: The share that a burnt-in clock may change by more than `_MOVED`.
_FROZEN_MOVED = 0.005
_MOVED = 25
#: Keyframes in a row that may differ by compression alone.
_MOST_ODD = 2
_MOST_MOVES = 100

type Verdict = tuple[CameraState, str]
WATCHING: Verdict = ("watching", "")


class PictureCheck:
    """Looks at keyframes only: between them, a still pen looks exactly like a frozen picture."""

    def __init__(self) -> None:
        #: Several, since an encoder's rate control may go round a few qualities.
        self._recent: deque[Array] = deque(maxlen=4)
        self._first_frozen: Array | None = None
        self._odd = _MOST_ODD + 1

    def verdict(self, luma: Array) -> Verdict:
        small = cv2.resize(luma, (80, 48), interpolation=cv2.INTER_AREA)
        edges = np.abs(cv2.Laplacian(small, cv2.CV_16S)) > _EDGE
        if edges.mean() < _LEAST_EDGES:
            dark = small.mean() < _BLACK
            return "blind", "the picture is black" if dark else "the lens is covered or fogged"
        if self._frozen(luma[::3, ::3].copy()):
            return "frozen", "the picture has stopped changing"
        return WATCHING

    def _frozen(self, luma: Array) -> bool:
        exposed = (luma > 0) & (luma < 255)  # clipped pixels show no noise
        same = exposed.any() and any(
            old.shape == luma.shape and (old == luma)[exposed].mean() > _FROZEN_SAME
            for old in self._recent
        )
        self._recent.append(luma)
        self._odd = 0 if same else self._odd + 1
        first = self._first_frozen
        if first is None or first.shape != luma.shape:
            first = luma
        moved = float((cv2.absdiff(first, luma) > _MOVED).mean())
        frozen = self._odd <= _MOST_ODD and moved < _FROZEN_MOVED
        self._first_frozen = first if frozen else None
        return frozen


class Watchdog:
    """Turns the trouble that a camera's thread sees into the statuses that notify is sent.

    It never says `watching`. Only classify can, once it has finished the frames.
    """

    def __init__(self, key: CameraKey) -> None:
        self._key = key
        self._lock = threading.Lock()
        self._seen: Verdict | None = None
        #: When the trouble stops being a blip is counted from here.
        self._spell_s = 0.0
        #: Of this spell of trouble: the latest status, and the start of the next one's span.
        self._told: CameraStatus | None = None
        self._since_s = 0.0
        self._asked_s: float | None = None
        #: Moves that are over and not yet told. However short, each is put on record.
        self._moves: deque[CameraStatus] = deque(maxlen=_MOST_MOVES)

    @property
    def trouble(self) -> str | None:
        """As it was last told, while it lasts."""
        told = self._told
        return told.detail if told else None

    def see(self, verdict: Verdict, t_s: float) -> None:
        with self._lock:
            before, self._seen = self._seen, verdict
            if verdict == WATCHING:
                if before is None or self._told:
                    _log.info("%s: pictures are coming", self._key)
                self._told = None
            # Trouble of one kind after another is one spell of not watching.
            elif before in (None, WATCHING):
                self._spell_s = self._since_s = t_s
                if before is None and verdict[0] == "offline":  # someone may be waiting to hear
                    self._spell_s = -math.inf

    def moved(self, start_s: float, end_s: float, detail: str) -> None:
        barn, camera = self._key
        self._moves.append(
            CameraStatus(
                barn=barn, camera=camera, t_s=end_s, state="moving", since_s=start_s, detail=detail
            )
        )

    def distrusts(self, t_s: float) -> bool:
        """Whether a frame of this time is known not to show the pen."""
        with self._lock:
            state = self._seen[0] if self._seen else None
            return state in ("blind", "frozen") and t_s - self._spell_s >= PATIENCE_S[state]

    def status(self, now_s: float) -> CameraStatus | None:
        """What is due to be sent, if anything. Call it often, and `told` once that is sent."""
        with self._lock:
            self._follow_clock(now_s)
            if self._moves:
                return self._moves[0]
            if self._seen is None or self._seen == WATCHING:
                return None
            (state, detail), told = self._seen, self._told
            if now_s - self._spell_s < PATIENCE_S[state] and not told:
                return None
            if told and told.state == state and 0 <= now_s - told.t_s < HEARTBEAT_S:
                return None
            since_s = now_s if told and told.state != state else self._since_s
        barn, camera = self._key
        return CameraStatus(
            barn=barn, camera=camera, t_s=now_s, state=state, since_s=since_s, detail=detail
        )

    def told(self, status: CameraStatus) -> bool:
        """True if it was news."""
        with self._lock:
            if self._moves and status is self._moves[0]:
                self._moves.popleft()
                return False
            old = self._told
            if self._seen != WATCHING:
                self._told, self._since_s = status, status.since_s
        return old is None or old.state != status.state

    def _follow_clock(self, now_s: float) -> None:
        """No span reaches across a step of the clock, or a time when the machine was suspended."""
        step_s = 0.0 if self._asked_s is None else now_s - self._asked_s
        self._asked_s = now_s
        if not 0 <= step_s <= HEARTBEAT_S:
            self._spell_s, self._since_s = min(self._spell_s + step_s, now_s), now_s

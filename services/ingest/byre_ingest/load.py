"""Watches how late each camera's analysis is, and leaves out whole cameras if it must."""

import math
import time
from statistics import median

from redis import Redis

from byre_ingest.capacity import Capacity
from byre_ingest.feed import Feed
from byre_ingest.readers import Readers
from byre_shared import problems, streams
from byre_shared.metrics import CAMERAS_LEFT_OUT
from byre_shared.streams import CameraKey

LOOK_EVERY_S = 5.0


class LoadWatch:
    def __init__(self, media: Redis, events: Redis) -> None:
        self._media = media
        self._mhi, self._classify = Readers(media), Readers(events)
        self._capacity = Capacity()

    def look(self, feeds: dict[CameraKey, Feed]) -> None:
        """`feeds` are in the order of the config, and the last are left out first."""
        frames = self._mhi.backlogs([streams.frames(key) for key in feeds])
        candidates = self._classify.backlogs([streams.candidates(key) for key in feeds])
        delays_s = []
        for feed, mhi, classify in zip(feeds.values(), frames, candidates, strict=True):
            feed.unread_by = "mhi" if mhi.stalled else "classify" if classify.stalled else None
            # Fewer cameras would not start a service that has stopped.
            if feed.slowest_s and not feed.unread_by:
                delays_s.append(feed.slowest_s + mhi.waited_s + classify.waited_s)
            feed.slowest_s = 0
        if delays_s:
            self._capacity.observe(median(delays_s), len(feeds), time.monotonic())
        self._leave_out(feeds)

    def _leave_out(self, feeds: dict[CameraKey, Feed]) -> None:
        watched = max(len(feeds) - self._capacity.left_out, 1)
        left_out = list(feeds)[watched:]
        for key, feed in feeds.items():
            feed.left_out = key in left_out
        CAMERAS_LEFT_OUT.set(len(left_out))
        lasts_s = 3 * LOOK_EVERY_S
        for barn in {key.barn for key in left_out}:
            names = ", ".join(key.camera for key in left_out if key.barn == barn)
            text = (
                "This machine has too many cameras. So that the others lose no mount, the last "
                f"ones in the list are not watched: {names}."
            )
            problems.report("load/cameras", text, barn=barn, for_s=lasts_s)
        if left_out:  # tracks stay off for as long as any camera does
            self._media.set(streams.INGEST_BEHIND, 1, ex=math.ceil(lasts_s))

"""The ingest service: a feed for each leased camera, their statuses and stills, and clips."""

import logging
import threading
import time
from contextlib import suppress

from redis import RedisError

from byre_ingest.clips import PacketSaver
from byre_ingest.feed import Feed
from byre_ingest.load import LOOK_EVERY_S, LoadWatch
from byre_shared import streams
from byre_shared.config import Camera
from byre_shared.runner.consumer import Consumer
from byre_shared.runner.leased import LeasedService
from byre_shared.runner.process import Outage
from byre_shared.settings import Settings
from byre_shared.storage.store import STORE_ERRORS, Store, still_key
from byre_shared.streams import CameraKey

_log = logging.getLogger(__name__)

_STILL_EVERY_S = 60.0
_SWEEP_EVERY_S = 10.0


class IngestService(LeasedService):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings, "ingest")
        self._feeds: dict[CameraKey, Feed] = {}
        self._store = Store(settings)
        self._saver = PacketSaver(self.media, self.events, self._store)

    def run(self, stop: threading.Event) -> None:
        # The buffer is in Redis, so any replica can save any camera's packets.
        requests = [streams.CLIP_REQUESTS]
        consumer = Consumer(self.settings, "clips", requests, self._saver.handle, STORE_ERRORS)
        # A slow store must hold up neither cameras nor leases.
        for target in (consumer.run, self._tend_store, self._watch_load):
            threading.Thread(target=target, args=[stop], daemon=True).start()
        super().run(stop)

    def take(self, key: CameraKey, camera: Camera, epoch: int) -> None:
        self._feeds[key] = Feed(key, camera, epoch, self.media)

    def configure(self, key: CameraKey, camera: Camera) -> None:
        self._feeds[key].configure(camera)

    def drop(self, key: CameraKey) -> None:
        self._feeds.pop(key).stop()
        self.health.note(str(key), None)

    def step(self, stop: threading.Event) -> None:
        now_s = time.time()
        due = {key: s for key, feed in self._feeds.items() if (s := feed.watchdog.status(now_s))}
        streams.publish(self.events, due.values())
        for key, status in due.items():
            if self._feeds[key].watchdog.told(status):
                _log.info("%s: %s", key, status.state + (status.detail and f": {status.detail}"))
        for key, feed in self._feeds.items():
            self.health.note(str(key), feed.watchdog.trouble)
        stop.wait(0.5)

    def _watch_load(self, stop: threading.Event) -> None:
        load = LoadWatch(self.media, self.events)
        while not stop.wait(LOOK_EVERY_S):
            feeds = dict(self._feeds)
            with suppress(RedisError):
                load.look({key: feeds[key] for key in self.cameras if key in feeds})

    def _tend_store(self, stop: threading.Event) -> None:
        saving = Outage("saving stills", Exception)
        sweeping = Outage("looking for unmade clips", RedisError, *STORE_ERRORS)
        stills_s: dict[CameraKey, float] = {}
        swept_s = 0.0
        while not stop.wait(1):
            now_s = time.monotonic()
            for key, feed in list(self._feeds.items()):
                if feed.still and now_s >= stills_s.get(key, 0):
                    with saving.tolerated():
                        self._store.put(still_key(*key), feed.still.jpeg())
                        stills_s[key] = now_s + _STILL_EVERY_S
            if now_s >= swept_s + _SWEEP_EVERY_S:
                with sweeping.tolerated():
                    self._saver.ask_again()
                    swept_s = now_s

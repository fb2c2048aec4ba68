"""The main loop of every service whose replicas share cameras: ingest, mhi and classify."""

import logging
import threading
from abc import ABC, abstractmethod
from contextlib import suppress

from redis import RedisError

from byre_shared import problems
from byre_shared.config import Camera, Config
from byre_shared.config.live import LiveConfig
from byre_shared.errors import InputError, describe
from byre_shared.runner.group import replica_name
from byre_shared.runner.health import Health, serving
from byre_shared.runner.leases import Leases
from byre_shared.runner.process import Outage
from byre_shared.settings import Settings
from byre_shared.streams import CameraKey, connect

_log = logging.getLogger(__name__)

_RETRY_S = 0.5


def _cameras_of(config: Config) -> dict[CameraKey, Camera]:
    return {
        CameraKey(barn.id, camera.id): camera.for_watching()
        for barn, camera in config.local_cameras()
    }


class LeasedService(ABC):
    def __init__(self, settings: Settings, name: str) -> None:
        self.settings = settings
        self.name = name
        self.replica = replica_name(settings)
        self.media = connect(settings.media_redis_url)
        self.events = connect(settings.events_redis_url)
        self.health = Health(self.media, self.events)
        self._config = LiveConfig(settings)
        self._leases = Leases(self.events, name, self.replica, settings.lease_s)
        self._followed = self._config.current()
        #: All that the replicas share, in the order of the config.
        self.cameras = _cameras_of(self._followed)
        self._epochs: dict[CameraKey, int] = {}

    @abstractmethod
    def take(self, key: CameraKey, camera: Camera, epoch: int) -> None:
        """Start on a camera. If this raises, it is tried again."""

    @abstractmethod
    def configure(self, key: CameraKey, camera: Camera) -> None:
        """A held camera as the config now has it, changed or not."""

    @abstractmethod
    def drop(self, key: CameraKey) -> None:
        """Stop at once. The next owner does again whatever is not acknowledged."""

    @abstractmethod
    def step(self, stop: threading.Event) -> None:
        """Do a little work, or wait up to a second for some."""

    def run(self, stop: threading.Event) -> None:
        # Two, since leases and frames are on different servers.
        leasing, working = Outage("leasing", RedisError), Outage("the work", RedisError)
        with serving(self.settings, self.health):
            try:
                while not stop.is_set():
                    self.health.beat()
                    changed = self._config.current() is not self._followed
                    if changed or self._leases.due or leasing.ongoing:
                        with leasing.tolerated():
                            self._sync()
                    if not leasing.ongoing:
                        with working.tolerated():
                            self.step(stop)
                    if leasing.ongoing or working.ongoing:
                        stop.wait(_RETRY_S)
            finally:
                for key in self._epochs:
                    self.drop(key)
                with suppress(RedisError):
                    self._leases.release()

    def _sync(self) -> None:
        """Renew the leases, and follow them and the config."""
        config = self._config.current()
        if config is not self._followed:
            self.cameras = _cameras_of(config)
        cameras = self.cameras
        held = self._leases.renew(cameras)
        self._followed = config
        for key, epoch in list(self._epochs.items()):
            if held.get(key) == epoch:
                self.configure(key, cameras[key])
            else:
                del self._epochs[key]
                self.drop(key)
        for key in held.keys() - self._epochs.keys():
            subject = f"{self.name}/{key.camera}"
            try:
                self.take(key, cameras[key], held[key])
            except RedisError:
                raise
            except Exception as error:
                if subject not in self.health.notes and not isinstance(error, InputError):
                    _log.exception("%s cannot start", key)
                text = f"{self.name} cannot start on the camera {key.camera}: {describe(error)}"
                problems.report(subject, text, barn=key.barn, for_s=self.settings.lease_s)
            else:
                self._epochs[key] = held[key]
                problems.clear(subject, barn=key.barn)

"""Runs a stage for each leased camera, between two Redis streams."""

import logging
import threading
from typing import Literal

from byre_shared import streams
from byre_shared.config import Camera
from byre_shared.messages import Event, Message, TimeBudget
from byre_shared.runner.group import Group
from byre_shared.runner.lane import Lane, OpenStage, Send
from byre_shared.runner.leased import LeasedService
from byre_shared.runner.sender import Sender
from byre_shared.settings import Settings
from byre_shared.streams import CameraKey

_log = logging.getLogger(__name__)

#: Entries of one camera before the next has its turn.
_TURN = 16


class StageService(LeasedService):
    def __init__(
        self, settings: Settings, name: Literal["mhi", "classify"], open_stage: OpenStage
    ) -> None:
        super().__init__(settings, name)
        self._open_stage = open_stage
        self._input = streams.frames if name == "mhi" else streams.candidates
        self._group = Group(self.media if name == "mhi" else self.events, name, self.replica)
        #: By the key of its input stream; the longest waiting first.
        self._lanes: dict[str, Lane] = {}

    def take(self, key: CameraKey, camera: Camera, epoch: int) -> None:
        send = self._to_classify(key, epoch) if self.name == "mhi" else self._to_notify
        lane = Lane(key, camera, self._open_stage, self._group, self.events, send)
        stream = self._input(key).key
        lane.inbox.extend(self._group.claim(stream, idle_s=0))
        self._lanes[stream] = lane

    def configure(self, key: CameraKey, camera: Camera) -> None:
        self._lanes[self._input(key).key].wanted = camera

    def drop(self, key: CameraKey) -> None:
        del self._lanes[self._input(key).key]

    def step(self, stop: threading.Event) -> None:
        if stream := next((stream for stream, lane in self._lanes.items() if lane.busy), None):
            self._lanes[stream] = self._lanes.pop(stream)
            self._lanes[stream].work(_TURN)
        elif self._lanes:
            for entries in self._group.read(list(self._lanes), _TURN):
                self._lanes[entries[0].stream].inbox.extend(entries)
        else:
            stop.wait(0.2)

    def _to_classify(self, key: CameraKey, epoch: int) -> Send:
        sender = Sender(self.events, streams.candidates(key), epoch)
        return lambda messages, camera: sender.send(messages, camera.scene)

    def _to_notify(self, messages: list[Message], _camera: Camera) -> None:
        streams.publish(self.events, (m for m in messages if isinstance(m, Event | TimeBudget)))
        for event in messages:
            if isinstance(event, Event) and event.action == "mounting":
                kind = "a near miss" if event.near_miss else "a mount"
                where = f"{event.barn}/{event.camera}"
                _log.info("%s: %s in %s (%.2f)", where, kind, event.pen, event.confidence)

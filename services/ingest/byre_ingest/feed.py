"""One camera, kept connected: its frames go to mhi, and its packets to the video buffer."""

import logging
import math
import random
import threading
import time
from contextlib import suppress

import msgspec
from av import VideoStream
from av.container import InputContainer
from redis import Redis, RedisError

from byre_ingest.buffer import VideoBuffer, chunk_of
from byre_ingest.bursts import Burst, bursts
from byre_ingest.gate import Gate
from byre_ingest.movement import CAUSES, Movement
from byre_ingest.pictures import Framing, Picture
from byre_ingest.source import LoginRefused, Source, source_of
from byre_ingest.timeline import Timed, Timeline
from byre_ingest.watchdog import CHECK_EVERY_S, WATCHING, PictureCheck, Verdict, Watchdog
from byre_shared.backoff import Backoff
from byre_shared.config import Camera
from byre_shared.errors import InputError
from byre_shared.messages import Frame, Gap
from byre_shared.metrics import DROPPED
from byre_shared.runner.process import Outage
from byre_shared.runner.sender import Sender
from byre_shared.streams import INGEST_BEHIND, CameraKey, frames

_log = logging.getLogger(__name__)
_DROPPED = DROPPED.labels("ingest")

_FIRST_RETRY_S = 1.0
_LONGEST_RETRY_S = 30.0
#: After a refused login. Common cameras lock the account at five or so within half an hour.
_FIRST_LOGIN_RETRY_S, _LONGEST_LOGIN_RETRY_S = 360.0, 1800.0
#: A burst that takes longer to decode shows that the box is overloaded.
_OVERLOADED_S = 3.0
#: From a second to decode a second's burst, mhi is asked to leave more of the CPU to ingest.
_BEHIND_S = 1.0
_LEFT_OUT: Verdict = "stalled", "it is left out, as the machine has too many cameras"


class Feed:
    def __init__(self, key: CameraKey, camera: Camera, epoch: int, media: Redis) -> None:
        self._key = key
        self._camera = camera
        self._media = media
        self.watchdog = Watchdog(key)
        #: The latest sound keyframe of the analysed stream.
        self.still: Picture | None = None
        #: The service that has stopped reading this camera, if one has.
        self.unread_by: str | None = None
        #: It stays connected, so that its last clips are whole, but nothing is decoded.
        self.left_out = False
        #: The longest that a burst has taken, since this was last set to 0.
        self.slowest_s = 0.0
        self._sender = Sender(media, frames(key), epoch)
        self._buffer = VideoBuffer(media, key)
        self._sending = Outage(f"sending {key}", RedisError)
        self._buffering = Outage(f"buffering {key}", RedisError)
        #: Held while writing, so that a connection which is closing can't cut in on the next.
        self._lock = threading.Lock()
        self._connect()

    def configure(self, camera: Camera) -> None:
        """Only a new address or login breaks the connection."""
        old, self._camera = self._camera, camera
        fields = ("url", "analysis_url", "username", "password", "certificate", "source_fps")
        if any(getattr(old, field) != getattr(camera, field) for field in fields):
            self.stop()
            self._connect()

    def stop(self) -> None:
        """Returns at once. The threads end when their cameras next send, or time out."""
        self._stop.set()

    def _connect(self) -> None:
        camera, self._stop = self._camera, threading.Event()
        urls = [(camera.analysis_url or camera.url, True)]
        urls += [(camera.url, False)] if camera.analysis_url else []
        let_in = threading.Event()
        for url, analyse in urls:
            assert url
            args = source_of(camera, url), analyse, let_in, self._stop
            threading.Thread(target=self._keep_reading, args=args, daemon=True).start()

    def _keep_reading(
        self, source: Source, analyse: bool, let_in: threading.Event, stop: threading.Event
    ) -> None:
        """`let_in` is set while the login is known to work. Only the analysed stream finds out."""
        failures, last_reason = Backoff(_FIRST_RETRY_S, _LONGEST_RETRY_S), None
        refusals = Backoff(_FIRST_LOGIN_RETRY_S, _LONGEST_LOGIN_RETRY_S)
        while not stop.is_set():
            if not (analyse or let_in.wait(1)):
                continue
            began_s, reason, backoff = time.monotonic(), None, failures
            try:
                with source.open() as container:
                    let_in.set()
                    refusals.reset()
                    (self._analyse if analyse else self._record)(source, container, stop)
            except LoginRefused as error:
                reason, backoff = f"{error}; the next try waits some minutes", refusals
                if analyse:
                    let_in.clear()
            except InputError as error:
                reason = str(error)
            except Exception as error:
                # Not its text, which may repeat the URL.
                reason = f"{source.name}: reading failed with {type(error).__name__}"
            if stop.is_set():
                return
            if analyse:
                self.watchdog.see(("offline", reason or "the file has ended"), time.time())
            if reason is None:
                _log.info("%s: the file has ended", self._key)
                return
            if time.monotonic() - began_s > _LONGEST_RETRY_S:
                failures.reset()
                last_reason = None
            if reason != last_reason:
                _log.warning("%s: %s; trying again", self._key, reason)
            stop.wait(backoff.next_pause_s() * random.uniform(0.75, 1))
            last_reason = reason

    def _record(self, source: Source, container: InputContainer, stop: threading.Event) -> None:
        stream = container.streams.video[0]
        framing = Framing.of(stream)
        for burst in bursts(source, container, Timeline(stream), stop):
            self._keep(burst, stream, framing)

    def _analyse(self, source: Source, container: InputContainer, stop: threading.Event) -> None:
        stream, camera = container.streams.video[0], self._camera
        timeline, check, verdict = Timeline(stream), PictureCheck(), WATCHING
        gate, movement = Gate(stream, timeline, camera), Movement()
        offset_s = took_s = check_at_s = 0.0

        def send(messages: list[Frame | Gap]) -> None:
            dated = [msgspec.structs.replace(m, t_s=m.t_s + offset_s) for m in messages]
            dated = [self._marked(message) for message in movement.filter(dated)]
            with self._lock:
                if not stop.is_set():
                    with self._sending.tolerated():
                        self._sender.send(dated, camera.scene)
                if stop.is_set() or self._sending.ongoing:
                    self._sender.lose(len(dated))

        try:
            for burst in bursts(source, container, timeline, stop):
                began_s = time.monotonic()
                if not camera.analysis_url:
                    self._keep(burst, stream, gate.sampler.framing)
                if self.left_out:
                    send(gate.finish())
                    self.watchdog.see(_LEFT_OUT, time.time())
                    continue
                turned = camera.rotate != self._camera.rotate
                if not burst.continues or turned or took_s > _OVERLOADED_S:
                    send(gate.finish())
                if camera is not self._camera:
                    camera = self._camera
                    gate.configure(camera)
                offset_s = burst.offset_s
                items = _shed(burst, camera) if took_s > _OVERLOADED_S else burst.items
                messages = [message for item in items for message in gate.feed(item)]
                send([Gap(m.t_s) for m in messages[-1:]] if timeline.too_slow else messages)
                keyframe = gate.sampler.keyframe
                if began_s >= check_at_s and keyframe and keyframe is not self.still:
                    self.still, check_at_s = keyframe, began_s + CHECK_EVERY_S
                    verdict = check.verdict(self.still.analysed(camera.scene))
                seen = _blindness(timeline, bool(messages) or gate.resting) or verdict
                if seen == WATCHING:
                    seen = self._stall() or seen
                self._report(seen, burst.items[0].t_s + offset_s, movement)
                took_s = time.monotonic() - began_s
                self.slowest_s = max(self.slowest_s, took_s)
                if took_s > _BEHIND_S:
                    with suppress(RedisError):
                        self._media.set(INGEST_BEHIND, 1, ex=math.ceil(took_s))
        finally:
            send(gate.finish())

    def _report(self, seen: Verdict, t_s: float, movement: Movement) -> None:
        for start_s, end_s, cause in movement.ended_spells():
            if cause == "moving":
                self.watchdog.moved(start_s, end_s, CAUSES[cause])
        if seen == WATCHING and (spell := movement.spell):
            seen = "moving" if spell.cause == "moving" else "blind", CAUSES[spell.cause]
            t_s = spell.start_s
        self.watchdog.see(seen, t_s)

    def _marked(self, message: Frame | Gap) -> Frame | Gap:
        if isinstance(message, Frame) and self.watchdog.distrusts(message.t_s):
            return msgspec.structs.replace(message, unwatched=True)
        return message

    def _stall(self) -> Verdict | None:
        if self._sending.ongoing:
            return "stalled", "the media Redis does not take its pictures"
        return ("stalled", f"the {self.unread_by} service has stopped") if self.unread_by else None

    def _keep(self, burst: Burst, stream: VideoStream, framing: Framing) -> None:
        framing = msgspec.structs.replace(framing, rotate=self._camera.rotate)
        chunk = chunk_of(
            burst.items, stream.codec_context, framing, burst.offset_s, burst.continues
        )
        with self._lock, self._buffering.tolerated():
            self._buffer.append(chunk)


def _shed(burst: Burst, camera: Camera) -> list[Timed]:
    """Only from the last keyframe on, so that an overloaded box stays in the present."""
    items = burst.items
    last = max((n for n, item in enumerate(items) if item.packet.is_keyframe), default=-1)
    _DROPPED.inc(round(max(items[last].t_s - items[0].t_s, 0) * camera.analysis.fps))
    return items[last:]


def _blindness(timeline: Timeline, decoded: bool) -> Verdict | None:
    if timeline.too_slow:
        return "blind", timeline.too_slow
    return None if decoded else ("blind", "its video is damaged, or has no keyframe")

"""An event's clip: ingest saves its packets at once, and a worker makes them playable.

The saved packets are the record of what is still to do, so a job that dies is asked for again.
"""

import logging
import time
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import msgspec
from redis import Redis, RedisError

from byre_ingest import buffer
from byre_ingest.cutting import Clip, cut
from byre_shared import jobs
from byre_shared.arrays import Box
from byre_shared.messages import ClipResult, Event, Message
from byre_shared.metrics import timed
from byre_shared.settings import load_settings
from byre_shared.storage.store import STORE_ERRORS, Store, clip_key, snapshot_key
from byre_shared.streams import BODY, CLIP_REQUESTS, CameraKey, connect, publish
from byre_shared.vision.coats.sighting import Observer, Sighting

_log = logging.getLogger(__name__)

LEAD_IN_S = 5.0
LEAD_OUT_S = 5.0
#: An alert waits for its clip, so no more of the lead-out than this is waited for.
_AWAITED_S = 2.0
#: How much longer to wait for it, from a camera that may have gone.
_WAIT_S = 2.5
_OVERDUE_S = 20.0
_MOST_CRASHES = 5
#: The video of this many mounts may wait in memory, at up to 10 MB each.
_MOST_HELD = 12
_FOLDER = "packets"
_JOB = "byre_ingest.clips.make_clip"


class Saved(msgspec.Struct, frozen=True):
    start_s: float
    end_s: float
    chunks: list[buffer.Chunk]
    version: int = 1
    #: Around a mount, in shares of the picture's size.
    box: Box | None = None


def _key_of(event: Event) -> str:
    return f"{_FOLDER}/{event.barn}/{event.camera}/{event.id}"


def box_of(event: Event) -> Box | None:
    """In shares, since the clip may be of a sharper stream than the one that was analysed."""
    (x1, y1, x2, y2), (width, height) = event.box_xyxy, event.source_size
    if event.action != "mounting":
        return None
    return x1 / width, y1 / height, x2 / width, y2 / height


class PacketSaver:
    def __init__(self, media: Redis, events: Redis, store: Store) -> None:
        self._media = media
        self._events = events
        self._store = store
        #: By event, while the store is down or full.
        self._held: dict[str, list[buffer.Chunk]] = {}

    def handle(self, messages: list[Message]) -> None:
        """All the video that is there is saved before any wait for a lead-out."""
        events = [message for message in messages if isinstance(message, Event)]
        try:
            # Not a replay, by which time the buffer may have lost the start.
            new = [event for event in events if not self._is_saved(event)]
            videos = [self._held.get(event.id) or self._chunks(event) for event in new]
            for event, chunks in zip(new, videos, strict=True):
                self._save(event, chunks)
        except STORE_ERRORS:
            self._hold_waiting()
            raise
        for event, chunks in zip(new, videos, strict=True):
            self._held.pop(event.id, None)
            with suppress(RedisError, *STORE_ERRORS):  # a clip can do without
                self._add_lead_out(event, chunks)
            jobs.enqueue(self._events, _JOB, _key_of(event))

    def _hold_waiting(self) -> None:
        """Keeps the video of the waiting mounts, as the buffer will not wait for the store."""
        entries: Any = self._events.xrange(CLIP_REQUESTS.key, count=_MOST_HELD)
        held = {}
        for _, fields in entries:
            with suppress(msgspec.DecodeError, KeyError):  # it becomes a dead letter in its turn
                event = msgspec.msgpack.decode(fields[BODY], type=Event)
                held[event.id] = self._held.get(event.id) or self._chunks(event)
        self._held = held

    def _is_saved(self, event: Event) -> bool:
        clip = clip_key(event.barn, event.camera, event.id)
        return bool(self._store.size(_key_of(event)) or self._store.size(clip))

    def _save(self, event: Event, chunks: list[buffer.Chunk]) -> None:
        saved = Saved(event.start_s, event.end_s, chunks, box=box_of(event))
        self._store.put(_key_of(event), msgspec.msgpack.encode(saved))

    def _chunks(self, event: Event) -> list[buffer.Chunk]:
        camera = CameraKey(event.barn, event.camera)
        start_s, end_s = event.start_s - LEAD_IN_S, event.end_s + LEAD_OUT_S
        return buffer.between(self._media, camera, start_s, end_s)

    def _add_lead_out(self, event: Event, saved: list[buffer.Chunk]) -> None:
        camera, end_s = CameraKey(event.barn, event.camera), event.end_s + _AWAITED_S
        give_up_s = time.monotonic() + min(end_s - time.time(), _AWAITED_S) + _WAIT_S
        while time.monotonic() < give_up_s and (buffer.newest_s(self._media, camera) or 0) < end_s:
            time.sleep(0.1)
        if later := [chunk for chunk in self._chunks(event) if chunk not in saved]:
            self._save(event, saved + later)

    def ask_again(self) -> None:
        """Queue the packets whose job seems to have died."""
        if jobs.queue_of(self._events, "clip").count:
            return
        for saved in self._store.list(_FOLDER):
            # Either way, since the clock may have been put back.
            if abs((datetime.now(UTC) - saved.modified).total_seconds()) > _OVERDUE_S:
                jobs.enqueue(self._events, _JOB, saved.key)


def clip_of(saved: Saved) -> tuple[Clip | None, Sighting]:
    """With what it shows of the cow underneath."""
    start_s, end_s = saved.start_s, saved.end_s
    observer = Observer(saved.box, start_s, end_s) if saved.box else None
    middle_s = (start_s + end_s) / 2
    clip = cut(saved.chunks, start_s - LEAD_IN_S, end_s + LEAD_OUT_S, middle_s, observer)
    if clip is None or clip.start_s > end_s:
        return None, Sighting()
    return clip, observer.sighting() if observer else Sighting()


def result_of(barn: str, camera: str, event_id: str, clip: Clip, her: Sighting) -> ClipResult:
    return ClipResult(
        barn=barn,
        camera=camera,
        event_id=event_id,
        start_s=clip.start_s,
        duration_s=clip.duration_s,
        cow_box=her.box,
        coat=her.coat.to_bytes() if her.coat else b"",
    )


def make_clip(key: str) -> None:
    """The job. If the store or Redis is down it raises, and the packets stay for another try."""
    settings = load_settings()
    store = Store(settings)
    if not key.startswith(f"{_FOLDER}/") or (data := store.get(key)) is None:
        return
    _, barn, camera, event_id = key.split("/")
    with connect(settings.events_redis_url) as events, timed("clip"):
        # What is counted here and never uncounted is video that kills the worker.
        tries = f"byre:clip-tries:{key}"
        crashes = events.pipeline().incr(tries).expire(tries, 86_400).execute()[0] - 1
        clip, error = None, "the camera's video of that time was no longer there"
        try:
            if crashes >= _MOST_CRASHES:
                raise RuntimeError("its video crashes the decoder")
            clip, her = clip_of(msgspec.msgpack.decode(data, type=Saved))
        except OSError:
            raise  # a full disk may clear
        except Exception as failure:
            error = f"the clip could not be made: {failure}"
        finally:
            events.delete(tries)
        if clip:
            store.put(snapshot_key(barn, camera, event_id), clip.snapshot)
            store.put(clip_key(barn, camera, event_id), clip.mp4)
            publish(events, [result_of(barn, camera, event_id, clip, her)])
        else:
            _log.warning("no clip for %s/%s: %s", barn, camera, error)
            publish(events, [ClipResult(barn=barn, camera=camera, event_id=event_id, error=error)])
    store.delete(key)

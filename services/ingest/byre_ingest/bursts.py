"""A live source, or a file played in real time, as bursts of about a second of packets.

Decoding a second at a time costs far less than waking for each picture, as the caches stay warm.
"""

import math
import threading
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import av
from av import Packet
from av.container import InputContainer

from byre_ingest.footage import packets
from byre_ingest.source import Source
from byre_ingest.timeline import Timed, Timeline, WallClock
from byre_shared.errors import InputError

#: Over HTTP these carry no times, and FFmpeg would make up 25 fps.
_UNSTAMPED = ("mpjpeg", "mjpeg", "jpeg_pipe", "h264", "hevc")
_STILLS = ("mjpeg", "png", "webp", "bmp")


class Burst(NamedTuple):
    items: list[Timed]
    #: Add this to an item's time to get its time of capture.
    offset_s: float
    #: Whether it follows on from the burst before.
    continues: bool


def bursts(
    source: Source, container: InputContainer, timeline: Timeline, stop: threading.Event
) -> Iterator[Burst]:
    """Ends with the file or at `stop`. A camera that fails raises `InputError`."""
    clock, items = WallClock(), list[Timed]()
    started_s = arrived_s = time.time()
    count = 0
    due_s, first = time.monotonic() + 0.5, True

    def close() -> Burst:
        nonlocal first
        end_s = max(item.t_s for item in items)
        # A file's packets are read at the pace of their timestamps, so those need no mending.
        if source.path:
            burst = Burst(items, started_s, not (first or items[0].jumped))
        else:
            leapt = clock.observe(end_s, arrived_s, first or items[0].jumped)
            burst = Burst(items, clock.offset_s, not leapt)
        first = False
        return burst

    try:
        for packet in packets(container) if source.path else _live(container):
            item = timeline.place(packet)
            if item.jumped and items:
                yield close()
                items = []
            if source.path:
                stop.wait(max(started_s + item.t_s - time.time(), 0))
            if stop.is_set():
                return
            items.append(item)
            count += 1
            source.has_worked |= count > 1
            arrived_s = time.time()
            if time.monotonic() >= due_s:
                yield close()
                # On the second, so that the later stages get all cameras in one read.
                items, due_s = [], math.ceil(time.monotonic() + 0.2)
    except av.FFmpegError as error:
        # Only its text is kept: the error itself repeats the URL.
        failure = source.explain(error, time.time() - arrived_s)
    else:
        failure = source.explain(None, time.time() - arrived_s)
        if count == 1 and not source.has_worked and _is_a_still(container):
            failure = "this address gives a single picture; give the camera's RTSP or MJPEG address"
    if items:
        yield close()
    if not source.path:
        raise InputError(f"{source.name}: {failure}")


def _is_a_still(container: InputContainer) -> bool:
    return container.streams.video[0].codec_context.name in _STILLS


def _live(container: InputContainer) -> Iterator[Packet[Any]]:
    stream, began_s = container.streams.video[0], time.monotonic()
    unstamped = container.format.name in _UNSTAMPED
    for packet in container.demux(stream):
        if unstamped:
            packet.pts = packet.dts = round((time.monotonic() - began_s) / float(stream.time_base))
        if packet.size:
            yield packet

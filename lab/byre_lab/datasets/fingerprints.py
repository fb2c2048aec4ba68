"""Knowing a video again by its pictures, after it is renamed, cut, joined or repackaged.

A video that is encoded anew has other pictures, and is not known again.
"""

import hashlib
import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import av
import numpy as np

from byre_ingest.footage import packets
from byre_ingest.source import Source
from byre_ingest.timeline import Timeline

#: A black or blank picture, whose grey levels vary less than this, could be from any video.
_BLANK_SPREAD = 2.0


def fingerprints(path: Path, every_s: float = 0) -> Iterator[str]:
    """A digest of each keyframe that is at least `every_s` after the one before."""
    for frame in _keyframes(path, every_s):
        plane = frame.planes[0]
        rows = np.frombuffer(plane, np.uint8).reshape(plane.height, -1)
        luma = np.ascontiguousarray(rows[:, : plane.width])
        if luma[::4, ::4].std() >= _BLANK_SPREAD:
            yield hashlib.blake2b(luma.data, digest_size=8).hexdigest()


def _keyframes(path: Path, every_s: float) -> Iterator[av.VideoFrame]:
    with Source(str(path)).open() as container:
        stream = container.streams.video[0]
        timeline, due_s = Timeline(stream), -math.inf
        for packet in packets(container):
            if (t_s := timeline.place(packet).t_s) >= due_s and packet.is_keyframe:
                due_s = t_s + every_s if every_s else due_s
                with suppress(av.FFmpegError):
                    yield from [*stream.decode(packet), *stream.decode(None)]
                stream.codec_context.flush_buffers()

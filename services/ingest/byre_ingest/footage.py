"""One camera's files, read as the stream that the recorder cut them from."""

import math
from bisect import bisect_right
from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import chain, dropwhile, groupby, islice
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import Any, NamedTuple, Self

import av
from av import Packet, VideoStream
from av.container import InputContainer
from msgspec import Struct

from byre_ingest.buffer import Chunk, chunk_of
from byre_ingest.pictures import Framing
from byre_ingest.source import Source
from byre_ingest.timeline import MAX_STEP_S, Timed, Timeline
from byre_shared.config import Camera
from byre_shared.errors import InputError

#: A keyframe is looked for this far back from the time that is wanted.
KEYFRAME_WITHIN_S = 30.0
#: Times that differ by less are those of one picture.
SAME_PICTURE_S = 0.002
_MOST_READ_ERRORS = 100
_CHUNK_PACKETS = 16


def packets(container: InputContainer) -> Iterator[Packet[Any]]:
    """A file's video packets. The first after a stretch that can't be read is marked corrupt."""
    broken = False
    for _ in range(_MOST_READ_ERRORS):
        with suppress(av.FFmpegError):
            for packet in container.demux(container.streams.video[0]):
                if packet.size:
                    packet.is_corrupt |= broken and not packet.is_keyframe
                    broken = False
                    yield packet
            return
        broken = True


class Piece(Struct, frozen=True):
    """A file in its place on a camera's timeline."""

    path: Path
    #: The time of its first picture.
    start_s: float = 0.0
    #: Where it stops being used, which is before its end if the next file overlaps it.
    end_s: float = math.inf
    #: Whether its timestamps are known to be sound, so that reading can begin anywhere.
    seekable: bool = False


class Reel(NamedTuple):
    """The file that is being read."""

    piece: Piece
    stream: VideoStream
    #: Of all the files so far.
    timeline: Timeline
    #: Packets with the same coding can go to the same decoder.
    coding: tuple[object, ...]


class Footage(Struct, frozen=True):
    #: In order of time. None overlaps another.
    pieces: tuple[Piece, ...]
    #: For bare streams that state no rate.
    fps: float | None = None

    @classmethod
    def of(cls, path: Path, fps: float | None = None) -> Self:
        return cls((Piece(path),), fps)

    @property
    def start_s(self) -> float:
        return self.pieces[0].start_s

    @property
    def end_s(self) -> float:
        return self.pieces[-1].end_s

    def piece_at(self, t_s: float) -> Piece:
        """The file with that time, or else the nearest."""
        started = bisect_right(self.pieces, t_s, key=attrgetter("start_s"))
        around = reversed(self.pieces[max(started - 1, 0) : started + 1])
        return min(around, key=lambda piece: max(piece.start_s - t_s, t_s - piece.end_s))

    def between(self, from_s: float, to_s: float) -> Footage:
        """Only the files with pictures in that span."""
        first = bisect_right(self.pieces, from_s, key=attrgetter("end_s"))
        last = bisect_right(self.pieces, to_s, key=attrgetter("start_s"))
        return Footage(self.pieces[first:last], self.fps)

    def packets(
        self, from_s: float = -math.inf, to_s: float = math.inf
    ) -> Iterator[tuple[Reel, Timed]]:
        """From the last keyframe by `from_s`. Raises `InputError` if a file can't be read."""
        earliest_s = from_s - KEYFRAME_WITHIN_S
        before = (item for _, item in self._read(earliest_s, from_s))
        first_s = max((item.t_s for item in before if item.packet.is_keyframe), default=from_s)
        return dropwhile(lambda read: read[1].t_s < first_s, self._read(earliest_s, to_s))

    def chunks(
        self, camera: Camera, from_s: float = -math.inf, to_s: float = math.inf
    ) -> Generator[Chunk]:
        """The same packets, as the live buffer holds them. Each keyframe starts a chunk."""
        coding = None
        for reel, read in groupby(self.packets(from_s, to_s), itemgetter(0)):
            codec, framing = reel.stream.codec_context, Framing.of(reel.stream, camera.rotate)
            for burst in _bursts(item for _, item in read):
                continues, coding = coding == reel.coding and not burst[0].jumped, reel.coding
                yield chunk_of(burst, codec, framing, 0, continues)

    def _read(self, from_s: float, to_s: float) -> Iterator[tuple[Reel, Timed]]:
        timeline: Timeline | None = None
        latest_s = math.inf
        for piece in self.between(from_s, to_s).pieces:
            with Source(str(piece.path), fps=self.fps).open() as container:
                stream = container.streams.video[0]
                timeline = timeline or Timeline(stream)
                timeline.go_on_in(stream, piece.start_s)
                reel = Reel(piece, stream, timeline, _coding(stream))
                after_a_gap = piece.start_s - latest_s > MAX_STEP_S
                for item in _placed(container, reel, from_s):
                    if item.t_s > to_s or item.t_s > piece.end_s - SAME_PICTURE_S:
                        break
                    if timeline.end_s >= from_s:
                        yield reel, item._replace(jumped=True) if after_a_gap else item
                        after_a_gap, latest_s = False, timeline.end_s
                else:
                    if timeline.end_s + timeline.period_s + MAX_STEP_S < piece.end_s < math.inf:
                        raise InputError(f"{piece.path}: it can no longer be read to its end")


def _bursts(items: Iterator[Timed]) -> Iterator[list[Timed]]:
    burst: list[Timed] = []
    for item in items:
        if burst and (item.packet.is_keyframe or item.jumped or len(burst) == _CHUNK_PACKETS):
            yield burst
            burst = []
        burst.append(item)
    yield burst


def _coding(stream: VideoStream) -> tuple[object, ...]:
    codec = stream.codec_context
    return codec.name, codec.extradata, codec.width, codec.height, Framing.of(stream)


def _placed(container: InputContainer, reel: Reel, from_s: float) -> Iterator[Timed]:
    """A file's packets. It leaps over those before `from_s` if it can."""
    piece, stream, timeline, _ = reel
    first = [timeline.place(packet) for packet in islice(packets(container), 1)]
    ahead_s = from_s - piece.start_s - KEYFRAME_WITHIN_S
    if piece.seekable and ahead_s > 0:
        container.seek(round(ahead_s / stream.time_base) + (stream.start_time or 0), stream=stream)
        timeline.leap()
        first = []
    return chain(first, map(timeline.place, packets(container)))

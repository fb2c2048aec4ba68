"""A video file, read as far as it can be."""

import math
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from pathlib import Path

import av
from av.container import InputContainer
from msgspec import Struct

from byre_ingest.footage import Footage, packets
from byre_ingest.playback import Playback
from byre_ingest.source import Source
from byre_ingest.timeline import MAX_STEP_S, Timeline
from byre_shared.arrays import Size
from byre_shared.config import Camera
from byre_shared.errors import InputError
from byre_shared.messages import Frame, Gap
from byre_shared.vision.view import View, view_of

_PACKETS_PROBED = 30
_SEEKABLE = ("mov", "matroska", "mpegts")
#: An earlier date in a container is that of a clock which was never set.
_EARLIEST_YEAR = 2001


class Survey(Struct, frozen=True):
    """What reading a whole file shows, without decoding it."""

    duration_s: float
    source_size: Size
    seekable: bool
    #: The Unix time at which its container says that it was made.
    created_s: float | None
    notes: list[str]


def decoding_all(camera: Camera) -> Camera:
    analysis = camera.analysis.model_copy(update={"skip_quiet": False})
    return camera.model_copy(update={"analysis": analysis})


class Recording:
    """Raises `InputError` unless the file holds video that can be analysed."""

    def __init__(self, path: Path, fps: float | None = None) -> None:
        """`fps` is for a bare stream that states no rate."""
        self.path, self.footage = path, Footage.of(path, fps)
        self._source = Source(str(path), fps=fps)
        #: What the latest `frames` left out, in plain sentences.
        self.skipped: list[str] = []
        with self._source.open() as container:
            stream = container.streams.video[0]
            timeline = Timeline(stream)
            count = sum(1 for p in islice(packets(container), _PACKETS_PROBED) if timeline.place(p))
            #: As the file states it; None where it does not.
            self.duration_s = _duration_s(container)
        if count == 1 and not (self.duration_s and self.duration_s > MAX_STEP_S):
            raise InputError(f"{path}: a single picture, not a video")
        if timeline.too_slow:
            raise InputError(f"{path}: {timeline.too_slow}")
        first = next(self.frames(decoding_all(Camera(id="probe"))), None)
        if not isinstance(first, Frame):
            raise InputError(f"{path}: not one picture in it can be decoded")
        #: Of the first picture, before a camera's `rotate`.
        self.source_size: Size = first.source_size

    def view(self, camera: Camera) -> View:
        """How this camera sees the first picture."""
        width, height = self.source_size
        return view_of(camera.scene, (height, width) if camera.rotate % 180 else (width, height))

    def frames(
        self, camera: Camera, from_s: float = -math.inf, to_s: float = math.inf
    ) -> Iterator[Frame | Gap]:
        """As `Playback.frames`."""
        playback = Playback(self.footage, camera)
        yield from playback.frames(from_s, to_s)
        self.skipped = [note.sentence for note in playback.notes]
        self.skipped += self._cut_off(playback.end_s) if to_s == math.inf else []

    def survey(self) -> Survey:
        with self._source.open() as container:
            timeline = Timeline(container.streams.video[0])
            for packet in packets(container):
                timeline.place(packet)
            return Survey(
                duration_s=timeline.end_s + timeline.period_s,
                source_size=self.source_size,
                seekable=timeline.is_sound and _can_seek(container),
                created_s=_created_s(container),
                notes=self._cut_off(timeline.end_s),
            )

    def _cut_off(self, end_s: float) -> list[str]:
        if self.duration_s and end_s < self.duration_s - MAX_STEP_S:
            return [f"The recording is cut off at {end_s:.1f} s of {self.duration_s:.1f} s."]
        return []


def _can_seek(container: InputContainer) -> bool:
    """Some formats, and files without their index, land on the wrong picture or on none."""
    stream = container.streams.video[0]
    if container.format.name.partition(",")[0] not in _SEEKABLE or stream.start_time is None:
        return False
    try:
        container.seek(stream.start_time, stream=stream)
    except av.FFmpegError:
        return False
    return True


def _created_s(container: InputContainer) -> float | None:
    try:
        created = datetime.fromisoformat(container.metadata.get("creation_time", ""))
    except ValueError:
        return None
    return created.timestamp() if created.tzinfo and created.year >= _EARLIEST_YEAR else None


def _duration_s(container: InputContainer) -> float | None:
    stream = container.streams.video[0]
    if stream.duration:
        return stream.duration * float(stream.time_base)
    # The container's own length may be that of its sound.
    if container.duration and len(container.streams) == 1:
        return container.duration / av.time_base
    return None

"""A readable file, and what can be learnt of it and its neighbour by looking inside."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from byre.kept import Kept, state_of
from byre.timelines.names import read_name
from byre_ingest.decoding import pictures_of
from byre_ingest.footage import Footage, Piece
from byre_ingest.recording import Recording, Survey
from byre_shared.arrays import Array
from byre_shared.config import Camera
from byre_shared.errors import InputError, describe

#: Names give whole seconds, so a file may start this long before or after its name says.
NAME_ERROR_S = 1.0
#: One file follows another if the step between their names is its length, give or take this.
FOLLOWS_WITHIN_S = 2.0
_GLANCE_SIZE = (160, 90)
_DIGESTED_BYTES = 65_536


@dataclass(frozen=True, eq=False, slots=True)
class File:
    path: Path
    survey: Survey
    fps: float | None

    @property
    def duration_s(self) -> float:
        return self.survey.duration_s

    @property
    def pixels(self) -> int:
        width, height = self.survey.source_size
        return width * height

    def piece(self, start_s: float, end_s: float) -> Piece:
        return Piece(self.path, start_s, end_s, self.survey.seekable)

    @property
    def footage(self) -> Footage:
        return Footage((self.piece(0, self.duration_s),), self.fps)

    def start_of(self, later: File, near_s: float) -> float | None:
        """The time in this file of the very packet that `later` starts with, if it is near."""
        wanted = bytes(next(later.footage.packets())[1].packet)
        read = self.footage.packets(near_s - FOLLOWS_WITHIN_S, near_s + FOLLOWS_WITHIN_S)
        same = [item.t_s for _, item in read if bytes(item.packet) == wanted]
        near = [t_s for t_s in same if abs(t_s - near_s) <= FOLLOWS_WITHIN_S]
        return min(near, key=lambda t_s: abs(t_s - near_s), default=None)

    def is_copied_by(self, other: File) -> bool:
        return other.duration_s == self.duration_s and self.start_of(other, 0) == 0

    def leap_to(self, later: File) -> float:
        """How much its last picture differs from the first of `later`."""
        last = self._glance(self.duration_s - 1, self.duration_s, -1)
        return float(cv2.absdiff(last, later._glance(0, 1, 0)).mean())

    def _glance(self, from_s: float, to_s: float, which: int) -> Array:
        chunks = list(self.footage.chunks(Camera(id="glance"), from_s, to_s))
        small = [picture.stored_luma(_GLANCE_SIZE) for _, picture in pictures_of(chunks)]
        return small[which] if small else np.zeros(_GLANCE_SIZE[::-1], np.uint8)


def digest_of(path: Path) -> str:
    """The same for a copy in another folder. It is stored, so what goes into it must not change.

    The name counts, because two cameras that show no picture may write the very same bytes.
    """
    reading = read_name(path)
    named = [reading.camera, *map(str, reading.times.values())] if reading else []
    try:
        with path.open("rb") as file:
            head, size = file.read(_DIGESTED_BYTES), path.stat().st_size
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    return hashlib.sha256(ascii([path.name, *named, size]).encode() + head).hexdigest()[:32]


def surveyed(kept: Kept, path: Path, fps: float | None) -> Survey | str:
    """A sentence in its place says why the file can't be read."""
    inputs = state_of(path), fps
    if survey := kept.get(inputs, Survey):
        return survey
    try:
        survey = Recording(path, fps).survey()
    except InputError as error:
        return str(error)
    except Exception as error:  # one odd file must not stop thousands
        return f"{path}: reading it failed with {describe(error)}"
    kept.put(inputs, survey)
    return survey

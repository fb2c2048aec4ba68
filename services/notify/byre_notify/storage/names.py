"""What people call a barn's cameras and pens."""

from dataclasses import dataclass
from typing import Self

from byre_shared.config import Barn


@dataclass(frozen=True)
class Names:
    """By id. One with no name is called by its id."""

    cameras: dict[str, str]
    #: Also the pen that a camera's whole picture is, or once was, which is called after the camera.
    pens: dict[str, str]

    @classmethod
    def of(cls, barn: Barn | None) -> Self:
        cameras = barn.cameras if barn else ()
        labels = {camera.id: camera.label for camera in cameras}
        drawn = [pen for camera in cameras for pen in camera.scene.pens]
        # Where cameras that share a pen disagree, the first one's name holds.
        named = {pen.id: pen.name for pen in reversed(drawn) if pen.name}
        # A shared pen outlives the camera that it was called after.
        shared = {camera.pen: camera.label for camera in reversed(cameras) if camera.pen}
        return cls(labels, shared | {pen.id: pen.id for pen in drawn} | labels | named)


def spelling(name: str) -> str:
    """The same for names that differ only in case, spaces and punctuation."""
    return "".join(filter(str.isalnum, name.casefold())) or name

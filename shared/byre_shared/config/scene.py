"""What a camera looks through and at."""

from typing import Annotated, Literal

from pydantic import Field, PositiveFloat, PositiveInt

from byre_shared.config.base import Section
from byre_shared.config.names import Named

_Fraction = Annotated[float, Field(ge=0, le=1)]
#: x and y as fractions of the picture's width and height, so a point holds at any resolution.
Point = tuple[_Fraction, _Fraction]
Polygon = Annotated[tuple[Point, ...], Field(min_length=3, max_length=200)]
_Metres = Annotated[float, Field(ge=1, le=200)]


class Lens(Section):
    """OpenCV's fisheye model, as `byre calibrate` prints it."""

    fx: PositiveFloat
    fy: PositiveFloat
    cx: float
    cy: float
    k: tuple[float, float, float, float] = (0, 0, 0, 0)
    size: tuple[PositiveInt, PositiveInt]
    """Width and height of the pictures that the lens was measured on."""


class Floor(Section):
    """A rectangle on the floor, which gives the picture its scale."""

    corners: tuple[Point, Point, Point, Point]
    """In order around the rectangle."""
    size_m: tuple[_Metres, _Metres]
    """From the first corner to the second, and from the second to the third."""


class Pen(Named):
    polygon: Polygon
    """The pen's floor."""


class Scene(Section):
    """All optional: an ordinary camera needs none of it."""

    lens: Lens | None = None
    floor: Floor | None = None
    view: Literal["oblique", "overhead"] | None = None
    """Worked out from `lens` and `floor` where both are given, and otherwise oblique."""
    pens: tuple[Pen, ...] = Field((), max_length=64)
    """With none, the whole picture is one pen, named after the camera."""
    masks: tuple[Polygon, ...] = Field((), max_length=64)
    """Where motion is ignored."""

"""One frame of `--render`. Only thin lines are drawn on the picture; the rest goes beside it."""

from collections.abc import Sequence

import cv2
import numpy as np

from byre_shared.arrays import Array
from byre_shared.messages import Event
from byre_shared.vision.view import View

PICTURE_WIDTH, _PANEL_WIDTH = 960, 320
_LINE_PX, _MARGIN_PX = 22, 10
#: The length of the marks at the corners of a routine event's box.
_CORNER_PX = 12
_MOUNT, _NEAR_MISS, _ROUTINE, _CAPTION = (60, 60, 255), (0, 200, 255), (120, 230, 120), (220,) * 3

type Colour = tuple[int, ...]


def draw(luma: Array, history: Array, gamma: int, events: Sequence[Event], view: View) -> Array:
    """BGR: the analysed picture, and to its right the motion history and the events' names."""
    scale = PICTURE_WIDTH / view.size[0]
    height = round(view.size[1] * scale / 2) * 2
    picture = cv2.cvtColor(cv2.resize(luma, (PICTURE_WIDTH, height)), cv2.COLOR_GRAY2BGR)
    listed = sorted(events, key=lambda event: (event.action != "mounting", event.start_s))
    for number, event in reversed(list(enumerate(listed, 1))):
        _mark(picture, event, number, view, scale)
    panel = np.zeros((height, _PANEL_WIDTH, 3), np.uint8)
    inset = _motion_history(luma, history, gamma)
    panel[: len(inset)] = inset
    _list_events(panel[len(inset) :], listed)
    return np.hstack([picture, panel])


def _colour(event: Event) -> Colour:
    return _NEAR_MISS if event.near_miss else _MOUNT if event.action == "mounting" else _ROUTINE


def _write(picture: Array, text: str, at: tuple[int, int], colour: Colour) -> None:
    cv2.putText(picture, text, at, cv2.FONT_HERSHEY_SIMPLEX, 0.5, colour, 1, cv2.LINE_AA)


def _mark(picture: Array, event: Event, number: int, view: View, scale: float) -> None:
    """A mount gets a frame. Any other event gets only its corners, since a pen has many at once."""
    left, top, right, bottom = event.box_xyxy
    outline = view.from_source(
        np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
    )
    x, y, width, height = cv2.boundingRect((np.nan_to_num(outline) * scale).astype(np.int32))
    colour = _colour(event)
    if event.action == "mounting":
        cv2.rectangle(picture, (x, y, width, height), colour, 2)
    else:
        for edge_x, across in ((x, _CORNER_PX), (x + width, -_CORNER_PX)):
            for edge_y, down in ((y, _CORNER_PX), (y + height, -_CORNER_PX)):
                corner = [(edge_x + across, edge_y), (edge_x, edge_y), (edge_x, edge_y + down)]
                cv2.polylines(picture, [np.array(corner)], False, colour)
    _write(picture, str(number), (max(x, 0), max(y - 4, 14)), colour)


def _motion_history(luma: Array, history: Array, gamma: int) -> Array:
    """Over a dimmed picture. The more recent the motion, the warmer its colour."""
    shown = cv2.cvtColor(luma // 2, cv2.COLOR_GRAY2BGR)
    heat = cv2.applyColorMap(cv2.convertScaleAbs(history, alpha=255 / gamma), cv2.COLORMAP_PLASMA)
    cv2.copyTo(heat, history, shown)
    height = max(round(_PANEL_WIDTH * luma.shape[0] / luma.shape[1]), 1)
    return cv2.resize(shown, (_PANEL_WIDTH, height), interpolation=cv2.INTER_AREA)


def _list_events(space: Array, events: Sequence[Event]) -> None:
    lines = [
        (f"{number}  {_name(event)} {event.confidence:.2f}", _colour(event))
        for number, event in enumerate(events, 1)
    ]
    room = max((len(space) - _MARGIN_PX) // _LINE_PX, 1)
    if len(lines) > room:
        lines[room - 1 :] = [(f"and {len(lines) - room + 1} more", _CAPTION)]
    for row, (text, colour) in enumerate(lines, 1):
        _write(space, text, (_MARGIN_PX, row * _LINE_PX), colour)


def _name(event: Event) -> str:
    return "near miss" if event.near_miss else event.action.replace("_", " ")

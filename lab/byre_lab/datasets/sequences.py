"""Folders of frames with a true box in each, laid out as OTB or VOT do."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import cast, get_args

import cv2
import numpy as np

from byre.frame_folders import fps_of, notes_of, pictures_in, read_grey, read_lines
from byre_lab.datasets import otb
from byre_mhi.tracking.tracker import check_first_box
from byre_shared.arrays import Array, Box, Size
from byre_shared.errors import InputError
from byre_shared.messages import Action
from byre_shared.tables.table import as_name

_VOT_TAGS = {"illum_change": "IV", "size_change": "SV", "occlusion": "OCC"}
_TRUTH = re.compile(r"groundtruth(_rect)?(\.\d+)?\.txt", re.IGNORECASE)
#: A folder is taken for OTB if it has this many of its names, some of which are common words.
_OTB_NAMES = 5


@dataclass(frozen=True)
class Sequence:
    name: str
    files: list[Path]
    boxes: Array  # (frames, 4) x1, y1, x2, y2; NaN where the target is absent
    size: Size
    fps: float
    attributes: frozenset[str]
    action: Action | None
    #: The frames that the paper would keep by hand, to leave one action.
    action_frames: slice

    @property
    def first_box(self) -> Box:
        x1, y1, x2, y2 = self.boxes[0].tolist()
        return x1, y1, x2, y2


def read_sequences(root: Path) -> list[Sequence]:
    """One sequence's folder, or a folder with such one or two levels down."""
    if not root.is_dir():
        raise InputError(f"{root}: not a folder")
    found = (p for depth in range(3) for p in root.glob("*/" * depth + "[gG]*"))
    files = sorted(path for path in found if _TRUTH.fullmatch(path.name))
    # OTB's own Human4 has an empty file beside the one that counts.
    files = [path for path in files if any(read_lines(path))] or files
    if not files:
        raise InputError(f"{root}: no groundtruth_rect.txt or groundtruth.txt in it or its folders")
    is_otb = len({path.parent.name.lower() for path in files} & set(otb.CHALLENGES)) >= _OTB_NAMES
    return [_sequence(path, is_otb) for path in files]


def _sequence(truth: Path, is_otb: bool) -> Sequence:
    folder, notes = truth.parent, notes_of(truth.parent)
    name = folder.resolve().name
    boxes = read_boxes(truth, one_based="_rect" in truth.name.lower())
    files = _boxed_frames(truth, len(boxes), notes.get("first_frame"))
    present = np.flatnonzero(np.isfinite(boxes[:, 0]))
    if len(present) < 2:
        raise InputError(f"{truth}: need a box with an area in two frames or more")
    start = int(present[0])
    height, width = read_grey(files[start]).shape
    if ((boxes[:, :2] >= (width, height)) | (boxes[:, 2:] <= 0)).any(1).mean() > 0.5:
        raise InputError(f"{truth}: most boxes lie outside the frames, which are {width}×{height}")
    action = as_name(notes.get("action", "")) or None
    if action and action not in get_args(Action):
        raise InputError(f"{folder / 'sequence'}: {action[:40]!r} is not an action")
    span = re.fullmatch(r"(\d+)\D+(\d+)", notes.get("action_frames", f"1-{len(files)}"))
    if not span or not 1 <= int(span[1]) < int(span[2]) <= len(files):
        raise InputError(f"{folder / 'sequence'}: action_frames must be like 1-{len(files)}")
    published = otb.CHALLENGES.get(name.lower(), "") if is_otb else ""
    sequence = Sequence(
        name + "".join(truth.suffixes[:-1]),
        files[start:],
        boxes[start:],
        (width, height),
        fps_of(folder),
        _attributes(folder) or frozenset(published.split()),
        cast(Action | None, action),
        slice(max(int(span[1]) - 1 - start, 0), max(int(span[2]) - start, 0)),
    )
    try:
        check_first_box(sequence.first_box, sequence.size)
    except InputError as error:
        raise InputError(f"{truth}: in the first frame, {error}") from None
    return sequence


def _boxed_frames(truth: Path, boxes: int, first_frame: str | None) -> list[Path]:
    files = pictures_in(truth.parent)
    first, count = otb.PARTLY_BOXED.get(truth.parent.resolve().name.lower(), (1, None))
    if first_frame is not None:
        if not re.fullmatch(r"[1-9]\d{0,8}", first_frame):
            raise InputError(f"{truth.parent / 'sequence'}: first_frame must be 1 or more")
        files = files[int(first_frame) - 1 :][:boxes]
    elif len(files) > boxes == count:
        files = files[first - 1 :][:boxes]
    if len(files) != boxes:
        advice = "; if they start at the Nth, put first_frame=N in a file named sequence beside it"
        problem = f"{truth}: it has {boxes} boxes for {len(files)} frames"
        raise InputError(problem + advice * (0 < boxes < len(files)))
    return files


def read_boxes(path: Path, one_based: bool) -> Array:
    """A line for each frame: x, y, w, h, or one of VOT's polygons, masks or codes."""
    boxes: list[list[float]] = []
    for number, line in enumerate(read_lines(path), 1):
        # A mask is "m", the box around it, and then its runs of pixels.
        if mask := re.match(r"m((-?\d+,){3}\d+)", line):
            line = mask[1]
        # Where semicolons or tabs part the numbers, a comma is a decimal mark.
        cells = re.split(r"[,;\s]+", line.replace(",", ".") if re.search(r"\d\t|;", line) else line)
        try:
            values = np.array([cell.strip('"') for cell in cells if cell], float)
        except ValueError:
            if not boxes and not re.search(r"\d[,;\s]+\d", line):  # a title or a header
                continue
            raise InputError(f"{path}, line {number}: {line[:40]!r} is not numbers") from None
        if len(values) == 4:
            boxes.append([*values[:2], *values[:2] + values[2:]])
        elif len(values) > 4 and len(values) % 2 == 0:
            boxes.append([*values.reshape(-1, 2).min(0), *values.reshape(-1, 2).max(0)])
        elif len(values) == 1:  # a code, for a frame with no box
            boxes.append([np.nan] * 4)
        elif len(values):
            raise InputError(f"{path}, line {number}: need x, y, w, h or a polygon's corners")
    corners = np.reshape(boxes, (-1, 4)) - one_based
    present = np.isfinite(corners).all(1) & (corners[:, 2:] > corners[:, :2]).all(1)
    return np.where(present[:, None], corners, np.nan)


def _attributes(folder: Path) -> frozenset[str]:
    listed = folder / "attrs.txt"
    found = set(
        re.findall(r"\w+", " ".join(read_lines(listed)).upper()) if listed.is_file() else ()
    )
    if unknown := found - set(otb.ATTRIBUTES):
        raise InputError(f"{listed}: {min(unknown)[:20]} is not one of {', '.join(otb.ATTRIBUTES)}")
    for tag, attribute in _VOT_TAGS.items():
        if any("1" in read_lines(path) for path in folder.glob(f"{tag}.*")):
            found.add(attribute)
    return frozenset(found)


def write_sequence(
    folder: Path, shots: Iterable[tuple[Array, Array]], notes: dict[str, object]
) -> Array:
    """Grey pictures with their (x1, y1, x2, y2), in OTB's layout. Returns x, y, w, h of each."""
    (folder / "img").mkdir(parents=True)
    boxes = []
    for number, (luma, box) in enumerate(shots, 1):
        jpeg = cv2.imencode(".jpg", luma, [cv2.IMWRITE_JPEG_QUALITY, 85])[1]
        jpeg.tofile(folder / "img" / f"{number:04}.jpg")
        boxes.append([*box[:2], *box[2:] - box[:2]])
    np.savetxt(folder / "groundtruth_rect.txt", np.add(boxes, (1, 1, 0, 0)), "%.1f", ",")
    (folder / "sequence").write_text("".join(f"{key}={value}\n" for key, value in notes.items()))
    return np.array(boxes)

"""Folders of frames with a true box in each, laid out as OTB or VOT do."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import cast, get_args

import cv2
import numpy as np

from byre_lab.table import as_name
from byre_shared.arrays import Array, Box, Size
from byre_shared.errors import InputError
from byre_shared.messages import Action

#: OTB's eleven challenges.
ATTRIBUTES = ("IV", "SV", "OCC", "DEF", "MB", "FM", "IPR", "OPR", "OV", "BC", "LR")
DEFAULT_FPS = 30.0
_VOT_TAGS = {"illum_change": "IV", "size_change": "SV", "occlusion": "OCC"}
_PICTURES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp"}
_TRUTH = re.compile(r"groundtruth(_rect)?(\.\d+)?\.txt", re.IGNORECASE)
_MOST_TEXT_BYTES = 50_000_000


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


def pictures_in(folder: Path) -> list[Path]:
    """In the order of their numbers, so that 10.jpg follows 9.jpg."""
    for place in (folder / "img", folder / "color", folder):
        files = [p for p in place.glob("[!.]*") if p.suffix.lower() in _PICTURES]
        if files:
            return sorted(files, key=lambda p: re.sub(r"\d+", lambda m: m[0].zfill(20), p.name))
    raise InputError(f"{folder}: there are no pictures in it, or in its img or color folder")


def read_grey(path: Path) -> Array:
    try:
        data = np.fromfile(path, np.uint8)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    luma = cv2.imdecode(data, cv2.IMREAD_GRAYSCALE) if data.size else None
    if luma is None:
        raise InputError(f"{path}: not a picture, or a damaged one")
    return luma


def timed_frames(files: list[Path], fps: float) -> Iterator[tuple[float, Array]]:
    shape = None
    for number, path in enumerate(files):
        luma = read_grey(path)
        if luma.shape != (shape := shape or luma.shape):
            raise InputError(f"{path}: its size differs from that of the first frame")
        yield number / fps, luma


def notes_of(folder: Path) -> dict[str, str]:
    """VOT's `sequence` file of key=value lines."""
    path = folder / "sequence"
    pairs = (line.partition("=") for line in (read_lines(path) if path.is_file() else []))
    return {key.strip().lower(): value.strip() for key, _, value in pairs}


def fps_of(folder: Path) -> float:
    text = notes_of(folder).get("fps", str(DEFAULT_FPS))
    if not re.fullmatch(r"\d+(\.\d*)?", text) or not 0.1 <= float(text) <= 1000:
        raise InputError(f"{folder / 'sequence'}: fps={text[:20]} is not a frame rate")
    return float(text)


def read_sequences(root: Path) -> list[Sequence]:
    """One sequence's folder, or a folder of such."""
    if not root.is_dir():
        raise InputError(f"{root}: not a folder")
    files = sorted(p for p in (*root.glob("*"), *root.glob("*/*")) if _TRUTH.fullmatch(p.name))
    # OTB's own Human4 has an empty file beside the one that counts.
    files = [path for path in files if path.stat().st_size] or files
    if not files:
        raise InputError(f"{root}: no groundtruth_rect.txt or groundtruth.txt in it or its folders")
    return [_sequence(path) for path in files]


def _sequence(truth: Path) -> Sequence:
    folder, notes = truth.parent, notes_of(truth.parent)
    files, boxes = pictures_in(folder), read_boxes(truth, one_based="_rect" in truth.name.lower())
    if len(boxes) != len(files):
        raise InputError(f"{truth}: it has {len(boxes)} boxes for {len(files)} frames")
    if len(files) < 2 or np.isnan(boxes[0]).any():
        raise InputError(f"{truth}: need two frames or more, and a box with an area in the first")
    height, width = read_grey(files[0]).shape
    if ((boxes[:, :2] >= (width, height)) | (boxes[:, 2:] <= 0)).any(1).mean() > 0.5:
        raise InputError(f"{truth}: most boxes lie outside the frames, which are {width}×{height}")
    action = as_name(notes.get("action", "")) or None
    if action and action not in get_args(Action):
        raise InputError(f"{folder / 'sequence'}: {action[:40]!r} is not an action")
    span = re.fullmatch(r"(\d+)\D+(\d+)", notes.get("action_frames", f"1-{len(files)}"))
    if not span or not 1 <= int(span[1]) < int(span[2]) <= len(files):
        raise InputError(f"{folder / 'sequence'}: action_frames must be like 1-{len(files)}")
    return Sequence(
        folder.resolve().name + "".join(truth.suffixes[:-1]),
        files,
        boxes,
        (width, height),
        fps_of(folder),
        _attributes(folder),
        cast(Action | None, action),
        slice(int(span[1]) - 1, int(span[2])),
    )


def read_boxes(path: Path, one_based: bool) -> Array:
    """A line of x, y, w, h or of four corners for each frame."""
    boxes: list[list[float]] = []
    for number, line in enumerate(read_lines(path), 1):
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
        elif len(values) == 8:
            boxes.append([*values.reshape(4, 2).min(0), *values.reshape(4, 2).max(0)])
        elif len(values):
            raise InputError(f"{path}, line {number}: need x, y, w, h or four corners")
    corners = np.reshape(boxes, (-1, 4)) - one_based
    present = np.isfinite(corners).all(1) & (corners[:, 2:] > corners[:, :2]).all(1)
    return np.where(present[:, None], corners, np.nan)


def _attributes(folder: Path) -> frozenset[str]:
    listed = folder / "attrs.txt"
    found = set(
        re.findall(r"\w+", " ".join(read_lines(listed)).upper()) if listed.is_file() else ()
    )
    if unknown := found - set(ATTRIBUTES):
        raise InputError(f"{listed}: {min(unknown)[:20]} is not one of {', '.join(ATTRIBUTES)}")
    for tag, attribute in _VOT_TAGS.items():
        if any("1" in read_lines(path) for path in folder.glob(f"{tag}.*")):
            found.add(attribute)
    return frozenset(found)


def read_lines(path: Path) -> list[str]:
    try:
        if path.stat().st_size > _MOST_TEXT_BYTES:
            raise InputError(f"{path}: larger than {_MOST_TEXT_BYTES // 10**6} MB")
        return [line.strip() for line in path.read_text("utf-8-sig").splitlines()]
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None

"""Pictures in which every cow is marked: by a point in points.csv, or by a box in a YOLO file."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from byre.frame_folders import pictures_in, read_grey
from byre_lab.datasets.yolo import read_yolo
from byre_mhi.tracking.marked import Marked
from byre_shared.arrays import Array
from byre_shared.config.scene import Scene
from byre_shared.errors import InputError
from byre_shared.tables.table import as_name, read_table
from byre_shared.vision.view import view_of

_POSTURES = {"lying": 1.0, "standing": 0.0, "": np.nan}
_MOST_ZIP_BYTES = 500_000_000


@dataclass(frozen=True)
class Still:
    path: Path
    #: (cows, 4): x, y, whether she lies, and her length; the last two may be NaN.
    marks: Array

    @property
    def group(self) -> str:
        """The file's name without its number."""
        return re.sub(r"[\d\W_]+$", "", self.path.stem) or self.path.parent.name

    def marked(self, scene: Scene | None, cow_px: float | None = None) -> tuple[Marked, Array]:
        """As it is, or as live analysis sees it; and each cow's length there, where known."""
        luma, points, lying = read_grey(self.path), self.marks[:, :2], self.marks[:, 2]
        lengths = np.full(len(points), cow_px) if cow_px else self.marks[:, 3]
        height, width = luma.shape
        if (points < -1).any() or (points > (width + 1, height + 1)).any():
            raise InputError(f"{self.path}: a mark lies outside the picture of {width}×{height}")
        if scene is None:
            return Marked(luma, points, lying), lengths
        view = view_of(scene, (width, height))
        seen, inside = Marked(luma, points, lying).seen_in(view)
        steps = view.from_source(points[inside] + np.sqrt(0.5)) - seen.points
        return seen, lengths[inside] * np.hypot(*steps.T)


@contextmanager
def opened(source: Path, pattern: str = "*", without: str | None = None) -> Iterator[list[Still]]:
    """The marked pictures of a folder or a zip file whose names match."""
    with TemporaryDirectory() as scratch:
        folder = source if source.is_dir() else _unzipped(source, Path(scratch))
        stills = [still for still in read_stills(folder) if still.path.match(pattern)]
        stills = [still for still in stills if not (without and still.path.match(without))]
        if not stills:
            raise InputError(f"{source}: no marked picture is named like {pattern}")
        yield stills


def _unzipped(source: Path, scratch: Path) -> Path:
    try:
        with zipfile.ZipFile(source) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > _MOST_ZIP_BYTES:
                raise InputError(f"{source}: it unpacks to over {_MOST_ZIP_BYTES // 10**6} MB")
            archive.extractall(scratch)
    except OSError, zipfile.BadZipFile, RuntimeError:
        raise InputError(f"{source}: need a folder or a zip of pictures and points.csv") from None
    return next(
        scratch.rglob(
            "points.csv",
        ),
        scratch / "points.csv",
    ).parent


def read_stills(folder: Path) -> list[Still]:
    pictures = {path.name.casefold(): path for path in pictures_in(folder)}
    table = next((p for p in folder.iterdir() if p.name.lower() == "points.csv"), None)
    if table is None:
        boxed = [path for path in pictures.values() if path.with_suffix(".txt").is_file()]
        if not boxed:
            raise InputError(f"{folder}: no points.csv, and no YOLO file beside any picture")
        return [_boxed(path) for path in boxed]
    marks: dict[Path, list[list[float]]] = {}
    for row in read_table(table, ("file", "x", "y"), ("posture",), numeric=("x", "y")):
        name, x, y = row.text("file") or "", row.number("x"), row.number("y")
        if name.casefold() not in pictures:
            raise row.error(f"there is no picture {name[:60]!r} in {folder}")
        if (posture := as_name(row.text("posture") or "")) not in _POSTURES:
            raise row.error("the posture is lying, standing or left empty")
        if (x is None) != (y is None):
            raise row.error("give both x and y, or neither for a picture with no cow")
        cows = marks.setdefault(pictures[name.casefold()], [])
        if x is not None and y is not None and all(cow[:2] != [x, y] for cow in cows):
            cows.append([x, y, _POSTURES[posture], np.nan])
    return [Still(path, np.reshape(cows, (-1, 4))) for path, cows in sorted(marks.items())]


def _boxed(path: Path) -> Still:
    shares = np.reshape([box for _, box in read_yolo(path.with_suffix(".txt"))], (-1, 2, 2))
    corners = shares * read_grey(path).shape[::-1]
    unknown = np.full(len(corners), np.nan)
    return Still(path, np.column_stack([corners.mean(1), unknown, np.ptp(corners, 1).max(1)]))

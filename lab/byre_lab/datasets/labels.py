"""What happens in a user's videos: the input of `byre train` and `byre evaluate`."""

import csv
import difflib
import math
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from typing import get_args

from byre.sources import videos_in
from byre_lab.datasets.video_finder import NotFound, VideoFinder, named
from byre_shared.arrays import Box, box_union
from byre_shared.errors import InputError
from byre_shared.files import replacing
from byre_shared.messages import Action
from byre_shared.tables.cells import Row
from byre_shared.tables.table import as_name, read_table

SOMETHING_ELSE = "something_else"
#: What can pass for a mount. Each keeps its name, so that a report can say which ones fool Byre.
LOOK_ALIKES = (
    "chin_resting",
    "head_butting",
    "turning",
    "crossing",
    "at_lens",
    "grooming",
    "milking",
    "infrared_switch",
    "lights_on",
    "cloud",
    "shake",
    "moths",
    "web",
    "rain",
    "fan",
    "brush",
    "scraper",
    "person",
    "feed_wagon",
)
ACTIONS: tuple[str, ...] = (*get_args(Action), SOMETHING_ELSE, *LOOK_ALIKES)

#: Keyed without spaces, so that `Head butting` and `headbutting` are one word.
_SPELLINGS = {action.replace("_", ""): action for action in ACTIONS} | {
    "mount": "mounting",
    "mounts": "mounting",
    "other": SOMETHING_ELSE,
    "others": SOMETHING_ELSE,
}
_STOOD = dict.fromkeys(("yes", "y", "true", "1", "stood"), True) | dict.fromkeys(
    ("no", "n", "false", "0", "walked_off"), False
)
_TIMES, _BOX = ("start_s", "end_s"), ("x1", "y1", "x2", "y2")
_REQUIRED, _OPTIONAL = ("file", "action", *_TIMES), (*_BOX, "camera", "stood")
_ALIASES = {
    "video": "file",
    "filename": "file",
    "file_name": "file",
    "start": "start_s",
    "end": "end_s",
    "camera_id": "camera",
}
#: A spreadsheet runs a cell that starts with one of these, unless an apostrophe comes first.
_FORMULA = tuple("=+-@'")


@dataclass(frozen=True)
class Label:
    #: One of `ACTIONS`.
    action: str
    #: From the start of the video, and they may run on into the next. Both are None where the
    #: label is of the whole clip, and they are equal where it marks one moment.
    start_s: float | None = None
    end_s: float | None = None
    #: Source pixels around the whole event.
    box_xyxy: Box | None = None
    #: Whether the lower cow stood for a mount.
    stood: bool | None = None

    @property
    def span_s(self) -> tuple[float, float]:
        return self.start_s or 0, math.inf if self.end_s is None else self.end_s

    def with_the_rest(self, other: Label) -> Label:
        """One label for two that mark parts of the same event."""
        boxes = [box for box in (self.box_xyxy, other.box_xyxy) if box]
        return Label(
            self.action,
            min(self.span_s[0], other.span_s[0]),
            max(self.span_s[1], other.span_s[1]),
            reduce(box_union, boxes) if boxes else None,
            other.stood if self.stood is None else self.stood,
        )


@dataclass(frozen=True)
class LabelledVideo:
    """Every mount in the video is among its labels; other actions need not be."""

    path: Path
    camera: str | None = None
    labels: tuple[Label, ...] = ()
    #: The BORIS observation that plays it, after those of its videos that are listed before it.
    observation: str | None = None


@dataclass(frozen=True)
class LeftOut:
    """A label that can be neither scored nor learnt from."""

    #: Its action, or the researcher's own name for it.
    what: str
    where: str
    why: str


def by_reason(left_out: Iterable[LeftOut]) -> dict[tuple[str, str], list[str]]:
    """The places, for each `what` and `why`."""
    places: dict[tuple[str, str], list[str]] = {}
    for one in left_out:
        places.setdefault((one.what, one.why), []).append(one.where)
    return places


@dataclass(frozen=True)
class Labelling:
    videos: list[LabelledVideo]
    left_out: list[LeftOut] = field(default_factory=list)
    #: What the user should know of how the labels were read, in sentences.
    notes: list[str] = field(default_factory=list)


def _key(word: str) -> str:
    return as_name(word).replace("_", "")


def known_action(word: str) -> str | None:
    return _SPELLINGS.get(_key(word))


def action_named(word: str, where: str) -> str:
    if action := known_action(word):
        return action
    near = difflib.get_close_matches(_key(word)[:40], _SPELLINGS, 1)
    guess = f" Did you mean {_SPELLINGS[near[0]]}?" if near else ""
    raise InputError(
        f"{where}: {word[:40]!r} is not an action.{guess} The actions are {', '.join(ACTIONS)}"
    )


def any_action(word: str, where: str) -> str:
    """For an experiment that learns whatever actions it is given."""
    return known_action(word) or as_name(word) or action_named(word, where)


#: Gives the action that a word means. It is told the word's place too, for its errors.
type Naming = Callable[[str, str], str]


def read_labels(
    path: Path, recordings: Path | None = None, naming: Naming = action_named
) -> list[LabelledVideo]:
    """From a CSV, a folder that holds labels.csv, or a folder with a subfolder per action.

    A CSV's videos are in `recordings`, or else beside it.
    """
    try:
        table = named("labels.csv", path) if path.is_dir() else path
        videos = _from_table(table, recordings, naming) if table else _from_folders(path, naming)
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from None
    if not videos:
        raise InputError(
            f"{path} lists no videos: give a labels.csv, or a folder of videos for each action"
        )
    return videos


def write_labels(path: Path, videos: Iterable[LabelledVideo]) -> None:
    """As a CSV, with each video's path relative to it."""
    rows: list[Iterable[object]] = [(*_REQUIRED, *_OPTIONAL)]
    for video in videos:
        file = Path(os.path.relpath(video.path, path.parent)).as_posix()
        for label in video.labels or (Label(""),):
            times, box = (label.start_s, label.end_s), label.box_xyxy or (None,) * 4
            stood = {True: "yes", False: "no", None: None}[label.stood]
            rows.append((_inert(file), label.action, *times, *box, _inert(video.camera), stood))
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, lineterminator="\n").writerows(rows)


def _inert(text: str | None) -> str | None:
    return f"'{text}" if text and text.startswith(_FORMULA) else text


def _plain(text: str | None) -> str | None:
    return text[1:] if text and text[0] == "'" and text[1:].startswith(_FORMULA) else text


def _from_folders(root: Path, naming: Naming) -> list[LabelledVideo]:
    videos = []
    for path in videos_in(root):
        *folders, _ = path.relative_to(root).parts
        if not folders:
            raise InputError(
                f"{path} has no label: move it to a folder named after its action, "
                "or list it in a labels.csv"
            )
        label = Label(naming(folders[0], str(root / folders[0])))
        videos.append(LabelledVideo(path, folders[1] if folders[1:] else None, (label,)))
    return videos


def _from_table(path: Path, recordings: Path | None, naming: Naming) -> list[LabelledVideo]:
    rows = read_table(path, _REQUIRED, _OPTIONAL, numeric=(*_TIMES, *_BOX), aliases=_ALIASES)
    _refuse_minutes_saved_as_hours(rows)
    by_video: dict[Path, list[Row]] = {}
    finder = VideoFinder(recordings or path.parent, search=recordings is not None)
    for row in rows:
        by_video.setdefault(_video_of(row, finder), []).append(row)
    return [_video(file, its_rows, naming) for file, its_rows in by_video.items()]


def _refuse_minutes_saved_as_hours(rows: list[Row]) -> None:
    """A spreadsheet takes a typed 1:30 for half past one, and saves 01:30:00."""
    clocks = [
        (row, text)
        for row in rows
        for name in _TIMES
        if (text := row.text(name) or "").count(":") == 2
    ]
    if clocks and all(text.endswith(":00") for _, text in clocks):
        row, text = max(clocks, key=lambda clock: clock[1].strip("0:") != "")
        raise row.error(
            f"no h:mm:ss time here has any seconds, so {text} may be a spreadsheet's reading "
            f"of {text[:-3]}. Write the times in seconds"
        )


def _video(path: Path, rows: list[Row], naming: Naming) -> LabelledVideo:
    camera = None
    labels: dict[Label, None] = {}  # a row that is there twice is one label
    for row in rows:
        here = _plain(row.text("camera"))
        if here and camera and here != camera:
            raise row.error(f"{path.name} is from camera {here} here, and from {camera} above")
        camera = camera or here
        if label := _label(row, naming):
            labels[label] = None
    empty = next((row for row in rows if not row.text("action")), None)
    if empty and any(label.action == "mounting" for label in labels):
        raise empty.error(f"a row with no action says {path.name} has no mount, but it has one")
    return LabelledVideo(path, camera, tuple(labels))


def _label(row: Row, naming: Naming) -> Label | None:
    word, box = row.text("action"), _box(row)
    start_s, end_s = row.seconds("start_s"), row.seconds("end_s")
    if word is None:
        if (start_s, end_s, box) != (None, None, None):
            raise row.error("there is a time or a box, but no action")
        return None
    action = naming(word, f"{row.source}, line {row.line}")
    if (start_s is None) != (end_s is None):
        raise row.error("give both start_s and end_s, or neither for the whole clip")
    if start_s is not None and end_s is not None and not 0 <= start_s < end_s:
        raise row.error(f"it runs from {start_s:g} s to {end_s:g} s; need 0 ≤ start_s < end_s")
    return Label(action, start_s, end_s, box, stood_in(row) if action == "mounting" else None)


def stood_in(row: Row) -> bool | None:
    stood = row.text("stood")
    if stood and as_name(stood) not in _STOOD:
        raise row.error(f"stood is {stood[:40]!r}: write yes or no, or leave it empty")
    return _STOOD[as_name(stood)] if stood else None


def _box(row: Row) -> Box | None:
    numbers = [number for name in _BOX if (number := row.number(name)) is not None]
    if not numbers:
        return None
    if len(numbers) < 4:
        raise row.error("give all of x1, y1, x2 and y2, or none")
    x1, y1, x2, y2 = numbers
    if x2 <= x1 or y2 <= y1:
        raise row.error("x2, y2 is the box's bottom right corner, not its width and height")
    if max(numbers) <= 1:
        raise row.error("the box is in fractions of the picture: give it in pixels")
    return x1, y1, x2, y2


def _video_of(row: Row, finder: VideoFinder) -> Path:
    name = _plain(row.text("file"))
    if name is None:
        raise row.error("the file is missing: name the video on every row")
    try:
        return finder.find(name)
    except NotFound as why:
        raise row.error(str(why)) from None

"""What a file's name and folders say of its camera and its time."""

import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

#: The orders in which a date that ends with its year can be read.
DATE_ORDERS = ("dmy", "mdy")

_YEAR = r"(?P<year>(?:19|20)\d\d)"
_DAY_FOLDER = rf"/{_YEAR}[-_./]?(?P<month>\d\d)[-_./]?(?P<day>\d\d)"
_DOTTED_TIME = r"(?P<hour>\d\d)[-_.:](?P<minute>\d\d)[-_.:](?P<second>\d\d)(?!\d)"
_FRIGATE_TAIL = r"/(?P<hour>\d\d)/(?P<camera>[^/]+)/(?P<minute>\d\d)\.(?P<second>\d\d)\.mp4$"
#: Layouts with the date in the folders: what to call each, its pattern, and its offset from UTC.
_IN_FOLDERS = [
    ("Frigate's folders", rf"/{_YEAR}-(?P<month>\d\d)-(?P<day>\d\d){_FRIGATE_TAIL}", "Z"),
    # Its early releases, which wrote local time.
    ("Frigate's folders", rf"/{_YEAR}-(?P<month>\d\d)/(?P<day>\d\d){_FRIGATE_TAIL}", ""),
    (
        "Dahua's folders",
        rf"{_DAY_FOLDER}/(?P<channel>\d+)/dav/(?:\d+/)+{_DOTTED_TIME}-[^/]*$",
        "",
    ),
    (
        "the folders and names",
        rf"{_DAY_FOLDER}/(?:\d\d/)?(?:(?P<camera>[^/]+)/)?{_DOTTED_TIME}[^/]*$",
        "",
    ),
]

_TIME = (
    r"(?:[-_ .,t]{0,3}| at )"
    r"(?P<hour>\d\d|\d(?=[.:]))(?P<mark>[-_.:]?)h?(?P<minute>\d\d)(?P=mark)m?(?P<second>\d\d)"
    r"(?:[.,]?\d{3}|s(?![a-z]))?(?!\d)"
    r"(?:[-_\s]?(?P<half>[ap])m(?![a-z]))?"
    # After 02-00-00, -0215 could as well be the time at which the file ends.
    r"(?P<offset>[-_ ]?(?:z|utc)(?![a-z\d+]|-\d)|\+[01]\d:?[0-5]\d(?!\d)|-[01]\d:[0-5]\d(?![:\d]))?"
)
_YEAR_FIRST = re.compile(
    rf"(?<!\d){_YEAR}(?P<dash>[-_.]?)(?P<month>\d\d)(?P=dash)(?P<day>\d\d){_TIME}", re.I
)
_YEAR_LAST = re.compile(
    rf"(?<!\d)(?P<day>\d\d?)(?P<dash>[-_.]?)(?P<month>\d\d?)(?P=dash){_YEAR}{_TIME}", re.I
)
#: Reolink's memory cards: the stream, a version and a flag, and nothing of the camera.
_REOLINK_CARD = re.compile(r"Rec[MS]?\w\w_(DST)?")
#: Dahua's exports name the stream after the channel.
_STREAM = re.compile(r"(?<=ch\d)_(main|extra\d?|sub)$|(?<=ch\d\d)_(main|extra\d?|sub)$")
#: Phones and programs start every name alike, wherever they film.
_NO_CAMERA = re.compile(
    r"(vid|video|img|mov|mvi|pxl|dji|signal|whatsapp.video|screen.?(record\w*|cast.*))", re.I
)
#: After the time: checksums and sizes, and the mark of a copy.
_NOISE = re.compile(r"(?<![a-z\d])(?=[a-f]*\d)[a-f\d]{5,}(?![a-z\d])|\(\d+\)|\bcopy\b", re.I)
_DATE_FOLDERS = (
    r"/(?:(?:19|20)\d\d(?:[-_./]?\d\d(?:[-_./]?\d\d(?:[-_ T]?\d\d|/{hour:02})?)?)?"
    r"|\d\d[-_.]\d\d[-_.](?:19|20)\d\d|Mp4Record)(?=/)"
)


class Reading(NamedTuple):
    #: The camera's part of the name. Files are of one camera if this and `folder` are the same.
    camera: str
    #: The file's folder, less the parts that are dates.
    folder: Path
    #: For each order in which its date can be read. It is naive where the time is local.
    times: dict[str, datetime]
    #: What was read, in words for the user.
    source: str
    #: Whether the name may be that of an unrelated clip, though it tells the time.
    is_alone: bool = False


def read_name(path: Path) -> Reading | None:
    """None if it gives no date with a time to the second."""
    whole = path.absolute().as_posix()
    return _from_name(path.stem, whole.removesuffix(path.name)) or _from_folders(whole)


def _from_name(stem: str, folder: str) -> Reading | None:
    for pattern in _YEAR_FIRST, _YEAR_LAST:
        if (found := pattern.search(stem)) and (times := _times(found, pattern is _YEAR_LAST)):
            break
    else:
        return None
    before, after = stem[: found.start()], stem[found.end() :]
    hour = next(iter(times.values())).hour
    undated = Path(re.sub(_DATE_FOLDERS.format(hour=hour), "", folder))
    if _REOLINK_CARD.fullmatch(before):
        return Reading("", undated, times, "Reolink's names")
    before = _STREAM.sub("", before.strip("-_ .["))
    # Numbers alone after the time are its end, or a counter.
    words = re.search(r"[^\W\d_].*", _NOISE.sub("", after))
    camera = f"{before} {words[0] if words else ''}".strip("-_ .")
    return Reading(camera, undated, times, "the files' names", bool(_NO_CAMERA.fullmatch(before)))


def _from_folders(whole: str) -> Reading | None:
    for source, pattern, offset in _IN_FOLDERS:
        if (found := re.search(pattern, whole)) and (times := _times(found, False, offset)):
            parts, folder = found.groupdict(), Path(whole[: found.start()] or "/")
            channel = parts.get("channel")
            camera = f"{folder.name} {channel}" if channel else parts["camera"] or ""
            return Reading(camera, folder, times, source)
    return None


def _times(found: re.Match[str], may_swap: bool, offset: str = "") -> dict[str, datetime]:
    parts = found.groupdict()
    hour, day, month = int(parts["hour"]), int(parts["day"]), int(parts["month"])
    if half := parts.get("half"):
        hour = hour % 12 + 12 * (half.lower() == "p")
    if stated := parts.get("offset"):
        offset = stated if stated[-1].isdigit() else "Z"
    times = {}
    for order in DATE_ORDERS:
        date = (day, month) if may_swap and order == "mdy" else (month, day)
        with suppress(ValueError):
            times[order] = datetime.fromisoformat(
                f"{parts['year']}-{date[0]:02}-{date[1]:02}"
                f"T{hour:02}:{parts['minute']}:{parts['second']}{offset}"
            )
    return times

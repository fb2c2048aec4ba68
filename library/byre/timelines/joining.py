"""Lays one camera's files on its timeline: end to end where they follow each other."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction

from byre.timelines.files import FOLLOWS_WITHIN_S, NAME_ERROR_S, File
from byre_ingest.footage import SAME_PICTURE_S, Piece

_log = logging.getLogger(__name__)

#: A recorder may begin a file with this much of the one before.
_PRE_RECORDING_S = 15.0


@dataclass(frozen=True, slots=True)
class _Laid:
    file: File
    named_s: float
    #: Exact, or thousands of lengths added to a Unix time would add up their rounding too.
    start_s: Fraction

    @property
    def end_s(self) -> Fraction:
        return self.start_s + Fraction(self.file.duration_s)


def joined(starts_s: Mapping[File, float]) -> list[list[Piece]]:
    """One row of files, unless some show different things at one time, as two cameras would."""
    rows: list[list[_Laid]] = []
    for file in sorted(starts_s, key=lambda file: (starts_s[file], -file.duration_s)):
        named_s = starts_s[file]
        nearest_first = sorted(rows, key=lambda row: abs(_step_s(row[-1], named_s)))
        if not any(_lay(file, named_s, row) for row in nearest_first):
            if rows:
                _log.warning(
                    "%s: it has other pictures than %s has for the same time, so it is analysed "
                    "apart. Is it from another camera, or was the recorder's clock put back?",
                    file.path,
                    nearest_first[0][-1].file.path,
                )
            rows.append([_Laid(file, named_s, Fraction(named_s))])
    pieces = [_pieces(row) for row in rows]
    used = {piece.path for row in pieces for piece in row}
    if unused := [file.path for file in starts_s if file.path not in used]:
        more = f" and {len(unused) - 1:,} more" * (len(unused) > 1)
        _log.warning("%s%s: left out, as other files hold the same video", unused[0], more)
    return pieces


def _step_s(last: _Laid, named_s: float) -> float:
    """By the names: the gap after the last file, which is negative for an overlap."""
    return named_s - last.named_s - last.file.duration_s


def _lay(file: File, named_s: float, row: list[_Laid]) -> bool:
    """Adds the file, unless the row has its video. False if it has other video for that time."""
    last = row[-1]
    spare = _spare_stream(last.file, file, min(-_step_s(last, named_s), file.duration_s))
    if spare is last.file:
        row.pop()
        if not (row and _lay(file, named_s, row)):
            row.append(_Laid(file, named_s, Fraction(named_s)))
    if spare:
        return True
    if (start_s := _start_s(file, named_s, last)) is None:
        return False
    laid = _Laid(file, named_s, start_s)
    if laid.end_s > last.end_s + Fraction(SAME_PICTURE_S):
        row.append(laid)
    return True


def _spare_stream(first: File, second: File, overlap_s: float) -> File | None:
    """Of a main stream and a sub-stream: the one that the other covers, or if both the smaller."""
    if first.pixels == second.pixels:
        return None
    covered = [
        file
        for file in (first, second)
        if overlap_s > max(file.duration_s - _PRE_RECORDING_S, file.duration_s / 2)
    ]
    return min(covered, key=lambda file: file.pixels, default=None)


def _start_s(file: File, named_s: float, last: _Laid) -> Fraction | None:
    step_s, named = _step_s(last, named_s), Fraction(named_s)
    if step_s <= -NAME_ERROR_S:
        shared_s = last.file.start_of(file, named_s - last.named_s)
        if shared_s is not None:
            return _near(named, last.start_s + Fraction(shared_s))
    if abs(step_s) <= FOLLOWS_WITHIN_S:
        return _near(named, last.end_s)
    shorter_s = min(file.duration_s, last.file.duration_s)
    return named if -step_s <= min(_PRE_RECORDING_S, shorter_s / 2) else None


def _near(named_s: Fraction, start_s: Fraction) -> Fraction:
    """A camera counts its frames by a clock of its own. The names keep that from drifting."""
    error_s = Fraction(NAME_ERROR_S)
    return min(max(start_s, named_s - error_s), named_s + error_s)


def _pieces(row: list[_Laid]) -> list[Piece]:
    """Of two files that overlap, the later is used whole, as it starts with a keyframe."""
    pieces: list[Piece] = []
    next_s = row[-1].end_s
    for laid in reversed(row):
        if laid.start_s < next_s:
            pieces.append(laid.file.piece(float(laid.start_s), float(min(laid.end_s, next_s))))
            next_s = laid.start_s
    return pieces[::-1]

"""A CSV as spreadsheets save it. What could be read in two ways is an error that names the line."""

import csv
import difflib
import io
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, takewhile
from pathlib import Path

from byre_shared.errors import InputError
from byre_shared.tables.cells import Row, bare_number, decimal_mark_of

MAX_BYTES = 20_000_000
_SEPARATORS = ",;\t|"
#: How many lines may stand above the header.
_MAX_TITLE_LINES = 50
_NOTHING = {"", "-", "–", "—", "n/a", "#n/a", "na", "nan", "null", "\\n"}


def as_name(text: str) -> str:
    """`Start (s)` to `start_s`, and `Tail wagging` to `tail_wagging`."""
    return "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold()))


def read_table(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    numeric: Sequence[str] = (),
    aliases: Mapping[str, str] | None = None,
) -> list[Row]:
    """The rows under the first line that names the `required` columns; other columns are ignored.

    The `numeric` columns show the decimal mark. `aliases` maps other headings to column names.
    """
    known = {name: name for name in (*required, *optional)} | dict(aliases or {})
    table = Table(str(path), bytes_of(path), required, known)
    return table.rows(_columns(table, known), numeric)


class Table:
    """Finds the header: the first line whose `known` headings give the `required` columns."""

    def __init__(
        self,
        source: str,
        data: bytes,
        required: Sequence[str],
        known: Mapping[str, str],
        title_lines: int = _MAX_TITLE_LINES,
    ) -> None:
        self.source, self._text = source, _text_of(source, data)
        lines = islice(io.StringIO(self._text), title_lines)
        self._separator, self.line, self.header = _find_header(source, lines, required, known)

    def above_header(self) -> Iterator[tuple[int, list[str]]]:
        """Each record there, with its line."""
        records = _records(self.source, self._text, self._separator)
        return takewhile(lambda record: record[0] < self.line, records)

    def rows(self, columns: Sequence[str | None], numeric: Sequence[str] = ()) -> list[Row]:
        """`columns` has, for each cell of the header, its column's name or None to ignore it."""
        records = []
        for line, cells in _records(self.source, self._text, self._separator):
            if line <= self.line or cells == self.header:  # two exports, one after the other
                continue
            if any(cells[len(self.header) :]):
                raise InputError(
                    f"{self.source}, line {line}: more cells than the header has; "
                    f"put quotes around any cell that holds {self._separator!r}"
                )
            named = zip(columns, cells, strict=False)
            kept = {name: cell for name, cell in named if name and cell.lower() not in _NOTHING}
            if kept:
                bare = {name: bare_number(kept[name]) for name in numeric if name in kept}
                records.append((line, kept | bare))
        numbers = [cells[name] for _, cells in records for name in numeric if name in cells]
        mark = decimal_mark_of(numbers, self._separator)
        return [Row(self.source, line, cells, mark) for line, cells in records]


def bytes_of(path: Path, most_bytes: int = MAX_BYTES) -> bytes:
    try:
        if path.stat().st_size > most_bytes:
            raise InputError(f"{path} is over {most_bytes // 10**6} MB, too large for a table")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def _text_of(source: str, data: bytes) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read()
    except UnicodeDecodeError:
        raise InputError(f'{source} is not UTF-8 text: save it as "CSV UTF-8"') from None


def _tidy(cells: list[str]) -> list[str]:
    return [cell.strip() for cell in cells]


def _records(source: str, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each record, with the line on which it starts."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, _tidy(cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{source}, line {line}: a quotation mark is astray ({error})") from None


def _find_header(
    source: str, lines: Iterator[str], required: Sequence[str], known: Mapping[str, str]
) -> tuple[str, int, list[str]]:
    """The separator, line and cells with which the required columns appear.

    A sniffer would guess from the punctuation, and commas in a heading or a title mislead it.
    """
    fewest_missing, lone = list(required), []
    for line, row in enumerate(lines, 1):
        for separator in _SEPARATORS:
            cut = row[: csv.field_size_limit()]
            cells = _tidy(next(csv.reader([cut], delimiter=separator, skipinitialspace=True)))
            names = {known.get(as_name(cell)) for cell in cells} - {None}
            missing = [name for name in required if name not in names]
            if not missing and len(names) > 1:
                return separator, line, cells
            if not missing:  # one heading alone may be a word of a title
                lone.append((separator, line, cells))
            fewest_missing = min(fewest_missing, missing, key=len)
    if lone:
        return max(lone, key=lambda header: sum(map(bool, header[2])))
    raise InputError(
        f"{source} needs a header with the columns {', '.join(required)}, "
        f"and lacks {', '.join(fewest_missing)}"
    )


def _columns(table: Table, known: Mapping[str, str]) -> list[str | None]:
    where, header = f"{table.source}, line {table.line}", table.header
    columns = [known.get(as_name(cell)) for cell in header]
    absent = set(known.values()).difference(columns)
    seen = set()
    for cell, name in zip(header, columns, strict=True):
        if name and name in seen:
            raise InputError(f"{where}: there are two {name} columns")
        seen.add(name)
        # A misspelt optional column would otherwise be dropped without a word.
        if not name and (near := difflib.get_close_matches(as_name(cell), absent, 1, 0.8)):
            raise InputError(f"{where}: no column is called {cell!r}. Did you mean {near[0]}?")
    return columns

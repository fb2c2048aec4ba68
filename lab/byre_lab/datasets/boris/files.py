"""Which files are BORIS's exports, and the tables in them."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook

from byre_shared.errors import InputError
from byre_shared.tables.table import Table, as_name, bytes_of

#: BORIS repeats the whole list of an observation's files on every row.
MOST_BYTES = 100_000_000
_TEXT, _WORKBOOKS = (".csv", ".tsv", ".txt"), (".xlsx", ".xls", ".ods")
#: A project, and the other forms that BORIS exports. Reading a pickle could run any code.
_NOT_READ = (".boris", ".html", ".pkl", ".rds", ".sql", ".sds", ".tbs")
#: Up to version 7, a tabular export lists each file on a line above its header.
_MOST_TITLE_LINES = 20_000
_KNOWN = {name: name for name in ("subject", "behavior")} | {"behaviour": "behavior"}
_HEAD_BYTES = 4000


def tables_in(path: Path) -> list[Table]:
    """The exports in a file, or directly in a folder. A workbook may have one on each sheet."""
    if path.is_dir():
        files = sorted(file for file in path.iterdir() if _may_be_export(file))
        return [table for file in files for table in tables_in(file)]
    if path.suffix.lower() in _NOT_READ:
        raise InputError(
            f"{path}: Byre reads BORIS's tabular and aggregated events as TSV, CSV, XLSX, XLS or "
            "ODS. In BORIS, choose Observations > Export events"
        )
    data = bytes_of(path, MOST_BYTES)
    sheets = _sheets(path, data) if path.suffix.lower() in _WORKBOOKS else [(str(path), data)]
    return [
        Table(source, text, ("subject", "behavior"), _KNOWN, _MOST_TITLE_LINES)
        for source, text in sheets
        if _is_export(text)
    ]


def _may_be_export(file: Path) -> bool:
    hidden = file.name.startswith((".", "~$"))
    return file.suffix.lower() in (*_TEXT, *_WORKBOOKS) and file.is_file() and not hidden


def _is_export(text: bytes) -> bool:
    """Byre's own table may have such a column too, but it has `action` in the same header."""
    lines = text[:_HEAD_BYTES].decode(errors="ignore").splitlines()
    heading = next((name for name in map(as_name, lines) if "observation_id" in name), None)
    return heading is not None and ("action" not in heading.split("_") or "behavior" in heading)


def _sheets(path: Path, data: bytes) -> Iterator[tuple[str, bytes]]:
    """Each as a CSV, with what errors call it."""
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for name in workbook.sheet_names:
            text = io.StringIO()
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            rows = sheet.to_python(skip_empty_area=False)
            csv.writer(text).writerows([_shown(cell) for cell in row] for row in rows)
            yield f"{path}, sheet {name}", text.getvalue().encode()
    except CalamineError as error:
        raise InputError(f"{path} can't be read as a workbook: {error}") from None


def _shown(cell: object) -> object:
    """A behaviour that is called 1 comes out of a workbook as 1.0."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell

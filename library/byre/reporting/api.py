"""`byre.report`: recordings to tables."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from byre.analysis import Batch
from byre.reporting import rows
from byre.reporting.folder import ReportFolder
from byre.reporting.rows import Row
from byre.reporting.survey import Survey
from byre.sources import AnyPath

_log = logging.getLogger(__name__)


@dataclass(frozen=True, repr=False)
class Report:
    """Each table is a list of flat dictionaries, which `pandas.DataFrame` takes as it is."""

    events: list[Row]
    heats: list[Row]
    budgets: list[Row]
    #: A sentence for each file that could not be read.
    problems: list[str]

    def __repr__(self) -> str:
        return f"<Report: {', '.join(f'{len(rows)} {name}' for name, rows in vars(self).items())}>"


def report(
    path: AnyPath | Iterable[AnyPath],
    *,
    out: AnyPath | None = None,
    motion_only: bool = False,
    near_misses: bool = False,
    config: AnyPath | None = None,
    camera: str | None = None,
    model: AnyPath | None = None,
    weights: AnyPath | None = None,
    fps: float | None = None,
    start: str | datetime | None = None,
    timezone: str | None = None,
    date_order: str | None = None,
    fresh: bool = False,
) -> Report:
    """The events, heats and hourly budgets in recordings, as `byre analyze --out` writes them.

    With `out`, it also writes that folder. The other keywords are those of `analyze`. A file that
    cannot be read is named in `problems`. `InputError` is raised only if none can be read.
    """
    batch = Batch.of(
        path,
        motion_only=motion_only,
        config=config,
        camera=camera,
        model=model,
        weights=weights,
        fps=fps,
        start=start,
        timezone=timezone,
        date_order=date_order,
        fresh=fresh,
    )
    with Survey(batch, config, near_misses=near_misses) as survey:
        folder = ReportFolder(Path(out)) if out else None
        for findings in batch.run():
            survey.add(findings)
        if folder:
            folder.write(survey)
        else:
            survey.sum_up(None)
        problems = list(dict.fromkeys(batch.problems))
        for problem in problems:
            _log.warning("%s", problem)
        tables = rows.event_rows(survey), rows.heat_rows(survey), rows.budget_rows(survey)
        events, heats, budgets = map(list, tables)
        return Report(events, heats, budgets, problems)

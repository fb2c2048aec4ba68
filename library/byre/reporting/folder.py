"""What goes into the folder of `--out`."""

from itertools import count
from pathlib import Path

from byre.reporting import rows
from byre.reporting.page import poster_of, write_page
from byre.reporting.survey import Seen, Survey
from byre.words import counted
from byre.written import CLIPS, OutFolder
from byre_ingest.cutting import Clip

PAGE = "report.html"
_TABLES = {
    "events.csv": (rows.EVENT_COLUMNS, rows.event_rows),
    "heats.csv": (rows.HEAT_COLUMNS, rows.heat_rows),
    "budgets.csv": (rows.BUDGET_COLUMNS, rows.budget_rows),
}


class ReportFolder:
    """Make it before the analysis, so that a folder that will not do is refused in time."""

    def __init__(self, path: Path) -> None:
        self._folder = OutFolder(path, [PAGE, *_TABLES])

    def write(self, survey: Survey) -> str:
        """Sums the survey up on the way. Returns a sentence for the user."""
        survey.sum_up(self._keep)
        for name, (columns, rows_of) in _TABLES.items():
            with self._folder.writing(name) as draft:
                rows.write_csv(draft, columns, rows_of(survey))
        with self._folder.writing(PAGE) as draft:
            write_page(survey, self._folder.path, draft)
        self._folder.finish()
        return f"Found {counted(len(survey.heats), 'heat')}. Open {self._folder.path / PAGE}"

    def _keep(self, seen: Seen, clip: Clip) -> None:
        event = seen.event
        moment = seen.timeline.clock(event.start_s)
        when = f"{moment:%Y-%m-%d_%H-%M-%S}" if moment else f"{event.start_s:05.0f}s"
        stem = f"{CLIPS}/{event.camera}_{when}" + "_near-miss" * event.near_miss
        names = (f"{stem}_{copy}.mp4" if copy > 1 else f"{stem}.mp4" for copy in count(1))
        seen.clip = next(filter(self._folder.is_free, names))
        seen.poster = poster_of(clip.snapshot, event)
        with self._folder.writing(seen.clip) as draft:
            draft.write_bytes(clip.mp4)

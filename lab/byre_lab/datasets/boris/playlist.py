"""BORIS plays an observation's files end to end, and times its events from their start."""

from bisect import bisect_right
from itertools import accumulate
from pathlib import Path

from byre_ingest.recording import Recording
from byre_lab.datasets.boris.observations import Coded, Observation
from byre_lab.datasets.video_finder import NotFound, VideoFinder

#: Two programs measure a file's length this differently, by a picture or by its sound.
_LENGTHS_DIFFER_S = 0.5
#: Later than this, a time is a date: BORIS can add each file's date of creation to its events.
_A_DATE_S = 10 * 365 * 86400


class Playlist:
    def __init__(self, observation: Observation, finder: VideoFinder) -> None:
        self._observation = observation
        try:
            self.paths = [finder.find(name) for name in observation.files]
        except NotFound as why:
            raise observation.row.error(str(why)) from None
        lengths_s = observation.lengths_s or self._measured_s()
        self._starts_s = list(accumulate(lengths_s[:-1], initial=0.0))

    def place(self, event: Coded) -> tuple[Path, float, float]:
        """The file that it starts in, and its times from that file's start."""
        start_s, end_s = (t_s - self._observation.offset_s for t_s in (event.start_s, event.end_s))
        if start_s > _A_DATE_S:
            raise event.row.error(
                "its time is a date, which the export does not tie to a moment in the video. "
                "Code with the media's creation date not used as an offset"
            )
        number = max(bisect_right(self._starts_s, start_s) - 1, 0)
        zero_s = self._starts_s[number]
        return self.paths[number], round(start_s - zero_s, 3), round(end_s - zero_s, 3)

    def _measured_s(self) -> list[float]:
        """For an export of version 7 or earlier, which gives only the length of the whole."""
        observation, files = self._observation, len(self.paths)
        if files == 1 and (observation.lists_every_file or observation.total_s is None):
            return [0]
        lengths_s = [self._length_s(path) for path in self.paths]
        if observation.total_s is None:
            return lengths_s
        each_short_s = (observation.total_s - sum(lengths_s)) / files
        if abs(each_short_s) <= _LENGTHS_DIFFER_S:  # shared out, or it would add up over a day
            return [length_s + each_short_s for length_s in lengths_s]
        if observation.players > 1 and each_short_s > 0:  # the total is the longest player's
            return lengths_s
        cause = (
            "They may not be the files that were coded"
            if observation.lists_every_file
            else "This export names only the files in which something was coded: export tabular "
            "events, or export again from BORIS 8 or later"
        )
        raise observation.row.error(
            f"{observation.id} lasts {observation.total_s:.1f} s, but its videos here last "
            f"{sum(lengths_s):.1f} s, so its events can't be placed. {cause}"
        )

    def _length_s(self, path: Path) -> float:
        if (length_s := Recording(path).duration_s) is None:
            raise self._observation.row.error(
                f"{path} does not state its length: export again from BORIS 8 or later, which does"
            )
        return length_s

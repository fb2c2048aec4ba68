"""Where a user's labels are, in any of the forms that Byre reads."""

from dataclasses import dataclass
from pathlib import Path

from byre_lab.datasets.boris import behaviours
from byre_lab.datasets.boris.files import tables_in
from byre_lab.datasets.boris.labels import labelling_of
from byre_lab.datasets.labels import Labelling, action_named, any_action, read_labels
from byre_lab.datasets.video_finder import VideoFinder, named
from byre_shared.errors import InputError


@dataclass(frozen=True)
class LabelSource:
    path: Path
    #: The folder of the videos, if they are not beside the labels.
    recordings: Path | None = None
    #: What BORIS's behaviours mean, if that is not beside the labels.
    behaviours: Path | None = None
    #: Whether an action may be one that Byre does not know.
    any_actions: bool = False

    @property
    def folder(self) -> Path:
        return self.path if self.path.is_dir() else self.path.parent

    def read(self) -> Labelling:
        if self.recordings and not self.recordings.is_dir():
            raise InputError(f"--recordings: {self.recordings} is not a folder")
        naming = any_action if self.any_actions else action_named
        try:
            table = named("labels.csv", self.path) if self.path.is_dir() else None
            if exports := tables_in(table or self.path):
                finder = VideoFinder(self.recordings or self.folder, search=True)
                mapping = self.behaviours or named(behaviours.FILE_NAME, self.folder)
                labelling = labelling_of(exports, finder, mapping, naming)
                if not labelling.videos:
                    raise InputError(f"{self.path} has no event that was coded from a video")
                return labelling
        except OSError as error:
            raise InputError(f"{error.filename}: {error.strerror}") from None
        if self.behaviours:
            raise InputError(f"--behaviours is for BORIS's exports, and {self.path} has none")
        return Labelling(read_labels(self.path, self.recordings, naming))

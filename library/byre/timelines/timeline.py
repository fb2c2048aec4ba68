"""One camera's files, each at its time."""

from dataclasses import dataclass
from datetime import datetime, timezone
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from byre.events import Event
from byre_ingest.footage import Footage
from byre_shared import messages
from byre_shared.config import Camera


@dataclass(frozen=True)
class CameraTimeline:
    """If it is `dated`, its times are Unix seconds, as live. If not, its first file starts at 0."""

    barn: str
    camera: Camera
    footage: Footage
    dated: bool
    zone: ZoneInfo
    #: What gave the time and the camera's name, in words for the user.
    time_from: str
    camera_from: str

    def clock(self, t_s: float) -> datetime | None:
        if not self.dated:
            return None
        local = datetime.fromtimestamp(round(t_s, 3), self.zone)
        # Python compares and subtracts times of one ZoneInfo as if no hour were ever repeated.
        return local.astimezone(timezone(local.utcoffset()))  # type: ignore[arg-type]

    def located(self, event: messages.Event) -> Event:
        """With its times counted from the start of the file in which it starts."""
        piece = self.footage.piece_at(event.start_s)
        start_s, end_s = (
            round(max(t_s - piece.start_s, 0.0), 3) for t_s in (event.start_s, event.end_s)
        )
        in_file = replace(event, start_s=start_s, end_s=end_s)
        return Event.in_file(piece.path, in_file, self.clock(event.start_s))

    def describe(self) -> str:
        count = len(self.footage.pieces)
        files = f"{count:,} files" if count > 1 else str(self.footage.pieces[0].path)
        start, end = self.clock(self.footage.start_s), self.clock(self.footage.end_s)
        named = f"Camera {self.camera.id} (from {self.camera_from}): {files}"
        if not (start and end):
            return f"{named}, with no date or time."
        span = " to ".join(each.isoformat(" ", "seconds") for each in (start, end))
        return f"{named}, {span} (from {self.time_from})."

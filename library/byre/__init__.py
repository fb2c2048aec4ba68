"""Byre as a library: recordings in, events out.

    import byre

    for event in byre.analyze("night.mp4"):
        print(event.action, event.start_s, event.end_s)

The names in `__all__` are the public API. The modules under this package are not part of it.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from byre_shared.errors import InputError

__all__ = ["Event", "InputError", "Position", "Report", "Track", "analyze", "report", "track"]

if TYPE_CHECKING:
    from byre.analysis import analyze
    from byre.events import Event
    from byre.reporting.api import Report, report
    from byre.tracking import Position, Track, track
else:
    # These load FFmpeg, OpenCV and the networks' runtime, so each is imported at its first use.
    _MODULES = {
        "analyze": "byre.analysis",
        "Event": "byre.events",
        "Position": "byre.tracking",
        "Report": "byre.reporting.api",
        "report": "byre.reporting.api",
        "Track": "byre.tracking",
        "track": "byre.tracking",
    }

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'byre' has no attribute {name!r}")
        return getattr(import_module(_MODULES[name]), name)

    def __dir__() -> list[str]:
        return __all__

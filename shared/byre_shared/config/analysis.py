"""The constants of the first paper, and the limits of mount detection."""

from pydantic import Field

from byre_shared.config.base import Section


class Analysis(Section):
    fps: float = Field(4.0, ge=2, le=30)
    """Frames analysed a second."""

"""The constants of the first paper, and the limits of mount detection."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from byre_shared.config.base import Section

#: A cow's length in the paper's picture: 2.4 m at 50 px a metre.
PAPER_COW_PX = 120.0


class Analysis(Section):
    fps: float = Field(4.0, ge=3, le=30)
    """Frames analysed a second."""
    delta: int = Field(20, ge=1, le=254)
    """δ: the change in grey level that counts as motion. It is lowered for a dim picture."""
    gamma1: int = Field(12, ge=2, le=255)
    """Γ₁: the frames for which motion stays in the history."""
    gamma2: int = Field(1, ge=1, le=254)
    """Γ₂: the frames for which motion counts as recent."""
    xi: float = Field(2000, gt=0)
    """ξ: the area that starts a series, in pixels where a cow is 120 px long."""
    series_frames: int = Field(28, ge=4, le=240)
    """N: the frames in a series."""
    rearm_s: float = Field(3.5, gt=0)
    """What goes on moving starts another series this often."""
    cell_px: Literal[1, 2, 4, 8] = 4
    """The side of a cell of the history. The paper's is 1, which costs ten times as much."""
    skip_quiet: bool = True
    """Decode only keyframes while nothing larger than an ear changes between them."""
    mount_confidence: float = Field(0.95, gt=0, le=1)
    """From here up a mount alerts. Confidence is calibrated on pens with mounts every minute."""
    near_miss_confidence: float = Field(0.2, gt=0, le=1)
    """From here up a doubtful mount is kept for review."""
    model: Path | None = None
    """A model from `byre train`, in place of the shipped one."""

    @field_validator("model")
    @classmethod
    def _beside_the_config(cls, path: Path | None, info: ValidationInfo) -> Path | None:
        return path and (info.context or {}).get("folder", Path()) / path

    @model_validator(mode="after")
    def _recent_is_shorter(self) -> Self:
        if self.gamma2 >= self.gamma1:
            raise ValueError("gamma2 must be less than gamma1")
        return self

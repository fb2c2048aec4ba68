"""The constants of the second paper, and the settings of trackers and the cow finder."""

from pathlib import Path

from pydantic import Field, PositiveFloat, PositiveInt, ValidationInfo, field_validator

from byre_shared.config.base import Section


class PublishedRules(Section):
    """The paper's thresholds. Sizes are shares of the mean box, speeds are its v_total."""

    depth: PositiveFloat = 300
    """ϑ_d in equation 1."""
    stand_range: PositiveFloat = 0.15
    """ϑ_cx, ϑ_cy, ϑ_w and ϑ_h in equation 4."""
    level_range: PositiveFloat = 0.25
    """ϑ_cy in equations 5 and 8: a walk stays below it, and a run passes it."""
    walk_speed: PositiveFloat = 10
    """The least speed of a walk, in equation 5."""
    run_speed: PositiveFloat = 30
    """γ in equation 8, and the most that a walk or a jump may have."""
    jump_range: PositiveFloat = 1.0
    """The least Δcy of a jump, in equation 6."""
    jump_peak: PositiveFloat = 0.3
    """ϑ²_cy in equation 6."""
    jump_frames: PositiveInt = 5
    """k in equation 6."""
    lie_rest: PositiveFloat = 0.15
    """ϑ^fir and ϑ^thi in equation 7."""
    lie_drop: PositiveFloat = 0.5
    """ϑ^sec in equation 7."""


class BarnRules(Section):
    """Thresholds in cow lengths and seconds. Heights are shares of the standing cow's box."""

    still_range: PositiveFloat = 0.05
    """A cow that stays within this many cow lengths is at rest."""
    walk_speed: PositiveFloat = 0.08
    """Cow lengths a second from which she may be walking."""
    walk_distance: PositiveFloat = 0.5
    """Cow lengths that make a walk."""
    run_speed: PositiveFloat = 0.78
    """Cow lengths a second from which she runs."""
    jump_height: PositiveFloat = 0.22
    """How far she must rise and fall again within about a second."""
    lie_drop: PositiveFloat = 0.2
    """How far her back sinks as she lies down."""


class Tracking(Section):
    rules: BarnRules = BarnRules()
    finder: Path | None = None
    """A cow finder that `byre train finder` fitted to this camera."""
    patches_per_s: float = Field(30, ge=1, le=5000)
    """Patches a second of video that the finder may give the neural network."""
    max_moving: int = Field(8, ge=1, le=200)
    """Cows followed in one frame. With more on the move, they take turns."""

    @field_validator("finder")
    @classmethod
    def _beside_config(cls, path: Path | None, info: ValidationInfo) -> Path | None:
        folder: Path = (info.context or {}).get("folder", Path())
        return path and folder / path.expanduser()

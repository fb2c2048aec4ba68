"""The nightly backup."""

from pathlib import Path

from pydantic import Field, ValidationInfo, field_validator

from byre_shared.config.base import Section


class Backups(Section):
    keep: int = Field(7, ge=0, le=1000)
    """How many nights are kept. 0 takes no backup."""
    folder: Path | None = None
    """By default `backups` in the data folder. One on another disk also outlasts the disk."""

    @field_validator("folder")
    @classmethod
    def _beside_the_config(cls, folder: Path | None, info: ValidationInfo) -> Path | None:
        base: Path = (info.context or {}).get("folder", Path())
        return folder and base / folder.expanduser()

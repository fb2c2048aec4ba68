"""The options with which `byre up` last started on a data folder. None of them is a secret."""

import json
from contextlib import suppress
from pathlib import Path

from byre_shared.files import replacing
from byre_shared.settings import Settings

_FILE = "last-start.json"
_OPTIONS = ("config", "host", "port", "motion_only", "weights")


def record(settings: Settings) -> None:
    given = {name: getattr(settings, name) for name in settings.model_fields_set & {*_OPTIONS}}
    text = json.dumps(given, default=lambda path: str(Path(path).absolute()))
    with suppress(OSError), replacing(settings.data_dir / _FILE) as draft:  # the disk may be full
        draft.write_text(text)


def is_known(settings: Settings) -> bool:
    return (settings.data_dir / _FILE).exists()


def recall(settings: Settings) -> Settings:
    """With those options where it has none of its own."""
    given = {name: getattr(settings, name) for name in settings.model_fields_set}
    with suppress(OSError, ValueError, TypeError):
        return Settings(**json.loads((settings.data_dir / _FILE).read_text()) | given)
    return settings

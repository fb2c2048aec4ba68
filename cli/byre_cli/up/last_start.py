"""How `byre up` last started on a data folder: its options, and the names of its secrets."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from byre_shared.files import replacing
from byre_shared.settings import Settings

_FILE = "last-start.json"
_OPTIONS = {"config", "host", "port", "motion_only", "weights"}
#: Without one of these, the same data folder is another site.
_VARIABLES = {"database_url", "store_url", "api_token", "hub_url", "hub_token", "events_redis_url"}


def record(settings: Settings) -> None:
    given = settings.model_fields_set
    start = {
        "options": {name: getattr(settings, name) for name in given & _OPTIONS},
        "variables": sorted(given & _VARIABLES),
    }
    text = json.dumps(start, default=lambda path: str(Path(path).absolute()))
    with suppress(OSError), replacing(settings.data_dir / _FILE) as draft:  # the disk may be full
        draft.write_text(text)


def _read(settings: Settings) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        return dict(json.loads((settings.data_dir / _FILE).read_text()))
    return {}


def is_known(settings: Settings) -> bool:
    return bool(_read(settings))


def recall(settings: Settings) -> Settings:
    """With those options where it has none of its own."""
    given = {name: getattr(settings, name) for name in settings.model_fields_set}
    return Settings(**_read(settings).get("options", {}) | given)


def lacking(settings: Settings) -> list[str]:
    """The variables that were set then, and are not now."""
    names = _read(settings).get("variables", ())
    return [f"BYRE_{name.upper()}" for name in names if name not in settings.model_fields_set]

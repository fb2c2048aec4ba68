"""Reading `byre.yaml`."""

import difflib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from byre_shared.config import Config, missing_secrets
from byre_shared.config.document import Document, Missing, Place, read_bytes
from byre_shared.errors import InputError

_MOST_FAULTS = 10
_PLAIN_WORDS = {
    "missing": "missing",
    "model_type": "should hold keys and values, as in `key: value`",
    "tuple_type": "should be a list, with `- ` before each item",
    "string_pattern_mismatch": "use letters, digits, _, . and - only, at most 64 of them",
}


class Loaded(NamedTuple):
    config: Config
    #: The secrets that it does without, by where they belong.
    missing: dict[Place, Missing]
    document: Document


def load_config(path: Path, text: bytes | None = None) -> Config:
    """A camera or recipient whose secret is missing is marked so. See `load`."""
    return load(path, text).config


def load(
    path: Path,
    text: bytes | None = None,
    may_lack: Callable[[Place], bool] = missing_secrets.harms_only_its_owner,
) -> Loaded:
    """Raises `InputError` with a line for each mistake, which names its key.

    `text` is read as if it were in the file. A missing secret is a mistake unless `may_lack` says
    otherwise of its place.
    """
    document = Document(path, read_bytes(path) if text is None else text)
    missing = missing_secrets.stand_in(document.values) if document.missing else {}
    faults = [(place, each.why) for place, each in missing.items() if not may_lack(place)]
    if not faults:
        try:
            folder = path.absolute().parent
            config = Config.model_validate(document.values, context={"folder": folder})
            faults = list(_scene_faults(config))
        except ValidationError as error:
            faults = _faults(error, missing)
    if faults:
        raise InputError("\n".join(document.describe(*fault) for fault in faults[:_MOST_FAULTS]))
    missing_secrets.mark_owners(config, missing)
    return Loaded(config, missing, document)


def _faults(error: ValidationError, missing: dict[Place, Missing]) -> list[tuple[Place, str]]:
    faults = [
        (details["loc"], missing[details["loc"]].why)
        if details["type"] == "missing" and details["loc"] in missing
        else _fault(details)
        for details in error.errors()
    ]
    # A list whose items failed is also reported as too short, which would mislead.
    parents = {place[:n] for place, _ in faults for n in range(len(place))}
    return [fault for fault in faults if fault[0] not in parents]


def _fault(details: ErrorDetails) -> tuple[Place, str]:
    place = details["loc"]
    if details["type"] != "extra_forbidden":
        message = details["msg"].removeprefix("Value error, ").removeprefix("Input ")
        return place, _PLAIN_WORDS.get(details["type"], message)
    key = str(place[-1])
    if not key.replace("-", "_").replace(" ", "_").isidentifier():
        # As in `{password:secret}`, where the value has become part of the key.
        return place[:-1], "holds an unknown key; is a space missing after a colon?"
    schema = Config.model_json_schema()
    known = {k for part in (schema, *schema["$defs"].values()) for k in part.get("properties", ())}
    if key in known:
        return place, "unknown key here; check its indentation"
    close = difflib.get_close_matches(key.lower(), known, 1)
    return place, f"unknown key; did you mean {close[0]}?" if close else "unknown key"


def _scene_faults(config: Config) -> Iterator[tuple[Place, str]]:
    for b, barn in enumerate(config.barns):
        for c, camera in enumerate(barn.cameras):
            if camera.scene.floor:
                from byre_shared.vision.view import View  # OpenCV is slow to import

                try:
                    View(camera.scene, camera.scene.lens.size if camera.scene.lens else (640, 360))
                except InputError as error:
                    key, _, problem = str(error).partition(": ")
                    yield ("barns", b, "cameras", c, "scene", *key.split(".")), problem

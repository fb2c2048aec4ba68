"""Reading a config although some of its secrets are not there.

A camera or recipient that lacks one stays in the config, so that its history and its waiting alerts
are kept and its trouble is seen. Its secret values get stand-ins, and it is marked as out of use.
"""

import hashlib
import re
from collections.abc import Iterator

from byre_shared.config import Config
from byre_shared.config.document import Missing, Place

HEARTBEAT: Place = ("alerts", "heartbeat")
STAND_IN_HOST = "missing.invalid"
#: By key, the scheme of an address that names none of its own.
_SCHEMES = {"url": "rtsp", "analysis_url": "rtsp", "notify": "tgram", "webhook": "https"}


def harms_only_its_owner(place: Place) -> bool:
    """Elsewhere a default in its place could do harm, as by deleting clips early."""
    match place:
        case ("barns", int(), "cameras", int(), key):
            return key in ("url", "analysis_url", "username", "password", "certificate")
        case ("alerts", "recipients", int(), key):
            return key in ("notify", "webhook", "secret")
    return place == HEARTBEAT


def stand_in(values: object, place: Place = ()) -> dict[Place, Missing]:
    """Takes each `Missing` out of a document's values, and returns them by their keys' places."""
    found: dict[Place, Missing] = {}
    if isinstance(values, list):
        for index, item in enumerate(values):
            found |= stand_in(item, (*place, index))
    elif isinstance(values, dict):
        for key, value in list(values.items()):
            if (missing := next(_missing_in(value), None)) is None:
                found |= stand_in(value, (*place, key))
                continue
            found[*place, key] = missing
            if key in _SCHEMES:
                values[key] = _address_for(missing, _SCHEMES[key])
            else:
                del values[key]
    return found


def _missing_in(value: object) -> Iterator[Missing]:
    if isinstance(value, Missing):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _missing_in(item)


def _address_for(missing: Missing, usual_scheme: str) -> str:
    """It leads nowhere. A scheme that was written out is kept, so that it is still checked."""
    written = re.match(r"\s*([\w+-]+)://", missing.written)
    digest = hashlib.sha256(missing.written.encode()).hexdigest()[:12]
    return f"{written[1] if written else usual_scheme}://{STAND_IN_HOST}/{digest}"


def mark_owners(config: Config, missing: dict[Place, Missing]) -> None:
    for place, each in missing.items():
        match place:
            case ("barns", int(barn), "cameras", int(camera), *_):
                config.barns[barn].cameras[camera].put_out_of_use(each.why)
            case ("alerts", "recipients", int(recipient), *_):
                config.alerts.recipients[recipient].put_out_of_use(each.why)

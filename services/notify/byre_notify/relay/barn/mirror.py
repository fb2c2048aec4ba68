"""The barn's copy of its config and models, from which it starts when the uplink is down."""

import hashlib
import io
import logging
from pathlib import Path

import msgspec
from pydantic import TypeAdapter
from ruamel.yaml import YAML

from byre_notify.relay import known_settings, wire
from byre_notify.relay.barn.uplink import HubAway, Uplink
from byre_shared.config.base import Id
from byre_shared.config.document import escaped
from byre_shared.config.load import load_config
from byre_shared.config.repair import refill_blank_config
from byre_shared.errors import InputError
from byre_shared.files import is_blank, make_folder, replacing
from byre_shared.settings import Settings
from byre_shared.storage.model_store import SHIPPED, ModelStore
from byre_shared.storage.store import Store

_log = logging.getLogger(__name__)

_HEADING = b"# The relay writes this file. Edit the hub's byre.yaml instead.\n"
_READS = {known_settings.HEADER: known_settings.own_header()}
_VERSIONS = TypeAdapter(dict[Id, Id])


def start_empty(settings: Settings) -> None:
    """Gives a new barn a config to start from. Never takes over what another site keeps."""
    # The relay deletes each clip that it has sent.
    if settings.store_url or (settings.data_dir / "byre.db").exists():
        raise InputError(
            "a relay needs a data folder of its own, with no database in it, and no BYRE_STORE_URL"
        )
    refill_blank_config(settings)
    path = settings.config_path
    try:
        if is_blank(path):
            make_folder(path.parent)
            with replacing(path, private=True) as draft:
                draft.write_bytes(_HEADING + b"barns: []\n")
        elif not path.read_bytes().startswith(_HEADING):
            raise InputError(
                f"the relay would overwrite {path}: move its cameras to the hub's config, and "
                "remove it"
            )
    except OSError as error:
        raise InputError(f"cannot keep the config in {path}: {error.strerror}") from None


def _as_text(value: object) -> object:
    """Escapes `${...}`: a password may hold it, and the hub may not read this box's secrets."""
    if isinstance(value, dict):
        return {key: _as_text(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_as_text(each) for each in value]
    return escaped(value) if isinstance(value, str) else value


def _check(draft: Path, path: Path) -> None:
    """A mistake is told under the config's own name, since the draft's differs at each try."""
    try:
        load_config(draft)
    except InputError as error:
        raise InputError(str(error).replace(draft.name, f"{path.name}.new")) from None


class Mirror:
    def __init__(self, settings: Settings, store: Store, uplink: Uplink) -> None:
        self._path, self._store, self._uplink = settings.config_path, store, uplink
        self._etag = ""
        self._barn: str | None = None

    def fetch_config(self) -> None:
        """Raises `InputError`, and keeps the old, if this release can't use the new."""
        answer = self._uplink.get("/config", _READS | {"If-None-Match": self._etag})
        if answer.status_code == 304:
            return
        sent = msgspec.json.decode(answer.content, type=wire.BarnConfig)
        files = {self._fetch_file(digest) for digest in sent.files}
        text = io.BytesIO()
        YAML(typ="safe", pure=True).dump(_as_text(sent.config), text)
        data = _HEADING + text.getvalue()
        if data != self._path.read_bytes():
            with replacing(self._path, private=True) as draft:
                draft.write_bytes(data)
                _check(draft, self._path)
            _log.info("the hub has sent a new config")
        for old in set(self._path.parent.glob(wire.file_name("*"))) - files:
            old.unlink()
        self._etag, self._barn = answer.headers["ETag"], sent.config["barns"][0]["id"]

    def _fetch_file(self, digest: str) -> Path:
        path = self._path.parent / wire.file_name(digest)
        if not path.exists():
            data = self._uplink.get(f"/files/{digest}", _READS).content
            if hashlib.sha256(data).hexdigest() != digest:
                raise HubAway("a model file changed on the way")
            make_folder(path.parent)
            with replacing(path, private=True) as draft:
                draft.write_bytes(data)
        return path

    def fetch_models(self) -> None:
        """What the cameras have learnt from verdicts. Call `fetch_config` first."""
        assert self._barn
        wanted = _VERSIONS.validate_json(self._uplink.get("/models", _READS).content)
        for camera, version in wanted.items():
            models = ModelStore(self._store, self._barn, camera)
            if models.current_id() != version:
                path = f"/models/{camera}/{version}"
                models.adopt(
                    version, None if version == SHIPPED else self._uplink.get(path).content
                )
                _log.info("%s/%s now uses the model %s", self._barn, camera, version)

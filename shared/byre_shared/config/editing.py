"""Changing `byre.yaml`: one edit at a time, checked before it is written, and all or nothing."""

import fcntl
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel, SecretStr

from byre_shared.config import Barn, Config, kept_secrets, layout
from byre_shared.config.document import MAX_BYTES, Document, escaped, read_bytes
from byre_shared.config.layout import Written
from byre_shared.config.load import load, load_config
from byre_shared.config.rewriting import rewrite
from byre_shared.errors import InputError
from byre_shared.files import replacing

_BOM = "\ufeff"
_ELSEWHERE = "Change it where it comes from, such as its Git repository or ConfigMap"

type Entry = dict[str, Any]


class NotSaved(InputError):
    """The change may be sound, but the file cannot take it now."""


class Edit:
    """The file as plain values, to be changed in place.

    A string that is put in stays text, a `SecretStr` goes to a private file, a model is written
    without its defaults, and None removes a key.
    """

    def __init__(self, config: Config, values: Entry) -> None:
        #: As it was before this edit, with its secrets filled in.
        self.config = config
        self.values = values
        #: By the name of its file, each secret to be kept.
        self.secrets: dict[str, str] = {}
        # An id may be written as a reference, so entries are found by their place in `config`.
        self._barns: dict[str, Entry] = {}
        self._cameras: dict[tuple[str, str], Entry] = {}
        for barn, entry in zip(config.barns, values.get("barns", ()), strict=True):
            self._barns[barn.id] = entry
            for camera, inner in zip(barn.cameras, entry.get("cameras", ()), strict=True):
                self._cameras[barn.id, camera.id] = inner

    def section(self, key: str) -> Entry:
        section: Entry = self.values.setdefault(key, {})
        return section

    def barn(self, barn: Barn) -> Entry:
        """Added, with no cameras, if the file lacks it."""
        if barn.id not in self._barns:
            self._barns[barn.id] = barn.model_dump(exclude_defaults=True, exclude={"cameras"})
            self.values.setdefault("barns", []).append(self._barns[barn.id])
        return self._barns[barn.id]

    def camera(self, barn: Barn, camera_id: str) -> Entry:
        """Added if the file lacks it."""
        if (key := (barn.id, camera_id)) not in self._cameras:
            self._cameras[key] = {"id": camera_id}
            self.barn(barn).setdefault("cameras", []).append(self._cameras[key])
        return self._cameras[key]

    def recipients(self) -> list[Entry]:
        """At first in the order of `config.alerts.recipients`."""
        recipients: list[Entry] = self.section("alerts").setdefault("recipients", [])
        return recipients

    def text(self, *parts: str | SecretStr) -> Written:
        """One value, of which only some parts are secret."""
        written = ""
        for part in parts:
            if isinstance(part, SecretStr):
                written += self._reference(part.get_secret_value())
            else:
                written += escaped(part)
        return Written(written)

    def _reference(self, secret: str) -> str:
        if not secret.isprintable():
            raise InputError("a password or an address is one line, with no control characters")
        self.secrets[name := kept_secrets.new_name()] = secret
        return f"${{file:{name}}}"

    def plain(self, value: object) -> Any:
        """As dicts, lists and scalars."""
        match value:
            case BaseModel():
                return value.model_dump(mode="json", exclude_defaults=True)
            case SecretStr():
                return self.text(value)
            case dict():
                return {key: self.plain(each) for key, each in value.items() if each is not None}
            case list() | tuple():
                return [self.plain(each) for each in value]
        return value


def why_read_only(path: Path) -> str | None:
    """None if Byre may change the file."""
    real = path.resolve()
    if not real.exists():
        return f"there is no {path.name}"
    # The mode is looked at too, since root may write anything.
    is_writable = os.access(real, os.W_OK) and real.stat().st_mode & stat.S_IWUSR
    if is_writable and all(os.access(folder, os.W_OK) for folder in (real.parent, path.parent)):
        return None
    return f"{path.name} is read-only here, so Byre cannot change it. {_ELSEWHERE}."


@contextmanager
def editing(path: Path) -> Iterator[Edit]:
    """Raises `NotSaved`, or `InputError` if the change would leave a mistake in the config."""
    if why := why_read_only(path):
        raise NotSaved(why)
    with ExitStack() as stack:
        with _naming_failures(path):
            stack.enter_context(_one_at_a_time(path))
        before, config = _read(path)
        text = before.removeprefix(_BOM).replace("\r\n", "\n")
        root = layout.spots_of(text)
        edit = Edit(config, _copy(root and root.value) or {})
        yield edit
        wanted = edit.plain(edit.values)
        if (new_text := rewrite(text, root, wanted)) != text:
            after = new_text.replace("\n", "\r\n") if "\r\n" in before else new_text
            with _naming_failures(path):
                _save(path, before, _BOM * before.startswith(_BOM) + after, wanted, edit.secrets)


def _copy(value: Any) -> Any:
    """Unlike `deepcopy`, it parts what an alias shares with its anchor."""
    if isinstance(value, dict):
        return {key: _copy(each) for key, each in value.items()}
    return [_copy(each) for each in value] if isinstance(value, list) else value


def _read(path: Path) -> tuple[str, Config]:
    try:
        data = read_bytes(path)
        if data:  # else an editor is saving it, or a power cut has emptied it
            return data.decode(), load_config(path, data)
    except InputError, UnicodeError:
        pass  # the loader's message could speak of another barn
    raise NotSaved(f"{path.name} has a mistake, or is not UTF-8; see `byre check`")


def _save(path: Path, before: str, after: str, wanted: Entry, secrets: dict[str, str]) -> None:
    names_before, names_after = kept_secrets.names_in(before), kept_secrets.names_in(after)
    new_names = names_after & secrets.keys()
    try:
        for name in new_names:
            kept_secrets.store(path, name, secrets[name])
        _check(path, after.encode(), wanted)
        with replacing(path.resolve(), private=True) as draft:
            draft.write_bytes(after.encode())
            shutil.copymode(path, draft)
            if path.read_bytes() != before.encode():  # a person's editor takes no lock
                raise NotSaved(f"{path.name} was changed at the same moment; try again")
    except InputError:
        kept_secrets.discard(path, new_names)
        raise
    with suppress(OSError):
        kept_secrets.discard(path, names_before - names_after)


def _check(path: Path, data: bytes, wanted: Entry) -> None:
    if len(data) > MAX_BYTES:
        raise NotSaved(f"{path.name} would be larger than the limit of {MAX_BYTES:,} bytes")
    try:
        document, mistake = load(path, data).document, None
    except InputError as error:
        document, mistake = None, str(error)
        with suppress(InputError):
            document = Document(path, data)
    if document is None or document.as_written() != layout.as_written(wanted):
        raise NotSaved(f"{path.name} has a layout that Byre cannot edit; change it by hand")
    if mistake:
        # The file and its line would mean nothing, since this text is never saved.
        raise InputError(mistake.partition("\n")[0].removeprefix(str(path)).partition(": ")[2])


@contextmanager
def _naming_failures(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise NotSaved(f"{path.name} cannot be written: {error.strerror}") from None


@contextmanager
def _one_at_a_time(path: Path) -> Iterator[None]:
    """Of two saves at once, by any threads or replicas, one would be lost."""
    while True:
        with path.open("r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            if os.path.samestat(os.fstat(file.fileno()), path.stat()):  # or it has been replaced
                yield
                return

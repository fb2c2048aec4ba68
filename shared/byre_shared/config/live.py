"""The config of a running service, which follows edits and outlasts a bad one."""

import hashlib
import logging
import threading
from contextlib import suppress
from pathlib import Path

from byre_shared import problems
from byre_shared.config import Config
from byre_shared.config.document import read_bytes
from byre_shared.config.load import load
from byre_shared.config.missing_secrets import HEARTBEAT
from byre_shared.config.sources import with_sources
from byre_shared.errors import InputError
from byre_shared.files import replacing
from byre_shared.settings import Settings

_log = logging.getLogger(__name__)

#: A hub's config takes seconds to read, and its mounts go on under the old one meanwhile.
_READ_ASIDE_BYTES = 50_000

_Stamp = tuple[int, int, int]


def last_good_path(settings: Settings) -> Path:
    """Named after the config's own path, so that one config never stands in for another."""
    name = hashlib.sha256(bytes(settings.config_path.absolute())).hexdigest()[:12]
    return settings.data_dir / "last-good" / f"{name}.yaml"


def _stamp(path: Path) -> _Stamp | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


class LiveConfig:
    """The file, or while that has a mistake its last good text, and the cameras to watch.

    That text is kept on disk. So every process has the same, whenever it started or last looked.
    """

    def __init__(self, settings: Settings) -> None:
        self._sources = settings.sources
        self._path, self._last_good = settings.config_path, last_good_path(settings)
        self._lock = threading.Lock()
        self._reader = threading.Thread()
        self._seen, self._last_good_seen = _stamp(self._path), _stamp(self._last_good)
        #: Why the latest edit was refused, if it was.
        self.error: str | None = None
        self._text: bytes | None = None
        #: The files of secrets that could not be read, which may yet come.
        self._awaited: dict[Path, _Stamp | None] = {}
        self._load()

    def current(self) -> Config:
        """Usually costs one `stat`. Returns the same object until the config changes."""
        with self._lock:
            if not self._reader.is_alive() and self._has_changed():
                if self._seen and self._seen[1] > _READ_ASIDE_BYTES:
                    self._reader = threading.Thread(target=self._load, daemon=True)
                    self._reader.start()
                else:
                    self._load()
            return self._config

    def settled(self) -> Config:
        """With every edit so far, however long a large file takes to read."""
        for _ in range(2):  # a reading that was under way may be of an earlier edit
            self.current()
            with self._lock:
                reader = self._reader
            if reader.is_alive():
                reader.join()
        return self._config

    def _has_changed(self) -> bool:
        if any(_stamp(file) != seen for file, seen in self._awaited.items()):
            self._awaited = {file: _stamp(file) for file in self._awaited}
            self._seen = None
        before = self._seen, self._last_good_seen
        self._seen = _stamp(self._path)
        if self.error:
            self._last_good_seen = _stamp(self._last_good)
        return before != (self._seen, self._last_good_seen)

    def _load(self) -> None:
        """Raises `InputError` only while there is no good config at all."""
        try:
            text = read_bytes(self._path)
            # An editor that saves in place leaves it empty for a moment, and a power cut for good.
            if not text:
                raise InputError(f"{self._path}: the file is empty")
            self._use(text)
        except InputError as error:
            self._fall_back(error)
        else:
            self._say(None)
            self._keep(text)

    def _fall_back(self, error: InputError) -> None:
        with suppress(InputError):
            if (text := read_bytes(self._last_good)) != self._text:
                self._use(text)
        if self._text is None:
            raise error
        self._say(str(error))

    def _use(self, text: bytes) -> None:
        config, missing, _ = load(self._path, text)
        self._awaited = {each.file: _stamp(each.file) for each in missing.values() if each.file}
        why = missing[HEARTBEAT].why if HEARTBEAT in missing else None
        problems.report("heartbeat-secret", why and f"The heartbeat lacks a secret: {why}.")
        self._config = with_sources(config, self._sources)
        self._text = text

    def _say(self, error: str | None) -> None:
        self.error = error
        words = f"The config has a mistake, so Byre keeps to the last good one. {error}"
        problems.report("config", error and words)

    def _keep(self, text: bytes) -> None:
        with suppress(InputError):
            if read_bytes(self._last_good) == text:
                return
        try:
            self._last_good.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if _stamp(self._path) == self._seen:  # else another process may have kept a newer one
                with replacing(self._last_good, private=True) as draft:
                    draft.write_bytes(text)
        except OSError as error:
            _log.warning("cannot keep the last good config in %s: %s", self._last_good, error)

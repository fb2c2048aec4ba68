"""Results kept on disk, so that a run which was stopped goes on where it was.

Each is filed under a digest of all that went into it, Byre's own code included. What is stale is
therefore never found, and is deleted when it is old.
"""

import hashlib
import logging
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import msgspec
import platformdirs

from byre_shared.files import make_folder

_log = logging.getLogger(__name__)

_KEEP_S = 30 * 86400
_PACKAGES = ("byre", "byre_classify", "byre_ingest", "byre_mhi", "byre_shared")
_LIBRARIES = ("av", "numba", "numpy", "onnxruntime", "opencv-python-headless", "scipy")


def state_of(path: Path | None) -> object:
    """It changes whenever the file does. The time of the last change of status can't be set."""
    if path is None:
        return None
    try:
        stat = path.stat()
    except OSError:
        return str(path.absolute())
    return str(path.absolute()), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


@dataclass(frozen=True)
class Kept:
    #: None keeps nothing.
    folder: Path | None
    #: What all results depend on.
    basis: object = None
    #: Whether to do all work again.
    fresh: bool = False

    @classmethod
    def in_cache(cls, basis: object = None, *, fresh: bool) -> Kept:
        folder = platformdirs.user_cache_path("byre", appauthor=False) / "analysis"
        now_s = time.time()
        try:
            make_folder(folder)
            for path in folder.iterdir():
                with suppress(FileNotFoundError):  # another run may be tidying too
                    if path.stat().st_mtime < now_s - _KEEP_S:
                        path.unlink()
        except OSError as error:
            _cannot_keep(folder, error.strerror)
            return cls(None)
        return cls(folder, (_code(), basis), fresh)

    def has(self, inputs: object) -> bool:
        return bool(self.folder) and not self.fresh and self._path(inputs).is_file()

    def get[T](self, inputs: object, kind: type[T]) -> T | None:
        if self.has(inputs):
            # A crash may have left a part of it, which zlib's checksum shows.
            with suppress(OSError, zlib.error):
                data = zlib.decompress(self._path(inputs).read_bytes())
                return msgspec.msgpack.decode(data, type=kind)
        return None

    def put(self, inputs: object, result: object) -> None:
        if self.folder:
            data = msgspec.msgpack.encode(result, enc_hook=float)  # for NumPy's numbers
            try:
                self._path(inputs).write_bytes(zlib.compress(data))
            except OSError as error:
                _cannot_keep(self.folder, error.strerror)

    def _path(self, inputs: object) -> Path:
        assert self.folder
        return self.folder / _digest((self.basis, inputs))


def _digest(value: object) -> str:
    return hashlib.blake2b(ascii(value).encode(), digest_size=20).hexdigest()


@cache
def _code() -> str:
    """The shipped models lie among the code."""
    digest = hashlib.blake2b(ascii([version(name) for name in _LIBRARIES]).encode())
    for spec in filter(None, map(find_spec, _PACKAGES)):
        for path in sorted(Path(spec.origin or "").parent.rglob("*")):
            if path.is_file() and "__pycache__" not in path.parts:
                digest.update(path.read_bytes())
    return digest.hexdigest()


@cache
def _cannot_keep(folder: Path, cause: str | None) -> None:
    _log.warning("%s: %s. If this run is stopped, it will have to start again.", folder, cause)

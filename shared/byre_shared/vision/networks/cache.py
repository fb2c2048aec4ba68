"""A network is built once for a machine, and loaded once for a process."""

import ctypes
import logging
import os
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import platformdirs

from byre_shared.files import replacing

_log = logging.getLogger(__name__)

#: A failed download is not tried again sooner, so that each of many cameras does not wait on it.
RETRY_S = 600.0


class BackboneUnavailable(Exception):
    """The weights cannot be had now. The message says why, in words for the user."""


def download_failed(repository: str, error: Exception, where: str) -> BackboneUnavailable:
    # Not the error's text, which may hold a proxy's password.
    cause = getattr(error, "strerror", None) or type(error).__name__
    return BackboneUnavailable(
        f"{repository} could not be downloaded from Hugging Face ({cause}). Connect this "
        f"machine once, or put its model.safetensors in {where}"
    )


class CachedNetwork[Network]:
    def __init__(
        self, name: str, build: Callable[[Path | None], bytes], wrap: Callable[[Any], Network]
    ) -> None:
        """`build` makes the graph from a file of weights, or from a download if given none.

        `wrap` is given the onnxruntime session.
        """
        self._name, self._build, self._wrap = name, build, wrap
        self._lock = threading.Lock()
        self._network: Network | None = None
        self._failure: tuple[float, str] | None = None

    @property
    def file(self) -> Path:
        return platformdirs.user_cache_path("byre", appauthor=False) / f"{self._name}.onnx"

    def load(self, weights_file: Path | None) -> Network:
        with self._lock:
            if self._network is None:
                session = self._from_cache() or self._stored(self._graph(weights_file))
                self._network = self._wrap(session)
                _return_freed_memory()
            return self._network

    def _from_cache(self) -> Any:
        try:
            return _open_session(self.file) if self.file.is_file() else None
        except Exception:  # onnxruntime's errors share no base class
            _log.warning("The cached network %s cannot be read, and is built again", self.file)
            return None

    def _graph(self, weights_file: Path | None) -> bytes:
        if not weights_file and self._failure and time.monotonic() < self._failure[0]:
            raise BackboneUnavailable(self._failure[1])
        try:
            return self._build(weights_file)
        except BackboneUnavailable as error:
            self._failure = time.monotonic() + RETRY_S, str(error)
            raise

    def _stored(self, graph: bytes) -> Any:
        try:
            self.file.parent.mkdir(parents=True, exist_ok=True)
            # Processes that start together each write the same bytes, and rename them into place.
            with replacing(self.file) as draft:
                draft.write_bytes(graph)
        except OSError as error:
            _log.warning("The network cannot be cached in %s: %s", self.file.parent, error.strerror)
            return _open_session(graph)
        return _open_session(self.file)  # a session made from bytes would keep a copy of them


def _return_freed_memory() -> None:
    """Loading copies the weights, and glibc would keep the 60 MB that the first copies took."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def _open_session(graph: Path | bytes) -> Any:
    # Unless told before it is imported, onnxruntime reports its use to Microsoft.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime  # here, so that a system on motion alone does not hold it in memory

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # The arena would keep, for good, the memory of the largest picture it ever saw.
    options.enable_cpu_mem_arena = False
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

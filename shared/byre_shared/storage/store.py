"""Clips, snapshots and stills, in a folder or in S3."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from obstore.exceptions import BaseError, PermissionDeniedError
from obstore.store import LocalStore, S3Store

from byre_shared.errors import InputError
from byre_shared.files import make_folder, replacing
from byre_shared.settings import Settings

#: What the store raises when it is down or full.
STORE_ERRORS = (BaseError, OSError)
#: An empty object, which shows whether Byre may read the bucket.
_PROBE = "probe"


def clip_key(barn: str, camera: str, event_id: str) -> str:
    """H.264 in MP4, index first."""
    return f"clips/{barn}/{camera}/{event_id}.mp4"


def snapshot_key(barn: str, camera: str, event_id: str) -> str:
    """A JPEG from the middle of the event."""
    return f"clips/{barn}/{camera}/{event_id}.jpg"


def still_key(barn: str, camera: str) -> str:
    """A recent JPEG of the camera's whole picture, as the lens gives it."""
    return f"stills/{barn}/{camera}.jpg"


class Stored(NamedTuple):
    key: str
    size: int
    modified: datetime


class Store:
    """A reader sees all of an object or none, and what `put` has stored survives a power cut."""

    def __init__(self, settings: Settings) -> None:
        url = settings.store_url or str(settings.data_dir / "store")
        self._objects: LocalStore | S3Store
        self._folder: Path | None = None
        try:
            if url.startswith("s3://"):
                # The endpoint and the keys come from the AWS_* variables. Callers retry.
                self._objects = S3Store.from_url(
                    url, retry_config={"max_retries": 2, "retry_timeout": timedelta(seconds=10)}
                )
            elif "://" in url:
                raise InputError("BYRE_STORE_URL must be a folder or s3://BUCKET/PREFIX")
            else:
                self._folder = Path(url).absolute()
                make_folder(self._folder)
                self._objects = LocalStore(self._folder)
        except STORE_ERRORS as error:
            raise InputError(f"cannot open the clip store: {str(error).splitlines()[0]}") from None

    def put(self, key: str, data: bytes) -> None:
        if self._folder is None:
            self._objects.put(key, data, use_multipart=False)
            return
        # obstore would not sync the file.
        if any(part in ("", ".", "..") for part in key.split("/")):
            raise ValueError(f"{key!r} is not a key")
        make_folder((self._folder / key).parent)
        with replacing(self._folder / key) as draft:
            draft.write_bytes(data)

    def get(self, key: str) -> bytes | None:
        with self._unless_missing():
            return bytes(self._objects.get(key).bytes())
        return None

    def get_dated(self, key: str) -> tuple[bytes, datetime] | None:
        """With the time at which it was stored."""
        with self._unless_missing():
            found = self._objects.get(key)
            modified = found.meta["last_modified"]
            return bytes(found.bytes()), modified
        return None

    def get_range(self, key: str, start: int, end: int) -> bytes:
        """The bytes from `start` up to, and without, `end`."""
        return bytes(self._objects.get_range(key, start=start, end=end))

    def size(self, key: str) -> int | None:
        with self._unless_missing():
            return self._objects.head(key)["size"]
        return None

    def delete(self, key: str) -> None:
        with suppress(FileNotFoundError):
            self._objects.delete(key)

    def list(self, folder: str) -> Iterator[Stored]:
        for page in self._objects.list(folder):
            for found in page:
                if "/." not in found["path"]:  # a draft
                    yield Stored(found["path"], found["size"], found["last_modified"])

    @contextmanager
    def _unless_missing(self) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:
            pass
        except PermissionDeniedError:
            # To whoever may not list the whole bucket, S3 answers 403 for a missing key. A wrong
            # secret gets the same answer, and then these raise.
            self._objects.put(_PROBE, b"", use_multipart=False)
            self._objects.head(_PROBE)

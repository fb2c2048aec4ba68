"""The folder of `--out`. Byre replaces or deletes a file there only if it wrote those bytes."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from byre_shared.errors import InputError
from byre_shared.files import replacing

CLIPS = "clips"
#: A line for each file that was written: its SHA-256, two spaces and its path from the folder.
_RECORD = ".byre-files"


def _recorded(folder: Path) -> dict[str, set[str]]:
    """Each file's digests. After a crash it may have the one before the last."""
    digests: dict[str, set[str]] = {}
    if (folder / _RECORD).is_file():
        for line in (folder / _RECORD).read_text("utf-8", "replace").splitlines():
            digest, _, name = line.partition("  ")
            digests.setdefault(name, set()).add(digest)
    return digests


def without_own_clips(videos: list[Path], root: Path) -> list[Path]:
    """A report may lie among the recordings under `root`, and its clips are not recordings."""
    reports = {path.parent.parent for path in videos if path.parent.name == CLIPS} - {root.parent}
    own = {folder / name for folder in reports for name in _recorded(folder)}
    return [path for path in videos if path not in own]


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class OutFolder:
    def __init__(self, path: Path, names: Iterable[str]) -> None:
        """Refuses at once, before any analysis, if it could not write files of these names."""
        self.path = path
        self._written: dict[str, str] = {}
        with self._explained():
            path.mkdir(parents=True, exist_ok=True)
            self._recorded = _recorded(path)
            for name in names:
                self._check(name)
        if not os.access(path, os.W_OK):
            raise InputError(f"{path} can't be written to")

    def is_free(self, name: str) -> bool:
        path = self.path / name
        return name not in self._written and (not os.path.lexists(path) or self._is_own(name))

    @contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        """Yields a draft, which becomes the file."""
        with self._explained():
            self._check(name)
            (self.path / name).parent.mkdir(exist_ok=True)
            with replacing(self.path / name) as draft:
                yield draft
                self._written[name] = _digest(draft)
                with (self.path / _RECORD).open("a", encoding="utf-8") as record:
                    record.write(f"{self._written[name]}  {name}\n")

    def finish(self) -> None:
        """Deletes the clips of an earlier run that this one has not made."""
        with self._explained():
            for path in (self.path / CLIPS).glob("*"):
                name = f"{CLIPS}/{path.name}"
                if name not in self._written and self._is_own(name):
                    path.unlink()
            with replacing(self.path / _RECORD) as draft:
                lines = (f"{digest}  {name}\n" for name, digest in self._written.items())
                draft.write_text("".join(lines), "utf-8")

    def _is_own(self, name: str) -> bool:
        path = self.path / name
        is_plain = name in self._recorded and path.is_file() and not path.is_symlink()
        return is_plain and _digest(path) in self._recorded[name]

    def _check(self, name: str) -> None:
        if not self.is_free(name):
            why = (
                "has been changed since Byre wrote it"
                if name in self._recorded
                else "is not Byre's"
            )
            raise InputError(f"{self.path / name} {why}. Move it, or choose another folder")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except FileExistsError as error:
            raise InputError(f"{error.filename} is a file, where Byre needs a folder") from None
        except OSError as error:
            raise InputError(f"cannot write in {self.path}: {error.strerror}") from None

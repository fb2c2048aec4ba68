"""Finding the video that a label names."""

import re
import unicodedata
from functools import cached_property
from pathlib import Path, PurePosixPath

from byre.sources import videos_in


class NotFound(Exception):
    """Its text says why, for whoever knows the line."""


class VideoFinder:
    def __init__(self, folder: Path, search: bool) -> None:
        """With `search`, a path that leads nowhere is looked for at any depth in the folder."""
        self._folder, self._search = folder, search
        self._found: dict[str, Path] = {}

    def find(self, name: str) -> Path:
        if name not in self._found:
            self._found[name] = self._look_for(name)
        return self._found[name]

    def _look_for(self, name: str) -> Path:
        parts = PurePosixPath(name.replace("\\", "/")).parts
        path = self._folder
        for part in parts:
            path = (path.is_dir() and named(part, path)) or path / part
        if path.is_file():
            return path
        if self._search and parts:
            return self._moved(name, [_folded(part) for part in parts])
        drive = re.match(r"[A-Za-z]:[\\/]", name)
        hint = "give its path from the CSV's folder" if drive else f"looked for {path}"
        raise NotFound(f"there is no video {name!r}; {hint}")

    def _moved(self, name: str, parts: list[str]) -> Path:
        """The only video of that name, or else the only one whose folders agree as well."""
        namesakes = self._by_name.get(parts[-1], [])
        if not namesakes:
            raise NotFound(
                f"there is no video {name!r} in {self._folder}; "
                "give the folder that holds it with --recordings"
            )
        agreeing = [path for path in namesakes if _end_alike(parts, self._parts(path))]
        longest = max((len(path.parts) for path in agreeing), default=0)
        best = [p for p in agreeing if len(p.parts) == longest or len(self._parts(p)) >= len(parts)]
        if len(fitting := best or namesakes) > 1:
            raise NotFound(f"{name!r} could be {fitting[0]} or {fitting[1]}")
        return fitting[0]

    def _parts(self, path: Path) -> list[str]:
        return [_folded(part) for part in path.relative_to(self._folder).parts]

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        by_name: dict[str, list[Path]] = {}
        for path in videos_in(self._folder):
            by_name.setdefault(_folded(path.name), []).append(path)
        return by_name


def named(name: str, folder: Path) -> Path | None:
    """As Windows and macOS find a file: in any letter case, however its accents are coded."""
    if (folder / name).exists():
        return folder / name
    alike = [path for path in folder.iterdir() if _folded(path.name) == _folded(name)]
    return alike[0] if len(alike) == 1 else None


def _end_alike(one: list[str], other: list[str]) -> bool:
    return all(a == b for a, b in zip(reversed(one), reversed(other), strict=False))


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()

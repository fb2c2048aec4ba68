"""Which videos a user's paths name."""

import re
from collections.abc import Iterable
from os import PathLike, fspath
from pathlib import Path

from byre.written import without_own_clips

type AnyPath = str | PathLike[str]

_VIDEO = re.compile(
    r"\.(mp4|m4v|mov|mkv|webm|avi|wmv|asf|flv|ts|m2?ts|mpe?g|3gp|gif|mjpe?g|h?26[45]|hevc|dav)"
)


def optional_path(path: AnyPath | None) -> Path | None:
    return Path(path) if path else None


def videos_in(root: Path) -> list[Path]:
    """At any depth, by their suffixes."""
    # rglob alone does not enter a linked folder, and an action's videos may be on another disk.
    videos = [
        path
        for path in sorted({*root.glob("*"), *root.glob("*/**/*"), *root.glob("*/*/**/*")})
        # What macOS and file servers leave beside videos has their suffixes too.
        if not any(part.startswith((".", "@", "__MACOSX")) for part in path.relative_to(root).parts)
        and _VIDEO.fullmatch(path.suffix.lower())
        and path.is_file()
    ]
    return without_own_clips(videos, root)


def find_videos(sources: AnyPath | Iterable[AnyPath]) -> tuple[list[Path], list[str]]:
    """Each file and each folder's videos, once; and a sentence for each source that has none."""
    paths: list[Path] = []
    problems = []
    listed = [sources] if isinstance(sources, str | PathLike) else sources
    for source in (fspath(one) for one in listed):
        if "://" in source:  # not repeated, since it may hold a password
            problems.append("analyze reads files; watch a live camera with `byre up`")
        elif not Path(source).is_dir():
            paths.append(Path(source))
        elif found := videos_in(Path(source)):
            paths += found
        else:
            problems.append(f"{source}: there are no videos in this folder")
    once = {path.absolute(): path for path in paths}
    return list(once.values()), problems

"""The secrets that Byre keeps for its config: one private file each, in a folder beside it.

A file is never changed. A new secret gets a new name, so the config's one replacement switches
from the old to the new, and no camera is ever sent a password that was meant for another.
"""

import re
import secrets
from pathlib import Path

from byre_shared.files import make_folder, replacing

FOLDER = "byre-secrets"
_NAME = re.compile(rf"{FOLDER}/[0-9a-f]{{16}}(?=\}})")


def new_name() -> str:
    """Relative to the config's folder."""
    return f"{FOLDER}/{secrets.token_hex(8)}"


def names_in(config_text: str) -> set[str]:
    return set(_NAME.findall(config_text))


def store(config: Path, name: str, secret: str) -> None:
    folder = config.parent / FOLDER
    if not folder.is_dir():
        make_folder(folder)
        (folder / ".gitignore").write_text("*\n")
    with replacing(config.parent / name, private=True) as draft:
        draft.write_text(secret, encoding="utf-8")


def discard(config: Path, names: set[str]) -> None:
    for name in names:
        (config.parent / name).unlink(missing_ok=True)

"""A barn's share of the hub's config, which names no other barn and no recipient."""

import hashlib
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec
from pydantic import SecretStr

from byre_notify.relay.known_settings import reads_model
from byre_notify.relay.wire import BarnConfig, file_name
from byre_shared import problems
from byre_shared.config import Barn, Config

#: A barn that is up asks for its config far more often.
_ASKS_WITHIN_S = 600


@lru_cache(maxsize=8192)
def _digest(path: Path, _stamp: tuple[int, int]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _only(value: Any, reads: set[str], left_out: set[str], section: str = "") -> Any:
    """A dumped section without the settings that are not in `reads`, which join `left_out`."""
    if isinstance(value, tuple):
        return [_only(each, reads, left_out, section) for each in value]
    if not isinstance(value, dict):
        return value
    left_out.update(name for name in value if section + name not in reads)
    return {
        name: _only(each, reads, left_out, f"{section}{name}.")
        for name, each in value.items()
        if section + name in reads
    }


def _readable(barn: Barn, reads: set[str]) -> Any:
    left_out: set[str] = set()
    settings = barn.for_watching().model_dump(exclude_defaults=True, exclude={"remote"})
    share = _only(settings, reads, left_out)
    for camera in share.get("cameras", ()):
        if path := camera.get("analysis", {}).get("model"):
            with path.open("rb") as file:
                if not reads_model(reads, file):
                    left_out.add(camera["analysis"].pop("model").name)
    names = ", ".join(f"`{name}`" for name in sorted(left_out))
    text = f"This barn's box runs an older Byre, which does without {names}. Upgrade it."
    problems.report("old-barn", text if left_out else None, barn=barn.id, for_s=_ASKS_WITHIN_S)
    return share


def barn_config_for(
    config: Config, barn: Barn, reads: set[str]
) -> tuple[BarnConfig, dict[str, Path]]:
    """Only the settings that it `reads`, and the model files that they name, by digest.

    Raises OSError if one of those is missing.
    """
    files: dict[str, Path] = {}

    def plain(value: SecretStr | Path) -> str:
        if isinstance(value, SecretStr):
            return value.get_secret_value()
        status = value.stat()
        digest = _digest(value, (status.st_mtime_ns, status.st_size))
        files[digest] = value
        return file_name(digest)

    share = {
        "version": config.version,
        "barns": [_readable(barn, reads)],
        "retention": {"free_gb": config.retention.free_gb},
    }
    return BarnConfig(msgspec.to_builtins(share, enc_hook=plain), sorted(files)), files

"""A YAML file as plain values, with its secrets filled in and each value's line.

Every scalar stays text until the config's own types read it, so that a password such as `0123`
or `1e5`, or a time such as `22:00`, is never taken for a number.
"""

import os
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ruamel.yaml import YAML, MappingNode, Node, SequenceNode
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from byre_shared.errors import InputError

MAX_BYTES = 2_000_000
MAX_DEPTH = 20
#: Counted after aliases are expanded.
MAX_VALUES = 300_000
_MAX_SECRET_BYTES = 10_000
_REFERENCE = re.compile(r"\$(\$?)\{([^{}]*)\}")
_QUOTE_IT = "put a value in quotes if it starts with one of # ! & * @ % { [ or holds ': '"

#: The keys and indexes that lead to a value.
Place = tuple[str | int, ...]


@dataclass(frozen=True)
class Missing:
    """Stands for a value that refers to a secret which is not there."""

    written: str
    why: str
    #: The file that was looked for, if it is not a variable.
    file: Path | None


class _NotThere(Exception):
    pass


def escaped(text: str) -> str:
    """What to write in the file for Byre to read exactly `text`."""
    return re.sub(r"\$\{[^{}]*\}", r"$\g<0>", text)


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            text = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(text) > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES:,} bytes")
    return text


class Document:
    def __init__(self, path: Path, text: bytes) -> None:
        self._path = path
        self._lines: dict[Place, int] = {}
        self._root = self._parse(text)
        self.missing: list[Missing] = []
        self.values = self._read(self._filled)

    def as_written(self) -> object:
        """The values with no secret filled in."""
        return self._read(str)

    def _read(self, scalar: Callable[[str], object]) -> object:
        self._count, self._scalar = 0, scalar
        return (None if self._root is None else self._plain(self._root, ())) or {}

    def describe(self, place: Place, problem: str) -> str:
        known = (place[:n] for n in range(len(place), -1, -1) if place[:n] in self._lines)
        line = self._lines.get(next(known, ()), 1)
        key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in place)
        return f"{self._path}, line {line}: {key[1:] + ': ' if key else ''}{problem}"

    def _parse(self, text: bytes) -> Node | None:
        yaml = YAML(typ="safe", pure=True)
        yaml.max_depth = MAX_DEPTH
        try:
            with warnings.catch_warnings(action="ignore"):  # they quote the line
                root: Node | None = yaml.compose(text)
            return root
        except MaxDepthExceededError:
            raise InputError(f"{self._path}: nested deeper than {MAX_DEPTH} levels") from None
        except MarkedYAMLError as error:
            # The library's own text quotes the line, which may hold a password.
            problem = re.sub(r"(alias|handle) .*", r"\1", error.problem or "")
            hint = "indent with spaces, not tabs" if "'\\t'" in problem else _QUOTE_IT
            where = f"{self._path}, line {error.problem_mark.line + 1}"
            raise InputError(f"{where}: not valid YAML: {problem} ({hint})") from None
        except YAMLError:
            raise InputError(f"{self._path}: not text; save it as UTF-8") from None

    def _plain(self, node: Node, place: Place) -> object:
        self._lines.setdefault(place, node.start_mark.line + 1)
        self._count += 1
        if self._count > MAX_VALUES or len(place) > MAX_DEPTH:
            raise InputError(f"{self._path}: its aliases expand too far")
        if not str(node.tag).startswith("tag:yaml.org"):
            raise InputError(self.describe(place, _QUOTE_IT))
        if isinstance(node, MappingNode):
            return self._mapping(node, place)
        if isinstance(node, SequenceNode):
            return [self._plain(item, (*place, i)) for i, item in enumerate(node.value)]
        if str(node.tag).endswith(":null"):
            return None
        return self._scalar(node.value)

    def _mapping(self, node: MappingNode, place: Place) -> dict[str, object]:
        merged: dict[str, object] = {}
        own: dict[str, object] = {}
        for key, value in node.value:
            if not isinstance(key.value, str):
                raise InputError(self.describe(place, "a key must be a word"))
            here = (*place, key.value)
            self._lines[here] = key.start_mark.line + 1
            if key.value in own:
                raise InputError(self.describe(here, "given twice"))
            if key.value == "<<":
                merged |= self._merged(value, here)
                continue
            own[key.value] = self._plain(value, here)
            if key.value == "password" and own[key.value] is None:
                raise InputError(self.describe(here, f"empty; {_QUOTE_IT}"))
        # A key with nothing after it, as when its lines are commented out, keeps its default.
        return merged | {
            key: value for key, value in own.items() if value is not None or ":" in key
        }

    def _merged(self, node: Node, place: Place) -> dict[str, object]:
        """What `<<` brings in. Of a list of mappings, the earlier ones win."""
        given = self._plain(node, place)
        merged: dict[str, object] = {}
        for each in given if isinstance(given, list) else [given]:
            if not isinstance(each, dict):
                raise InputError(self.describe(place, "merges only keys and values"))
            merged = each | merged
        return merged

    def _filled(self, written: str) -> str | Missing:
        try:
            return _REFERENCE.sub(self._secret, written)
        except _NotThere as error:
            self.missing.append(Missing(written, *error.args))
            return self.missing[-1]

    def _secret(self, found: re.Match[str]) -> str:
        is_escaped, name = found.groups()
        if is_escaped:
            return found[0][1:]
        if not name.startswith("file:"):
            if name not in os.environ:
                raise _NotThere(f"the variable {name} is not set", None)
            return os.environ[name]
        path = self._path.parent / Path(name.removeprefix("file:")).expanduser()
        try:
            with path.open(encoding="utf-8-sig") as file:
                return file.read(_MAX_SECRET_BYTES).rstrip("\n")
        except (OSError, UnicodeError) as error:
            reason = getattr(error, "strerror", "not UTF-8 text")
            raise _NotThere(f"{path}: {reason}", path) from None

"""People read names, which may change. Programs and history use ids, which never do."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import count
from typing import Annotated, Self

from anyascii import anyascii
from pydantic import AfterValidator

from byre_shared.config.base import Id, Section

LONGEST_NAME = 80
#: An id may be 64 long, which leaves room for a number.
_LONGEST_STEM = 56
#: Control characters, halves of a character, and line and paragraph breaks.
_UNPRINTABLE = {"Cc", "Cs", "Zl", "Zp"}
#: These turn the text after them around, also beyond the name.
_DIRECTION_CONTROLS = re.compile("[\u202a-\u202e\u2066-\u2069]")


def _name(text: str) -> str:
    name = unicodedata.normalize("NFC", text).strip()
    if len(name) > LONGEST_NAME:
        raise ValueError(f"a name may be at most {LONGEST_NAME} characters long")
    categories = {unicodedata.category(character) for character in name}
    if categories & _UNPRINTABLE or _DIRECTION_CONTROLS.search(name):
        raise ValueError("a name is one line of text, with no control characters")
    if categories <= {"Cf", "Zs"}:
        raise ValueError("a name cannot be empty")
    return name


#: In any script.
Name = Annotated[str, AfterValidator(_name)]


def id_for(name: str, taken: Iterable[str], fallback: str) -> str:
    """A new id that resembles the name, or is `fallback` if that has no letter or digit."""
    words = re.findall(r"[a-z0-9]+", re.sub("['`]", "", anyascii(name).lower()))
    stem = "-".join(words)[:_LONGEST_STEM].rstrip("-") or fallback
    used = {id_.lower() for id_ in taken}
    numbered = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(id_ for id_ in numbered if id_ not in used)


class Named(Section):
    id: Id
    name: Name | None = None
    """What people read in place of the id."""

    @property
    def label(self) -> str:
        return self.name or self.id

    def for_watching(self) -> Self:
        """Without what only notify reads, so that a change to that restarts no camera."""
        return self.model_copy(update={"name": None})

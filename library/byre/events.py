"""An event, as the Python API and `--json` give it."""

from collections.abc import ItemsView, Iterator, KeysView, Mapping, ValuesView
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from msgspec.structs import asdict

from byre_shared import messages

#: What only the services read.
_INTERNAL = (
    "known_false_alarm",
    "features",
    "features_version",
    "embedding",
    "embedding_version",
    "source_size",
)


class Event(messages.Event, frozen=True, kw_only=True):
    """One action by one cow. Its times are seconds from the start of `file`."""

    #: The file in which it starts. It may end in the next one.
    file: Path
    #: With the offset from UTC that the barn had then. None if the recording's time is not known.
    started_at: datetime | None = None

    @classmethod
    def in_file(cls, file: Path, event: messages.Event, started_at: datetime | None = None) -> Self:
        return cls(file=file, started_at=started_at, **asdict(event))

    def as_dict(self) -> dict[str, Any]:
        """The public fields, ready for JSON or a data frame."""
        fields = {name: value for name, value in asdict(self).items() if name not in _INTERNAL}
        started_at = self.started_at and self.started_at.isoformat(timespec="milliseconds")
        return fields | {"file": str(self.file), "started_at": started_at}

    # With these it is a mapping of `as_dict`, so a data frame takes a list of events as it is.
    def keys(self) -> KeysView[str]:
        return self.as_dict().keys()

    def items(self) -> ItemsView[str, Any]:
        return self.as_dict().items()

    def values(self) -> ValuesView[Any]:
        return self.as_dict().values()

    def get(self, name: str, default: Any = None) -> Any:
        return self.as_dict().get(name, default)

    def __getitem__(self, name: str) -> Any:
        return self.as_dict()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.as_dict())

    def __len__(self) -> int:
        return len(self.as_dict())

    def __repr__(self) -> str:
        return f"Event({', '.join(f'{name}={value!r}' for name, value in self.as_dict().items())})"


Mapping.register(Event)

"""A camera's snapshots in which a person has marked every cow, kept for fitting its finder."""

import hashlib
import json
from typing import Any, NamedTuple

from byre_shared.storage.store import Store

#: One to score on, and two to fit on.
FEWEST = 3
MOST = 12


class Snapshot(NamedTuple):
    name: str
    jpeg: bytes
    #: Each has `x` and `y` in the picture's pixels, and a `posture` that may be None.
    cows: list[dict[str, Any]]


class MarkStore:
    def __init__(self, store: Store, barn: str, camera: str) -> None:
        self._store, self._folder = store, f"marks/{barn}/{camera}"

    def names(self) -> list[str]:
        """Oldest first."""
        found = sorted(self._store.list(self._folder), key=lambda each: each.modified)
        files = (each.key.rpartition("/")[2] for each in found)
        return [file.removesuffix(".json") for file in files if file.endswith(".json")]

    def snapshots(self) -> list[Snapshot]:
        return [
            Snapshot(name, jpeg, json.loads(record)["cows"])
            for name in self.names()
            if (jpeg := self._store.get(f"{self._folder}/{name}.jpg"))
            and (record := self._store.get(f"{self._folder}/{name}.json"))
        ]

    def keep(self, jpeg: bytes, cows: list[dict[str, Any]]) -> None:
        """Marking the same picture again replaces its marks."""
        name = f"snapshot_{hashlib.sha256(jpeg).hexdigest()[:20]}"
        others = [other for other in self.names() if other != name]
        record = json.dumps({"format": 1, "cows": cows})
        self._store.put(f"{self._folder}/{name}.jpg", jpeg)
        self._store.put(f"{self._folder}/{name}.json", record.encode())
        self.forget(others[: 1 - MOST])

    def forget(self, names: list[str]) -> None:
        for name in names:
            self._store.delete(f"{self._folder}/{name}.json")
            self._store.delete(f"{self._folder}/{name}.jpg")

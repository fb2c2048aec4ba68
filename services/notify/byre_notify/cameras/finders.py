"""Asks the `train` worker to fit a camera's cow finder, and keeps word of how that went."""

import hashlib
import json
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import Field
from redis import Redis
from sqlalchemy import delete, select

from byre_notify.cameras import camera_file
from byre_notify.storage.context import Context
from byre_notify.storage.resources import Resource
from byre_notify.storage.site import Site
from byre_notify.storage.tables import TurnRow
from byre_shared import jobs
from byre_shared.config import Camera
from byre_shared.config.editing import NotSaved
from byre_shared.files import make_folder, replacing
from byre_shared.receipts import Receipt
from byre_shared.storage.store import Store

FIT = "byre.refit_finder.refit_finder"
#: Starts the name of the row that stands until a worker has finished.
_WANTED = "fit finder "
#: Beside the config, from where backups and remote barns take a finder.
_FOLDER = "finders"


class Score(Resource):
    right: int = Field(examples=[27])
    """The marked cows that it found."""
    wrong: int = Field(examples=[2])
    """What it took for a cow, and is none."""
    score: float = Field(examples=[0.92])
    """F1, the harmonic mean of recall and precision."""


class Fit(Resource):
    at: datetime
    outcome: Literal["used", "not_better", "not_saved", "failed"]
    reason: str | None = None
    """Why it failed, or was not saved."""
    cows: int = Field(0, examples=[30])
    """The marks that both finders were scored on."""
    before: Score | None = None
    fitted: Score | None = None
    """Each snapshot is scored by a fit to the others."""


def want_fit(context: Context, barn: str, camera: str) -> None:
    context.session.merge(TurnRow(name=f"{_WANTED}{barn}/{camera}", next_s=context.now_s))


def wanted_since_s(context: Context, barn: str, camera: str) -> float | None:
    row = context.session.get(TurnRow, f"{_WANTED}{barn}/{camera}")
    return row.next_s if row else None


def ask_for_fits(site: Site, redis: Redis) -> None:
    with site.database.read() as session:
        rows = session.scalars(select(TurnRow).where(TurnRow.name.startswith(_WANTED))).all()
    for row in rows:
        barn, camera = row.name.removeprefix(_WANTED).split("/")
        receipt = Receipt(redis, f"finder:{barn}/{camera}:{row.next_s!r}")
        if jobs.see_to(redis, receipt, FIT, barn, camera):
            with site.database.write() as session:
                session.execute(delete(TurnRow).filter_by(name=row.name, next_s=row.next_s))


class FinderStore:
    """One camera's last fit, and the last finder that did better than the one in use."""

    def __init__(self, store: Store, barn: str, camera: str) -> None:
        self._store, self._folder = store, f"finders/{barn}/{camera}"

    def last_fit(self) -> Fit | None:
        record = self._store.get(f"{self._folder}/last-fit.json")
        return Fit.model_validate_json(record) if record else None

    def note(self, fit: Fit) -> None:
        self._store.put(f"{self._folder}/last-fit.json", fit.model_dump_json().encode())

    def keep(self, finder: bytes, snapshots: list[str]) -> None:
        self._store.put(f"{self._folder}/finder.npz", finder)
        self._store.put(f"{self._folder}/{_digest(finder)}.json", json.dumps(snapshots).encode())

    def kept(self) -> bytes | None:
        return self._store.get(f"{self._folder}/finder.npz")

    def fitted_to(self, finder: bytes) -> list[str]:
        """The names of its snapshots, if it was fitted here."""
        return list(json.loads(self._store.get(f"{self._folder}/{_digest(finder)}.json") or "[]"))


def _digest(finder: bytes) -> str:
    return hashlib.sha256(finder).hexdigest()[:12]


def is_fitted_here(camera: Camera) -> bool:
    return bool(camera.tracking.finder and camera.tracking.finder.parent.name == _FOLDER)


def put_to_use(site: Site, barn: str, camera: str, finder: bytes) -> None:
    """Each has a file of its own, as services open a finder again only when its name changes."""
    name = Path(_FOLDER, f"{barn}-{camera}-{_digest(finder)}.npz")
    path = site.settings.config_path.parent / name
    try:
        make_folder(path.parent)
        with replacing(path) as draft:
            draft.write_bytes(finder)
    except OSError as error:
        raise NotSaved(f"the config's folder cannot be written: {error.strerror}") from None
    camera_file.save_finder(site, barn, camera, name)

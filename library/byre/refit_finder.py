"""A job of the `train` worker: one camera's cow finder is fitted to its marked snapshots.

It lives above the services, as it reads notify's marks and fits mhi's finder.
"""

import logging
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from byre_mhi.tracking.finder import Finder, Found
from byre_mhi.tracking.finder_model import FinderModel
from byre_mhi.tracking.marked import Marked, count_matches, fit_to_camera
from byre_notify.cameras import finders, marks
from byre_notify.cameras.finders import FinderStore, Fit, Score
from byre_notify.storage.resources import utc
from byre_notify.storage.site import Site
from byre_shared.config import Camera
from byre_shared.config.editing import NotSaved
from byre_shared.errors import InputError, describe
from byre_shared.settings import load_settings
from byre_shared.vision.backbone import Backbone, BackboneUnavailable, load_backbone
from byre_shared.vision.view import View, view_of

_log = logging.getLogger(__name__)

#: The snapshots are scored in this many parts, each by a fit to all the rest.
_FOLDS = 3
_LYING = {"lying": 1.0, "standing": 0.0, None: np.nan}


def refit_finder(barn: str, camera: str) -> None:
    site = Site(load_settings())
    try:
        fit_and_tell(site, barn, camera)
    finally:
        site.database.engine.dispose()


def fit_and_tell(site: Site, barn: str, camera_id: str) -> None:
    configured = (c for b, c in site.config.cameras() if (b.id, c.id) == (barn, camera_id))
    if (camera := next(configured, None)) is None:
        return
    try:
        fit = _fit(site, barn, camera)
    except Exception as error:  # somebody is waiting for word, and can ask again
        is_known = isinstance(error, InputError | BackboneUnavailable)
        reason = str(error) if is_known else describe(error)
        _log.warning("%s/%s: no finder: %s", barn, camera.id, reason, exc_info=not is_known)
        fit = Fit(at=utc(site.clock()), outcome="failed", reason=reason.rstrip("."))
    FinderStore(site.store, barn, camera.id).note(fit)


def _fit(site: Site, barn: str, camera: Camera) -> Fit:
    if site.settings.motion_only:
        raise InputError("Byre runs on motion alone, with no neural network")
    stored = marks.MarkStore(site.store, barn, camera.id).snapshots()
    if len(stored) < marks.FEWEST:
        raise InputError(f"mark the cows in {marks.FEWEST} snapshots first")
    snapshots = {each.name: _as_analysed(each, camera) for each in stored}
    backbone, store = load_backbone(site.settings.weights), FinderStore(site.store, barn, camera.id)
    in_use, its_snapshots = _in_use(camera, store)
    # The finder in use would do too well on its own snapshots. With no others it keeps that edge.
    scored = [name for name in snapshots if name not in its_snapshots] or list(snapshots)
    cows, before, fitted = _compare(snapshots, scored, in_use, backbone)
    fit = Fit(at=utc(site.clock()), outcome="not_better", cows=cows, before=before, fitted=fitted)
    if fitted.score <= before.score:
        return fit
    finder = _as_bytes(fit_to_camera([marked for marked, _ in snapshots.values()], backbone))
    store.keep(finder, list(snapshots))
    try:
        finders.put_to_use(site, barn, camera.id, finder)
    except NotSaved as error:
        return fit.model_copy(update={"outcome": "not_saved", "reason": str(error).rstrip(".")})
    return fit.model_copy(update={"outcome": "used"})


def _as_analysed(snapshot: marks.Snapshot, camera: Camera) -> tuple[Marked, View]:
    luma = cv2.imdecode(np.frombuffer(snapshot.jpeg, np.uint8), cv2.IMREAD_GRAYSCALE)
    if luma is None:
        raise InputError("a marked snapshot is damaged; start over")
    points = np.array([[cow["x"], cow["y"]] for cow in snapshot.cows], float)
    lying = np.array([_LYING[cow["posture"]] for cow in snapshot.cows])
    view = view_of(camera.scene, (luma.shape[1], luma.shape[0]))
    return Marked(luma, points, lying).seen_in(view)[0], view


def _in_use(camera: Camera, store: FinderStore) -> tuple[FinderModel, list[str]]:
    """With the names of the snapshots that it is known to have been fitted to."""
    if path := camera.tracking.finder:
        with suppress(InputError):  # the camera then goes on with the shipped one too
            return FinderModel.load(path), store.fitted_to(path.read_bytes())
    return FinderModel.load(None), []


def _compare(
    snapshots: dict[str, tuple[Marked, View]],
    scored: list[str],
    in_use: FinderModel,
    backbone: Backbone,
) -> tuple[int, Score, Score]:
    """The number of cows in the `scored` snapshots, and the scores of `in_use` and of new fits."""
    truth, by_old, by_new = [], [], []
    for fold in filter(None, (scored[start::_FOLDS] for start in range(_FOLDS))):
        others = [marked for name, (marked, _) in snapshots.items() if name not in fold]
        fitted = fit_to_camera(others, backbone)
        for marked, view in (snapshots[name] for name in fold):
            truth.append(marked)
            by_old.append(_cows_in(marked, view, Finder(backbone, in_use)))
            by_new.append(_cows_in(marked, view, Finder(backbone, fitted)))
    # Marks have no size, so both finders are held to half of the length that they see together.
    lengths_px = [cow.cow_px for found in (*by_old, *by_new) for cow in found]
    reach_px = float(np.median(lengths_px or [0])) / 2
    cows = sum(len(marked.points) for marked in truth)
    return cows, _score(by_old, truth, reach_px), _score(by_new, truth, reach_px)


def _cows_in(marked: Marked, view: View, finder: Finder) -> list[Found]:
    """Those that would start a track."""
    return [
        cow for cow in finder.scan(marked.luma).cows if cow.sure and view.pen_at(cow.box, "any")
    ]


def _score(found: Sequence[list[Found]], truth: Sequence[Marked], reach_px: float) -> Score:
    right = sum(
        count_matches(np.reshape([cow.middle for cow in cows], (-1, 2)), marked.points, reach_px)
        for cows, marked in zip(found, truth, strict=True)
    )
    said, true = sum(map(len, found)), sum(len(marked.points) for marked in truth)
    return Score(right=right, wrong=said - right, score=round(2 * right / max(said + true, 1), 3))


def _as_bytes(finder: FinderModel) -> bytes:
    with TemporaryDirectory() as folder:
        finder.save(path := Path(folder, "finder.npz"))
        return path.read_bytes()

"""From marks to the finder in use, through the API, the queue and the real worker."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from byre import refit_finder
from byre_lab.sim import Barn, Spec
from byre_mhi.tracking.finder_model import FinderModel
from byre_notify.cameras.marks import MarkStore
from byre_notify.relay.hub.barn_config import barn_config_for
from byre_notify.relay.known_settings import read_by
from byre_shared import jobs
from tests.notify.sample_site import SampleSite, camera

FINDER = "/cameras/home/north/finder"


@pytest.fixture
def farm(settings, monkeypatch):
    monkeypatch.setattr("byre_mhi.tracking.marked._VIEWS", 3)  # a sixth of the time
    made = SampleSite(settings)
    yield made
    made.close()


def mark_three(farm):
    barn = Barn(Spec(5001, "overhead", 21, size=(512, 384), cows=6, activity=3, disturbances=()))
    for shot in barn.shots(np.arange(3) * 10.0):
        middles = barn.camera.project(np.column_stack([shot.places_m, np.ones(6)]))
        cows = [{"x": x, "y": y, "posture": None} for x, y in middles.tolist()]
        jpeg = cv2.imencode(".jpg", shot.luma)[1].tobytes()
        MarkStore(farm.site.store, "home", "north").keep(jpeg, cows)


def fit(farm):
    assert farm.api.post(FINDER).json()["fitting_since"]
    farm.watch(after_s=10)
    jobs.work(farm.settings, "train", burst=True)
    farm.watch(after_s=10)
    finder = farm.get(FINDER)
    assert finder["fitting_since"] is None
    return finder["last_fit"]


@pytest.mark.accuracy
def test_a_fit_is_used_only_if_it_is_better_on_marks_that_it_has_not_seen(farm, monkeypatch):
    assert farm.api.post(FINDER).status_code == 422
    mark_three(farm)
    fits, fit_to_camera = {}, refit_finder.fit_to_camera

    def once(snapshots, backbone):
        key = tuple(each.points.tobytes() for each in snapshots)
        fits[key] = fits.get(key) or fit_to_camera(snapshots, backbone)
        return fits[key]

    monkeypatch.setattr(refit_finder, "fit_to_camera", once)
    against_shipped = fit(farm)  # which finds every cow of this simulated barn
    assert (against_shipped["outcome"], against_shipped["before"]["right"]) == ("not_better", 18)
    assert not farm.get(FINDER)["own"]

    blind = farm.settings.config_path.with_name("blind.npz")
    replace(FinderModel.load(None), threshold=9).save(blind)
    farm.configure(
        barns=[{"id": "home", "cameras": [camera("north") | {"tracking": {"finder": blind.name}}]}]
    )
    against_blind = fit(farm)
    assert (against_blind["outcome"], against_blind["before"]["right"]) == ("used", 0)
    assert against_blind["fitted"]["score"] > 0.8
    assert list(map(len, fits)) == [2, 2, 2, 3]
    config = farm.site.config
    path = config.barns[0].cameras[0].tracking.finder
    assert FinderModel.load(path).columns > 0
    assert list(barn_config_for(config, config.barns[0], read_by(""))[1].values()) == [path]
    farm.does("DELETE", FINDER)
    assert not farm.get(FINDER)["own"]


def test_a_fit_that_cannot_be_made_says_why(farm):
    for number in range(3):
        cows = [{"x": 1, "y": 1, "posture": None}]
        MarkStore(farm.site.store, "home", "north").keep(b"\xff\xd8%d" % number, cows)
    assert fit(farm)["reason"] == "a marked snapshot is damaged; start over"

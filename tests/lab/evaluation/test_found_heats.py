from pathlib import Path
from zoneinfo import ZoneInfo

from msgspec import structs

from byre.timelines import CameraTimeline
from byre_ingest.footage import Footage, Piece
from byre_lab.datasets.labels import Label, LabelledVideo
from byre_lab.datasets.placing import placed
from byre_lab.datasets.timelines import LabelledTimeline
from byre_lab.evaluation.found_heats import HeatCounts, count_heats
from byre_lab.evaluation.watching import Watched
from byre_shared.config import Camera
from byre_shared.config.alerts import HeatRules
from byre_shared.vision.view import view_of
from tests.classify.test_merge import HERE, THERE, event

DAY_S, SIZE = 86400, (640, 360)
NORTH = Camera(id="north")


def filmed(mounts_s, alerts_s, camera=NORTH, dated=True):
    footage = Footage((Piece(Path("a.mp4"), 0, 9 * DAY_S),))
    timeline = CameraTimeline("barn", camera, footage, dated, ZoneInfo("UTC"), "", "")
    labels = tuple(Label("mounting", t_s, t_s + 5) for t_s in mounts_s)
    video = LabelledVideo(Path("a.mp4"), None, labels)
    alerts = [structs.replace(event("mounting", t, t + 5), camera=camera.id) for t in alerts_s]
    labelled = LabelledTimeline(timeline, video, view_of(camera.scene, SIZE), False)
    return labelled, Watched(video, alerts, [], footage)


def heats(*scored):
    return count_heats(scored, HeatRules())


def test_a_heat_is_found_by_any_of_its_mounts_and_false_with_none():
    mounts_s = [100, 200, 300, 2 * DAY_S]
    # The second heat is missed, though a false alert comes during it.
    alerts_s = [300, 400, 2 * DAY_S + 60, *(5 * DAY_S + 600 * n for n in range(5))]
    assert heats(filmed(mounts_s, alerts_s)) == HeatCounts(2, 1, false=2, false_in_heat=1)


def test_cameras_share_a_heat_only_in_one_pen_and_on_the_wall_clock():
    south = Camera(id="south", pen="north")
    assert heats(filmed([100], []), filmed([101], [101], south)) == HeatCounts(1, 1)
    assert heats(filmed([100], []), filmed([101], [101], Camera(id="south"))) == HeatCounts(2, 1)
    clips = filmed([100], [], dated=False), filmed([900], [900], dated=False)
    assert heats(*clips) == HeatCounts(2, 1)


def test_only_the_halves_of_one_mount_are_joined_at_a_cut():
    footage = Footage(
        (Piece(Path("a"), 0, 60), Piece(Path("b"), 60, 120), Piece(Path("c"), 200, 260))
    )
    labels = {
        "a": [Label("mounting", 50, 55, HERE), Label("mounting", 57, 60, HERE)],
        "b": [
            Label("mounting", 0, 4, THERE),
            Label("mounting", 0, 3, HERE),
            Label("mounting", 58, 60),
        ],
        "c": [Label("mounting", 0, 2), Label("walking", 5, 9, (700, 0, 800, 90))],
    }
    videos = [LabelledVideo(Path(name), None, tuple(its)) for name, its in labels.items()]
    found, left_out = placed(videos, footage, SIZE)
    assert [x.span_s for x in found] == [(50, 55), (57, 63), (60, 64), (118, 120), (200, 202)]
    assert [one.why for one in left_out] == ["its box is outside the picture of 640×360"]

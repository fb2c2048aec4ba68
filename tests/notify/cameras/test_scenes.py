"""Saving a camera's set-up through the API, and what then becomes of its pens' history."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from byre_notify.cameras import scenes
from byre_shared.config import Barn, Camera, editing
from byre_shared.config.scene import Floor
from byre_shared.errors import InputError
from byre_shared.messages import TimeBudget
from byre_shared.vision.view import View
from tests.notify.sample_site import HOUR, NOON, mount
from tests.shared.vision import synthetic_camera
from tests.shared.vision.synthetic_camera import PEN

LEFT = [[0.1, 0.1], [0.4, 0.1], [0.4, 0.9], [0.1, 0.9]]
RIGHT = [[0.6, 0.1], [0.9, 0.1], [0.9, 0.9], [0.6, 0.9]]
BOW_TIE = [[0.1, 0.1], [0.9, 0.9], [0.9, 0.1], [0.1, 0.9]]
NORTH, SOUTH = "/cameras/home/north", "/cameras/home/south"


def bare(**more):
    """Two cameras with no set-up, but for `more` in the first."""
    url = "rtsp://127.0.0.1:9/none"
    cameras = [{"id": "north", "name": "Gable", "url": url} | more, {"id": "south", "url": url}]
    return [{"id": "home", "cameras": cameras}]


@pytest.fixture
def farm(farm):
    farm.configure(barns=bare())
    return farm


def draw(farm, path, *pens):
    answer = farm.api.put(f"{path}/scene", json={"pens": pens})
    assert answer.json().get("saved"), answer.text
    return [(pen["id"], pen["name"]) for pen in answer.json()["scene"]["pens"]]


def pens(farm):
    return [(pen["id"], pen["name"], pen["watched"]) for pen in farm.get("/pens")["items"]]


def test_a_first_pen_goes_on_with_the_cameras_heat_whatever_it_is_called(farm):
    farm.take(mount(NOON - HOUR, pen="north"))
    assert draw(farm, NORTH, {"name": "Хлев 2", "polygon": LEFT}) == [("north", "Хлев 2")]
    draw(farm, NORTH, {"id": "north", "name": "${HOME}'s", "polygon": LEFT})
    farm.take(mount(NOON, pen="north"))
    assert [(heat["pen_name"], heat["mounts"]) for heat in farm.heats()] == [("${HOME}'s", 2)]


def test_the_history_of_a_picture_that_is_split_stays_listed(farm, receiver):
    farm.configure(receiver.person(name="Seán", pens=["north"]), barns=bare())
    farm.take(TimeBudget("home", "north", "north", NOON - HOUR, 60, 60, 0, 0, 0, 0, 0))
    assert not farm.get("/problems")["items"]
    draw(farm, NORTH, {"name": "Mary's pen", "polygon": LEFT}, {"polygon": RIGHT})
    assert pens(farm) == [
        ("marys-pen", "Mary's pen", True),
        ("pen-2", "pen-2", True),
        ("south", "south", True),
        ("north", "Gable", False),
    ]
    assert "Seán is to hear of the pen Gable" in farm.get("/problems")["items"][0]["text"]


def test_pens_of_one_name_are_one_pen_and_are_renamed_together(farm):
    draw(farm, NORTH, {"name": "Heifers", "polygon": LEFT})
    assert draw(farm, SOUTH, {"name": "Heifers", "polygon": LEFT}) == [("north", "Heifers")]
    draw(farm, SOUTH, {"id": "north", "name": "Calves", "polygon": LEFT})
    assert pens(farm) == [("north", "Calves", True)]


def test_a_save_over_somebody_elses_is_refused(farm):
    read = {"If-Match": farm.api.get(f"{NORTH}/scene").headers["ETag"]}
    first = farm.api.put(f"{NORTH}/scene", json={"pens": [{"polygon": LEFT}]}, headers=read)
    assert farm.api.put(f"{NORTH}/scene", json={"masks": [RIGHT]}, headers=read).status_code == 412
    now = farm.api.get(f"{NORTH}/scene")
    assert (now.json(), now.headers["ETag"]) == (first.json()["scene"], first.headers["ETag"])


@pytest.mark.parametrize(
    ("scene", "cause"),
    [
        ({"pens": [{"name": "A", "polygon": BOW_TIE}]}, "the pen A crosses itself"),
        ({"masks": [LEFT, BOW_TIE]}, "mask 2 crosses itself"),
        ({"pens": [{"polygon": [[0.1, 0.5], [0.5, 0.505], [0.9, 0.5]]}]}, "has no area"),
        ({"masks": [[[0.5, 0.5]] * 3]}, "has no area"),
        ({"pens": [{"name": n, "polygon": LEFT} for n in ("Dry cows", "dry-cows")]}, "already"),
    ],
)
def test_what_cannot_be_meant_is_refused(scene, cause):
    camera = Camera(id="north")
    with pytest.raises(InputError, match=cause):
        scenes.completed(scenes.DrawnScene(**scene), Barn(id="home", cameras=[camera]), camera)


def test_a_crossed_pen_from_an_earlier_release_holds_nothing_up(farm):
    farm.configure(barns=bare(scene={"pens": [{"id": "old", "polygon": BOW_TIE}]}))
    scene = farm.get(f"{NORTH}/scene") | {"masks": [RIGHT]}
    assert farm.api.put(f"{NORTH}/scene", json=scene).json()["saved"]


def test_a_lens_measured_on_a_small_rectangle_leaves_the_whole_pen_watched(farm):
    truth = synthetic_camera.Camera()
    floor = Floor(corners=truth.fractions([[5, 3], [7, 3], [7, 4], [5, 4]]), size_m=(2, 1))
    scene = truth.scene(floor=floor).model_dump()
    assert farm.api.put(f"{NORTH}/scene", json=scene | {"view": "overhead"}).status_code == 422
    for pens, is_flattened in ([], False), ([{"polygon": truth.fractions(PEN)}], True):
        scene = farm.api.put(f"{NORTH}/scene", json=scene | {"pens": pens}).json()["scene"]
        view = View(farm.site.config.barns[0].cameras[0].scene, truth.size)
        corners = view.from_source(truth.project(PEN, above_m=1.2))
        assert ((corners > -1) & (corners < view.size)).all()
        assert view.overhead == is_flattened


def both_see(farm, start_s):
    farm.take(mount(start_s, pen="north"), mount(start_s + 1, camera="south", pen="south"))


@pytest.mark.parametrize("named", [None, 0, 1])
def test_cameras_that_see_one_pen_make_one_heat_of_a_mount(farm, named):
    both_see(farm, NOON - HOUR)
    if named is not None:
        farm.change(farm.heats()[named], cow="412")
    (question,) = farm.get("/pens/questions")["items"]
    assert (question["camera"], question["choices"][0]["pen"]) == ("south", "north")
    farm.does("PUT", f"{SOUTH}/pen", pen="north")
    both_see(farm, NOON)
    cow = None if named is None else "412"
    assert [(h["pen"], h["mounts"], h["cow"]) for h in farm.heats()] == [("north", 2, cow)]
    assert not farm.get("/pens/questions")["items"]


@pytest.mark.parametrize(("split", "asked"), [(NORTH, "south"), (SOUTH, "north")])
def test_the_question_comes_back_when_a_shared_picture_is_split(farm, split, asked):
    farm.does("PUT", f"{SOUTH}/pen", pen="north")
    draw(farm, split, {"name": "A", "polygon": LEFT}, {"name": "B", "polygon": RIGHT})
    (question,) = farm.get("/pens/questions")["items"]
    assert (question["camera"], [each["pen"] for each in question["choices"]]) == (
        asked,
        ["a", "b"],
    )


def test_cameras_that_see_different_pens_are_asked_about_once(farm):
    assert farm.api.put(f"{SOUTH}/pen", json={"pen": "nowhere"}).status_code == 422
    farm.does("PUT", f"{SOUTH}/pen", pen="south")
    draw(farm, SOUTH, {"polygon": LEFT})
    both_see(farm, NOON)
    assert (len(farm.heats()), farm.get("/pens/questions")["items"]) == (2, [])


def test_where_it_cannot_be_saved_the_lines_to_paste_are_given(farm):
    assert farm.get("/cameras")["items"]
    farm.settings.config_path.write_text("barns: [half an edit")
    answer = farm.api.put(f"{NORTH}/scene", json={"pens": [{"polygon": LEFT}]}).json()
    assert (answer["saved"], "has a mistake" in answer["reason"]) == (False, True)
    assert answer["yaml"].startswith("scene:\n  pens:")
    assert farm.settings.config_path.read_text() == "barns: [half an edit"


def test_a_slow_save_holds_up_no_mount_and_loses_no_other_save(farm, monkeypatch):
    begun, go_on, rewrite = threading.Event(), threading.Event(), editing.rewrite

    def slowly(*args):
        begun.set()
        go_on.wait()
        return rewrite(*args)

    monkeypatch.setattr(editing, "rewrite", slowly)
    unchanged = {"If-Match": farm.api.get(f"{NORTH}/scene").headers["ETag"]}
    with ThreadPoolExecutor(4) as pool:
        saves = [
            pool.submit(farm.api.put, f"{path}/scene", json={"masks": [LEFT]}, headers=unchanged)
            for path in (NORTH, NORTH, SOUTH)
        ]
        try:
            assert begun.wait(30)
            pool.submit(farm.take, mount(NOON)).result(30)
        finally:
            go_on.set()
    assert sorted(save.result().status_code for save in saves) == [200, 200, 412]
    assert [len(each.scene.masks) for _, each in farm.site.config.cameras()] == [1, 1]

"""Setting a camera up in the browser: what is drawn is what is saved."""

import pytest
from playwright.sync_api import expect

from byre_notify.cameras.finders import FinderStore, Fit, Score
from byre_notify.cameras.marks import MarkStore
from byre_notify.storage.resources import utc
from byre_shared.storage.store import still_key
from tests.notify.cameras.test_scenes import LEFT, NORTH, RIGHT, bare, both_see
from tests.notify.sample_site import NOON
from tests.notify.web.browser import come_back, look, press, shows, tap
from tests.notify.web.stills import still
from tests.shared.vision import synthetic_camera


@pytest.fixture
def farm(farm):
    farm.configure(barns=bare())
    for camera in ("north", "south"):
        farm.site.store.put(still_key("home", camera), still())
    return farm


def save(page, status=200):
    with page.expect_response(lambda a: a.request.headers.get("if-match") and a.status == status):
        press(page, "Save set-up")
    expect(page.locator("[inert]")).to_have_count(0)


def slip(page, x, y):
    """A tap in which the finger moves a little."""
    area = page.get_by_label("Drawing area")
    area.scroll_into_view_if_needed()
    box = area.bounding_box()
    at = box["x"] + x * box["width"], box["y"] + y * box["height"]
    page.mouse.move(*at)
    page.mouse.down()
    page.mouse.move(at[0] + 3, at[1] + 2)
    page.mouse.up()


def test_pens_are_refused_renamed_and_merged_with_another_devices(page, farm):
    both_see(farm, NOON)
    come_back(page)
    page.get_by_role("button", name="Different pens").scroll_into_view_if_needed()
    look(page, "same-pen")
    press(page, "The same pen")
    expect(page.get_by_text("Cow not named yet")).to_have_count(1)
    expect(page.get_by_text("see the same pen")).to_have_count(0)

    page.goto(f"/#{NORTH}")
    tap(page, *LEFT[:2], LEFT[3], LEFT[2])
    press(page, "Add pen")
    shows(page, "crosses itself")
    look(page, "crossed")
    press(page, "Undo a point")
    page.get_by_label("Name of the new pen").fill("Mary")
    save(page)

    page.get_by_label("Name of pen 1").fill("Mary's <b>pen")
    slip(page, 0.42, 0.12)
    tap(page, *RIGHT[1:3])
    page.get_by_label("Name of the new pen").fill("Хлев 2")
    theirs = farm.get(f"{NORTH}/scene")
    farm.does("PUT", f"{NORTH}/scene", **theirs | {"masks": [RIGHT]})
    save(page, 412)
    shows(page, "somebody has changed this set-up", "not saved yet")
    look(page, "conflict")
    save(page)
    scene = farm.get(f"{NORTH}/scene")
    first, second = scene["pens"]
    assert first == theirs["pens"][0] | {"name": "Mary's <b>pen"}
    assert (second["id"], len(second["polygon"]), scene["masks"]) == ("khlev-2", 3, [RIGHT])
    expect(page.get_by_text("not saved yet")).to_be_hidden()


def test_the_bend_and_the_marks_are_saved_and_a_finder_is_asked_for(page, farm):
    farm.configure(barns=bare(scene=synthetic_camera.Camera().scene().model_dump()))
    marks = MarkStore(farm.site.store, "home", "north")
    for width in (320, 480):
        marks.keep(still(width), [{"x": 1, "y": 1, "posture": None}])
    page.goto(f"/#{NORTH}")
    shows(page, "Only the measured rectangle is watched")
    press(page, "Lens")
    page.get_by_label("Bend of the lens").fill("1.5")
    page.get_by_label("Length, m").fill("12,5")
    press(page, "Cows")
    tap(page, (0.25, 0.5))
    press(page, "Keep 1 cow")
    shows(page, "3 snapshots marked")
    tap(page, (0.75, 0.5))
    save(page)
    shows(page, "The whole picture is still watched")
    scene = farm.get(f"{NORTH}/scene")
    assert (scene["lens"]["fx"], max(scene["floor"]["size_m"])) == (160.65, 12.5)
    assert [len(each.cows) for each in marks.snapshots()] == [1, 1, 2]
    press(page, "New snapshot")
    shows(page, "no newer picture yet")

    scores = {
        "before": Score(right=20, wrong=5, score=0.727),
        "fitted": Score(right=27, wrong=2, score=0.915),
    }
    FinderStore(farm.site.store, "home", "north").note(
        Fit(at=utc(NOON), outcome="used", cows=30, **scores)
    )
    come_back(page)
    expect(page.get_by_role("row", name="Fitted")).to_have_text("Fitted27 of 30292%")
    page.get_by_role("table").scroll_into_view_if_needed()
    look(page, "finder")
    press(page, "Fit the finder")
    shows(page, "Fitting since today 11:00")

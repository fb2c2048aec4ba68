"""The pages, on a simulated barn with a day's history."""

import io
import math
import zipfile

import pytest
from playwright.sync_api import expect

from byre_shared.messages import TimeBudget
from byre_shared.storage.model_store import ModelStore
from byre_shared.storage.store import still_key
from tests.notify.sample_site import DAY, HOUR
from tests.notify.web.browser import (
    SIZES,
    go,
    look,
    open_page,
    press,
    shows,
    tap,
    wait_for_video,
)
from tests.notify.web.served import filmed, footage

MARKUP = "<img src=x onerror=alert(1)><b>=1"


@pytest.fixture
def farm(farm):
    now_s = farm.now_s = farm.now_s + 600
    farm.site.store.put(still_key("home", "north"), footage().picture)
    farm.take(
        farm.status("watching", now_s - 30 * DAY, t_s=now_s - 20 * HOUR),
        farm.status("watching", now_s - 17 * HOUR),
        farm.status("blind", now_s - 2 * HOUR, "south", detail="the picture is black"),
    )
    for hours in (-19 * 24, -6, -4.5, -1):
        filmed(farm, now_s + hours * HOUR)
    filmed(farm, now_s - 600, near_miss=True, confidence=0.4)
    for heat, cow in zip(farm.heats(), ["208", "412"], strict=True):
        farm.change(heat, cow=cow)
    for hours in set(range(1, 24)) - {18, 19, 20}:
        lying = 0.5 + 0.3 * math.sin(hours / 2)
        cow_s = [12 * HOUR * share for share in (lying, 0.9 - lying, 0.1, 0)]
        start_s, metres = now_s - hours * HOUR, 1500 * (1 - lying)
        farm.take(TimeBudget("home", "north", "heifers", start_s, HOUR, *cow_s, metres, 4))
    return farm


def test_a_hint_leads_to_its_clips_and_a_confirmed_one_to_a_heat(page, farm):
    for place in range(3):
        box = (200.0 * place, 50.0, 200.0 * place + 150, 200.0)
        filmed(farm, farm.now_s - 900 * (place + 1), pen="milkers", near_miss=True, box_xyxy=box)
    page.reload()
    expect(page.get_by_text("3 unclear movements in home · milkers")).to_be_visible()
    look(page, "hint")
    page.get_by_text("unclear movement of 5 s").first.click()
    press(page, "Right")
    page.get_by_role("link", name="Her heat", exact=True).click()
    go(page, "Today")
    expect(page.get_by_text("milkers · 1 mount")).to_be_visible()
    expect(page.get_by_text("Worth a look")).to_have_count(0)


@pytest.mark.parametrize("page", SIZES, indirect=True)
def test_a_day_with_the_app(page, farm):
    assert "token" not in page.url
    for words in (
        "Inseminate now: 6 h left",
        "the picture is black",
        "Cow 208",
        "4 mounts to review",
    ):
        expect(page.get_by_text(words).first).to_be_visible()
    look(page, "today")

    page.get_by_text("Cow 412").click()
    press(page, "Two cows? Split this heat")
    page.get_by_label("The other cow").last.check()
    look(page, "split")
    press(page, "Move them to a new heat")
    expect(page.get_by_text("Inseminate in 3 h")).to_be_visible()
    page.get_by_text("Same cow as another heat?").click()
    page.get_by_role("button", name="Merge with Cow 412").click()
    expect(page.get_by_text("heifers · 3 mounts")).to_be_visible()
    look(page, "heat")
    press(page, "Inseminated just now")
    expect(page.get_by_role("button", name="Remove the insemination")).to_be_visible()
    assert [(h["cow"], h["state"]) for h in farm.heats()][1:] == [("412", "inseminated")]

    go(page, "Review")
    look(page, "queue")
    press(page, "Near misses")
    page.get_by_text("unclear movement of 5 s").click()
    wait_for_video(page)
    expect(page.locator(".box.during")).to_be_visible()
    look(page, "review")
    page.get_by_text("Not a mount, but something else?").click()
    press(page, "Walking")
    shows(page, "Last answer: Wrong, it was walking", "That was the last clip")
    look(page, "review-end")
    page.get_by_role("link", name="Go to Today").click()
    assert farm.get("/events", verdict="wrong")["items"][0]["actual_action"] == "walking"

    go(page, "Pens")
    expect(page.get_by_label("Time spent lying").locator(".unwatched")).to_have_count(4)
    look(page, "pens")
    go(page, "Cameras")
    expect(page.get_by_text("Watched 88% of the last 24 hours")).to_be_visible()
    look(page, "cameras")


def test_markup_in_a_name_or_note_stays_text(page, farm):
    for heat in farm.heats():
        farm.change(heat, cow=MARKUP + heat["cow"], note=MARKUP)
    farm.take(farm.status("frozen", farm.now_s, "south", t_s=farm.now_s + 1, detail=MARKUP))
    event = farm.get("/events")["items"][0]
    heat = farm.get(f"/heats/{event['heat_id']}")
    lists = "heats", "", "cows", "cameras"
    for path in (*lists, f"heats/{heat['id']}", f"review/{event['id']}", f"cows/{heat['cow_id']}"):
        open_page(page, path)
        expect(page.get_by_text(MARKUP).first).to_be_visible()
        assert page.locator("main b, main img[src=x]").count() == 0
        look(page, "markup")


def test_a_viewer_gets_no_buttons_and_a_wrong_token_is_told_so(page, farm):
    page.once("dialog", lambda question: question.accept())
    press(page, "Sign out")
    page.goto(f"/#/heats/{farm.heats()[1]['id']}")
    for token, words in [("wrong", "token is unknown"), (farm.token("viewer"), "Cow 412")]:
        page.get_by_label("Token").fill(token)
        press(page, "Sign in")
        expect(page.get_by_text(words)).to_be_visible()
    buttons = page.get_by_role("main").get_by_role("button")
    expect(buttons).to_have_count(0)
    page.get_by_role("link", name="Her record").click()
    shows(page, "Last in heat")
    expect(buttons).to_have_count(0)
    go(page, "Today")
    expect(buttons).to_have_count(0)


@pytest.mark.parametrize("page", SIZES, indirect=True)
def test_setting_up_a_fisheye(page, farm):
    picture, barn = footage().picture, footage().barn
    truth = barn.scene()
    ModelStore(farm.site.store, "home", "north").put(b"", {"summary": "Fewer false alarms."})
    page.goto("/#/cameras/home/north")
    press(page, "Remove")
    tap(page, *truth.pens[0].polygon[:: len(truth.pens[0].polygon) // 4])
    page.get_by_label("Name of the new pen").fill("Dry cows")
    press(page, "Add pen")
    expect(page.get_by_label("Name of pen 1")).to_have_value("Dry cows")
    press(page, "Masks")
    tap(page, (0.05, 0.05), (0.3, 0.05), (0.05, 0.3))
    press(page, "Add mask")
    shows(page, "Mask 1")
    page.locator(".masks .handle").first.drag_to(page.get_by_label("Drawing area"))
    look(page, "masks")

    press(page, "Lens")
    tap(page, *truth.floor.corners)
    for label, metres in zip(("Length, m", "Width, m"), truth.floor.size_m, strict=True):
        page.get_by_label(label).fill(f"{metres:.1f}".replace(".", ","))
    press(page, "Measure")
    with page.expect_response(lambda answer: answer.url.split("?")[0].endswith("/preview")):
        press(page, "More bend")
    expect(page.get_by_text("Outlines should lie on the fences")).to_be_visible()
    look(page, "lens")
    press(page, "Save set-up")
    expect(page.get_by_text("Saved.")).to_be_visible()
    scene = farm.site.config.barns[0].cameras[0].scene
    assert [(pen.id, pen.name) for pen in scene.pens] == [("dry-cows", "Dry cows")]
    assert scene.masks[0][0] == pytest.approx((0.5, 0.5), abs=0.01)
    assert scene.lens.fx == pytest.approx(truth.lens.fx, rel=0.15)

    press(page, "Cows")
    for number in range(1, 4):
        tap(page, (0.25, 0.5), (0.75, 0.5))
        press(page, "Keep 2 cows")
        expect(page.get_by_text(f"{number} snapshot")).to_be_visible()
        farm.site.store.put(still_key("home", "north"), picture + bytes(number))
        press(page, "New snapshot")
        expect(page.get_by_role("button", name="Keep 0 cows")).to_be_visible()
    with zipfile.ZipFile(
        io.BytesIO(farm.api.get("/cameras/home/north/marks.zip").content)
    ) as archive:
        _, first, *others = archive.read("points.csv").decode().split()
        name, x, _, posture = first.split(",")
        assert (len(others), posture, archive.read(name)) == (5, "standing", picture)
        assert float(x) == pytest.approx(barn.size[0] / 4, abs=5)
    look(page, "cows")
    press(page, "Back one model")
    expect(page.get_by_text("It uses the model that came with Byre")).to_be_visible()

"""Reviewing a backlog of 300 mounts."""

import re

import pytest
from playwright.sync_api import expect

from tests.notify.sample_site import HOUR, mount
from tests.notify.web.browser import go, look, open_page, press, settle, shows, wait_for_video
from tests.notify.web.served import filmed

#: Only the mounts at these places in the list get a clip, to save time.
FILMED = range(40, 44)


def backlog(farm, size, with_clips=()):
    """Newest first, as they are listed. Each pen has a heat of its own."""
    times = [farm.now_s - HOUR - 120 * place for place in range(size)]
    made = [mount(start_s, pen=f"pen-{place % 30}") for place, start_s in enumerate(times)]
    for place in with_clips:
        made[place] = filmed(farm, times[place], pen=made[place].pen)
    farm.take(*reversed(made))
    return made


def is_on(page, event):
    expect(page).to_have_url(re.compile(rf"#/review/{event.id}\b"))


def stored(farm, event):
    found = farm.get(f"/events/{event.id}")
    return found["verdict"], found["cow"]


@pytest.mark.accuracy
def test_a_backlog_flows_and_keeps_its_place(page, farm):
    mounts = backlog(farm, 300, FILMED)
    page.set_viewport_size({"width": 320, "height": 568})
    page.reload()
    shows(page, "300 mounts to review")
    expect(page.get_by_role("button", name="Sign out")).to_be_in_viewport(ratio=1)
    look(page, "small-today")
    go(page, "Review")
    shows(page, "300 clips")
    press(page, "Show more")
    first, second, third, fourth = (mounts[place] for place in FILMED)

    with page.expect_request(f"**/events/{second.id}/clip*"):  # before any tap
        page.locator(f"a[href*='/{first.id}?']").click()
    wait_for_video(page)
    assert page.locator("video").evaluate("v => v.played.start(0)") == pytest.approx(4, abs=0.5)
    shows(page, "300 left")
    for name in ("Right", "Wrong", "Skip", "Undo", "Back"):
        expect(page.get_by_role("button", name=name, exact=True)).to_be_in_viewport(ratio=1)
    look(page, "small-review")

    page.get_by_label("Cow underneath").fill("412")
    page.get_by_role("button", name="Right").dblclick(delay=100)
    is_on(page, second)
    shows(page, "299 left", "Last answer: Right, cow 412")
    settle(page)
    assert [stored(farm, first), stored(farm, second)] == [("right", "412"), ("unreviewed", None)]

    page.get_by_label("Cow underneath").fill("77")
    press(page, "Skip")
    is_on(page, third)
    press(page, "Wrong")
    is_on(page, fourth)
    page.reload()
    press(page, "Undo")
    is_on(page, third)
    assert stored(farm, third) == ("unreviewed", None)
    press(page, "Back")
    is_on(page, second)
    expect(page.get_by_label("Cow underneath")).to_have_value("77")

    in_the_list = page.locator(f"a[href*='/{second.id}?']")
    page.go_back()
    expect(in_the_list).to_be_in_viewport()
    in_the_list.click()
    page.get_by_role("link", name="To the list").click()
    expect(in_the_list).to_be_in_viewport()


@pytest.mark.parametrize("page", ["desktop"], indirect=True)
def test_keys_answer_and_the_oldest_clip_leads_round_to_the_newest(page, farm):
    mounts = backlog(farm, 5)
    open_page(page, f"review/{mounts[-2].id}")
    page.keyboard.type("0500\n")
    is_on(page, mounts[-1])
    for key, shown in [("w", mounts[0]), ("r", mounts[1]), ("u", mounts[0])]:
        settle(page)
        page.keyboard.press(key)
        is_on(page, shown)
    verdicts = [stored(farm, event)[0] for event in (mounts[-2], mounts[-1], mounts[0])]
    assert verdicts == ["right", "wrong", "unreviewed"]
    assert farm.heats(cow="500")[0]["pen"] == mounts[-2].pen
    assert farm.get("/events/count", waiting=True) == {"count": 3}


def test_an_answer_overwrites_no_number_from_another_phone_and_warns_of_a_hold(page, farm):
    newer, older = backlog(farm, 2)
    cow = farm.api.post("/cows", json={"barn": "home", "number": "77"}).json()
    farm.api.patch(f"/cows/{cow['id']}", json={"do_not_breed": True})
    open_page(page, f"review/{newer.id}")
    farm.api.patch(f"/events/{newer.id}", json={"cow": "412"})
    press(page, "Wrong")
    shows(page, "Somebody has given this mount to cow 412")
    expect(page.get_by_label("Cow underneath")).to_have_value("412")
    assert stored(farm, newer) == ("right", "412")

    page.get_by_label("Cow underneath").fill("77")
    press(page, "Save")
    is_on(page, older)
    expect(page.get_by_role("alert")).to_have_text("Cow 77 is not to be bred.")
    look(page, "review-hold")


def test_an_answer_that_cannot_be_sent_keeps_the_clip_and_the_number(page, farm):
    event = filmed(farm, farm.now_s - HOUR)
    open_page(page, f"review/{event.id}")
    page.get_by_label("Cow underneath").fill("412")
    page.context.set_offline(True)
    press(page, "Right")
    shows(page, "Byre cannot be reached")
    look(page, "offline")
    page.context.set_offline(False)
    press(page, "Right")
    shows(page, "That was the last clip")
    assert stored(farm, event) == ("right", "412")

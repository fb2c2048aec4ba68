"""The pages of cameras and pens stay true while they are open, and can be read on a phone."""

import math

from playwright.sync_api import expect

from byre_shared.messages import TimeBudget
from byre_shared.storage.store import still_key
from tests.notify.sample_site import DAY, HOUR, NOON, TOKEN
from tests.notify.web.browser import come_back, go, keep_time, look, press, shows, shows_page
from tests.notify.web.stills import still


def test_an_open_list_follows_a_camera_and_gives_its_outages_in_words(page, farm):
    farm.site.store.put(still_key("home", "north"), still(320))
    farm.take(
        farm.status("watching", NOON - 2 * DAY, t_s=NOON - 9 * HOUR),
        farm.status("watching", NOON - 8.5 * HOUR),
    )
    go(page, "Cameras")
    card = page.locator(".camera", has_text="home · north")
    card.scroll_into_view_if_needed()
    for words in ("Watching", "Today 03:00 to 03:30", "Offline, 30 min"):
        expect(card).to_contain_text(words)
    expect(card.locator("img")).to_have_js_property("naturalWidth", 320)

    farm.now_s += 600
    keep_time(page, farm)
    farm.site.store.put(still_key("home", "north"), still(480))
    farm.take(farm.status("blind", NOON, detail="the picture is black"))
    come_back(page)
    expect(card).to_contain_text("the picture is black")
    card.scroll_into_view_if_needed()
    expect(card).to_contain_text("Today 12:00 to nowBlind, 10 min")
    expect(card.locator("img")).to_have_js_property("naturalWidth", 480)
    look(page, "outages")

    page.context.set_offline(True)
    come_back(page)
    shows(page, "Not updated since today 12:10")


def test_a_week_has_a_bar_and_a_figure_for_each_day(page, farm):
    def budget(hours):
        lying = 0.25 if hours <= 12 else 0.5 + 0.3 * math.sin(hours * math.pi / 12)
        cow_s = [12 * HOUR * share for share in (lying, 1 - lying, 0, 0)]
        return TimeBudget("home", "north", "heifers", NOON - hours * HOUR, HOUR, *cow_s, 900, 4)

    farm.take(*(budget(hours) for hours in range(1, 169) if not 36 < hours <= 60))
    page.goto("/#/pens/home/heifers")
    press(page, "3 days")
    lying = page.get_by_label("Time spent lying")
    expect(lying).to_contain_text("Each bar is three hours")
    look(page, "three-days")
    press(page, "Week")
    expect(lying.locator(".hour")).to_have_text(["50%"] * 4 + ["", "50%", "25%"])
    lying.locator(".hour").nth(4).tap()
    expect(lying).to_contain_text("Mon 8 Jun 2026: not watched")
    look(page, "week")
    farm.take(TimeBudget("home", "south", "calves", NOON - HOUR, HOUR, 0, 0, 0, 9 * HOUR, 450, 0))
    page.goto("/#/pens/home/calves")
    expect(lying).to_contain_text("needs a camera that looks straight down")
    expect(page.get_by_label("Walked per cow")).to_contain_text("50 m on average")
    look(page, "no-lying-figure")


def test_a_token_that_was_copied_badly_is_refused_and_forgotten(page):
    page.once("dialog", lambda question: question.accept())
    press(page, "Sign out")
    for token in (f"{TOKEN}…", f"\u200b{TOKEN}"):
        page.get_by_label("Token").fill(token)
        press(page, "Sign in")
        expect(page.get_by_label("Token")).to_be_empty()
        shows(page, "That token is not valid")
    page.goto("about:blank")
    page.goto(f"/#token={TOKEN}%E2%80")
    shows(page, "That token is not valid")
    page.get_by_label("Token").fill(f" {TOKEN} ")
    press(page, "Sign in")
    shows_page(page, "Today")

"""Two cows in heat in one pen, from the first alert to their pregnancy checks, on a phone."""

import re

import pytest
from playwright.sync_api import expect

from tests.coats import made_up_coat
from tests.notify.sample_site import at
from tests.notify.web.browser import go, keep_time, look, open_page, press, shows, shows_page
from tests.notify.web.served import filmed

COATS = {"412": 1, "77": 2}


@pytest.mark.accuracy
def test_two_cows_from_first_alert_to_pregnancy_check(page, farm, address, receiver):
    farm.configure(receiver.person(), public_url=address)

    def come_to(time):
        farm.watch(at(f"2026-{time}+01:00") - farm.now_s)
        keep_time(page, farm)

    def follow_the_alert_of(cow, view):
        told = len(receiver.got("/person"))
        event = filmed(farm, farm.now_s - 10, coat=made_up_coat(COATS[cow], view), stood=True)
        farm.send()
        (alert,) = receiver.got("/person")[told:]
        link = re.search(r"Review: \S+#/(\S+)", alert["message"])[1]
        assert event.id in link
        open_page(page, link)

    def listed(title, *cows):
        open_page(page, "")
        found = page.get_by_role("region", name=title)
        expect(found.get_by_role("heading", level=3)).to_have_text([f"Cow {cow}" for cow in cows])
        return [found.locator(".card", has_text=f"Cow {cow}") for cow in cows]

    def last_message():
        return receiver.got("/person")[-1]["message"]

    for time, cow in [("06-10T12:10", "412"), ("06-10T12:50", "77")]:
        come_to(time)
        follow_the_alert_of(cow, view=0)
        page.get_by_label("Cow underneath").fill(cow)
        press(page, "Right")
        shows(page, f"Last answer: Right, cow {cow}", "Inseminate in 4 h")

    come_to("06-10T18:10")
    first, second = listed("To inseminate", "412", "77")
    expect(first).to_contain_text("Inseminate now: 6 h left")
    expect(second).to_contain_text("Inseminate now: 6 h 40 min left")
    look(page, "two-cows-1-today")
    for card in (first, second):
        press(page, "Inseminated just now", card)
    shows(page, "No heats now.")

    come_to("06-29T07:05")
    assert "412" in last_message()
    assert "77" in last_message()
    listed("Due back in heat", "412", "77")
    look(page, "two-cows-2-due-back")

    come_to("07-01T09:00")
    follow_the_alert_of("77", view=1)
    likeliest = page.get_by_role("button", name="It is cow").first
    expect(likeliest).to_have_text(re.compile("^77due back"))
    expect(likeliest.locator("img")).not_to_have_js_property("naturalWidth", 0)
    look(page, "two-cows-3-suggested")
    assert farm.heats()[-1]["cow"] is None  # only the farmer names a cow
    likeliest.click()
    shows(page, "Last answer: Right, cow 77")
    come_to("07-01T16:00")
    press(page, "Inseminated just now", *listed("To inseminate", "77"))
    shows(page, "No heats now.")
    listed("Due back in heat", "412")

    for time, cow in [("07-13T07:05", "412"), ("08-03T07:05", "77")]:
        come_to(time)
        assert cow in last_message()
        (card,) = listed("Due a pregnancy check", cow)
        look(page, "two-cows-4-check")
        press(page, "Pregnant", card)
        shows(page, f"Cow {cow}: recorded as pregnant.")

    served = ["Inseminated", "Heat"]
    for cow, entries in [("412", served), ("77", served * 2)]:
        go(page, "Cows")
        page.get_by_role("link", name=f"Cow {cow}").click()
        shows_page(page, f"Cow {cow}")
        expect(page.locator(".card.entry h3")).to_have_text(["Pregnancy check: pregnant", *entries])
    look(page, "two-cows-5-record")

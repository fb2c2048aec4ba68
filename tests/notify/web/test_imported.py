"""Recordings from a camera that is not in the config, in the app."""

from byre_notify.herd import footage
from byre_shared.messages import TimeBudget
from tests.notify.sample_site import DAY, HOUR, NOON, mount
from tests.notify.web.browser import go, look, press, shows, shows_page


def test_imported_heats_and_budgets_are_found_from_the_cameras_page(farm, page):
    from_s = NOON - 40 * DAY
    minutes = [
        TimeBudget("home", "ch03", "ch03", from_s + 60 * n, 60.0, 420, 180, 0, 0, 5, 0)
        for n in range(120)
    ]
    watched = footage.Watched("home", "ch03", ["ch03"], [(from_s, from_s + 2 * HOUR)])
    with farm.site.write() as context:
        footage.add_time(context, watched, minutes=minutes)
        footage.add_mount(context, mount(from_s + 99, camera="ch03", pen="ch03"), None)

    go(page, "Cameras")
    imported = page.get_by_role("region", name="Imported recordings")
    imported.scroll_into_view_if_needed()
    shows(imported, "ch03", "2 h of video, from Fri")
    look(page, "imported")
    imported.get_by_role("link", name="Heats").click()
    shows(page, "12:01 · imported")
    page.go_back()
    imported.get_by_role("link", name="Time budgets").click()
    shows_page(page, "Pens")
    shows(page, "70% on average")
    look(page, "imported-budgets")
    press(page, "Earlier")
    shows(page, "No cows were followed in this time.")

"""A phone is let in by a QR code, and the API's reference works with no internet."""

import cv2
import numpy as np
from playwright.sync_api import expect

from byre_notify.storage import network
from tests.notify.sample_site import TOKEN
from tests.notify.web.browser import look, open_page, press, shows, shows_page, visit


def scan(page):
    picture = np.frombuffer(page.get_by_alt_text("QR code").screenshot(), np.uint8)
    return cv2.QRCodeDetectorAruco().detectAndDecode(cv2.imdecode(picture, cv2.IMREAD_GRAYSCALE))[0]


def test_a_phone_scans_its_code_and_is_renamed_and_revoked(
    page, browser, farm, address, monkeypatch
):
    monkeypatch.setattr(network, "outside_urls", lambda host, _: [address] * (host == "0.0.0.0"))
    open_page(page, "settings")
    press(page, "Open to the farm's network")
    press(page, "Add a phone")
    page.emulate_media(color_scheme="dark")
    link = scan(page)
    look(page, "qr-code")
    with visit(browser, "phone", address) as phone:
        phone.goto(link)
        phone.get_by_label("Whose phone is this?").fill("Seán's <b>phone")
        look(phone, "pairing")
        press(phone, "Sign in")
        shows_page(phone, "Today")
        assert "pair" not in phone.url

        shows(page, "Seán's <b>phone is signed in.")
        press(page, "Rename Seán's <b>phone")
        page.get_by_label("New name").fill("Хлев 2")
        page.keyboard.press("Enter")
        shows(page, "Хлев 2")
        look(page, "phones")
        page.on("dialog", lambda dialog: dialog.accept())
        press(page, "Revoke Хлев 2")
        expect(page.get_by_text("Хлев 2")).to_be_hidden()
        phone.reload()
        shows_page(phone, "Sign in")


def test_the_reference_makes_a_request_within_the_security_policy(browser, farm, address):
    with visit(browser, "phone", address) as page:
        page.goto("/docs")
        # By class, since a search by role takes seconds on so long a page.
        page.locator(".auth-wrapper .authorize").click()
        page.locator("#auth-bearer-value").fill(TOKEN)
        page.locator(".auth-btn-wrapper .authorize").click()
        page.locator(".btn-done").click()
        page.locator("#operations-tag-Barns").click()
        page.locator("[id$='-list_cameras'] .opblock-summary-control").click()
        page.locator(".try-out__btn").click()
        page.locator(".execute").click()
        expect(page.locator(".live-responses-table")).to_contain_text("away-pen")
        page.locator(".curl-command").scroll_into_view_if_needed()
        look(page, "reference")

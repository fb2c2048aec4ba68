"""An administrator manages barns, cameras and recipients in the browser."""

import pytest
from playwright.sync_api import expect

from byre_lab.drills.fleet import free_port
from tests.ingest.test_source import self_signed, serving
from tests.ingest.videos import write_video
from tests.notify.chat.bot_api import TOKEN as BOT_TOKEN
from tests.notify.chat.conftest import bot_api  # noqa: F401
from tests.notify.web.browser import look, open_page, press, shows, shows_page
from tests.onvif import USER, OnvifCamera, Profile
from tests.rtsp import PASSWORD


@pytest.fixture(autouse=True)
def motion_only(monkeypatch):
    monkeypatch.setenv("BYRE_MOTION_ONLY", "1")


def fill(page, **texts):
    for label, text in texts.items():
        page.get_by_label(label.replace("_", " "), exact=True).fill(text)


def follow(page, name):
    page.get_by_role("link", name=name).first.click()


def cameras(farm):
    return {camera.label: camera for _, camera in farm.site.config.cameras()}


def test_a_recorder_s_channel_is_saved_though_off_and_is_then_moved_turned_and_removed(
    page, farm, tmp_path
):
    off = f"rtsp://127.0.0.1:{free_port()}"
    open_page(page, "settings/camera?barn=home")
    with OnvifCamera([Profile(f"{off}/{n}", source=n) for n in (1, 2, 3)], "digest") as recorder:
        page.get_by_text("Or type its address").click()
        fill(page, Address=recorder.address, User=USER, Password=PASSWORD)
        look(page, "settings-camera-typed")
        press(page, "Continue")
        shows(page, "This recorder has 3 cameras")
        look(page, "settings-camera-channels")
    press(page, "Channel 2")
    shows(page, "Connection refused")
    look(page, "settings-camera-failed")
    press(page, "Save camera anyway")
    shows(page, "Channel 2 is added")
    assert cameras(farm)["Channel 2"].url.get_secret_value() == f"{off}/2"
    assert cameras(farm)["Channel 2"].password.get_secret_value() == PASSWORD

    follow(page, "Settings")
    follow(page, "Channel 2")
    video = write_video(tmp_path / "a.mp4", 5).read_bytes()
    with serving(video, "video/mp4", self_signed(tmp_path)) as port:
        page.get_by_text("Address and login").click()
        fill(page, Name_of_the_camera="Хлев ${2}", Stream=f"https://127.0.0.1:{port}/video")
        press(page, "Test the camera")
        shows(page, "Password: type it again")
        fill(page, Password="another")
        press(page, "Try again")
        shows(page, "is not trusted yet")
        look(page, "settings-camera-certificate")
        press(page, "Trust this certificate")
        press(page, "Turn the picture")
        expect(page.get_by_alt_text("What the camera")).to_have_js_property("naturalWidth", 176)
        look(page, "settings-camera-turned")
    press(page, "Save")
    shows(page, "Хлев ${2} is saved")
    saved = cameras(farm)["Хлев ${2}"]
    assert (saved.id, saved.rotate, len(saved.certificate)) == ("channel-2", 90, 64)
    assert saved.password.get_secret_value() == "another"

    follow(page, "Хлев ${2}")
    page.once("dialog", lambda question: question.accept())
    press(page, "Remove Хлев ${2}")
    shows(page, "is removed")
    assert "Хлев ${2}" not in cameras(farm)


def test_a_remote_barn_s_camera_is_added_by_its_brand_and_never_tried(page, farm):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    follow(page, "Settings")
    follow(page, "Add a barn")
    fill(page, Name_of_the_barn="The hill")
    page.get_by_label("a box of its own").check()
    look(page, "settings-barn")
    press(page, "Save")
    page.get_by_role("region", name="The hill").get_by_role("link", name="Add a camera").click()
    shows(page, "cannot search for its cameras")
    page.get_by_label("Brand").select_option(label="Hikvision, HiLook or Annke")
    fill(page, Address="http://127.0.0.1:8080/doc/login.asp", Password="x")
    page.get_by_label("Channel").fill("12")
    look(page, "settings-camera-remote")
    press(page, "Continue")
    fill(page, Name_of_the_camera="Gable")
    press(page, "Save camera")
    shows(page, "Gable is added")
    camera = cameras(farm)["Gable"]
    streams = [url.get_secret_value() for url in (camera.url, camera.analysis_url)]
    assert streams == [f"rtsp://127.0.0.1:554/Streaming/Channels/120{n}" for n in (1, 2)]
    assert not [url for url in asked if "camera-search" in url]


def test_a_person_is_connected_on_telegram_and_changed(page, farm, bot_api, receiver):  # noqa: F811
    open_page(page, "settings/recipient")
    fill(page, Name_of_the_person="Mary", Bot_token="1:wrong")
    press(page, "Send a test and save")
    shows(page, "token is wrong")
    assert farm.get("/config")["recipients"] == []
    press(page, "Email")
    fill(page, Send_alerts_to="vet@farm.test", Send_them_from="mary@farm.test")
    page.get_by_label("account's password").fill("x")
    page.get_by_label("outgoing server").fill("127.0.0.1")
    fill(page, Port=str(free_port()))
    press(page, "Send a test and save")
    shows(page, "could not be reached")
    look(page, "settings-email")
    press(page, "Telegram")
    fill(page, Bot_token=f"Use this token to access the HTTP API: {BOT_TOKEN} Keep it secure")
    press(page, "Send a test and save")
    start = page.locator("pre", has_text="/start").inner_text()
    look(page, "settings-telegram-code")
    bot_api.write(50, start)
    press(page, "I have done that")
    shows(page, "The test message was sent")
    assert bot_api.messages[-1].chat == 50

    follow(page, "Done")
    shows_page(page, "Settings")
    look(page, "settings")
    follow(page, "Mary")
    fill(page, Name_of_the_person="Máire", Quiet_from="22:00", Quiet_until="06:00")
    look(page, "settings-person")
    press(page, "Save")
    follow(page, "Máire")
    page.get_by_text("Send the alerts somewhere else").click()
    press(page, "Other")
    fill(page, Apprise_URL=receiver.person()["notify"])
    press(page, "Send a test and save")
    shows_page(page, "Settings")
    (person,) = farm.get("/config")["recipients"]
    assert (person["id"], person["name"], person["channel"]) == ("mary", "Máire", "other")
    assert person["quiet_hours"] == {"start": "22:00", "end": "06:00"}
    assert len(receiver.got("/person")) == 1


def test_a_read_only_config_is_explained_and_a_farmer_has_no_settings(page, farm):
    farm.settings.config_path.chmod(0o444)
    follow(page, "Settings")
    shows(page, "is read-only here")
    expect(page.get_by_role("link", name="Add a")).to_have_count(0)
    look(page, "settings-read-only")
    page.goto(f"/#token={farm.token('farmer')}")
    shows_page(page, "Today")
    expect(page.get_by_role("link", name="Settings")).to_have_count(0)


def test_a_save_keeps_another_device_s_changes_and_a_removed_barn_s_person_gets_another(
    page, farm, receiver
):
    open_page(page, "settings/camera/home/north")
    farm.does("PATCH", "/config/barns/home/cameras/north", rotate=90)
    fill(page, Name_of_the_camera="Gable")
    farm.does("POST", "/config/recipients", name="Mary", **receiver.person(barns=["away"]))
    farm.does("DELETE", "/config/barns/away")
    press(page, "Save")
    shows(page, "Gable is saved", "its barns have been removed")
    assert cameras(farm)["Gable"].rotate == 90

    follow(page, "Mary")
    page.get_by_text("Barns", exact=True).click()
    page.get_by_role("checkbox", name="home").check()
    farm.does("PATCH", "/config/recipients/mary", name="Máire")
    press(page, "Save")
    shows(page, "Máire is saved")
    assert farm.get("/summary")["nobody_told"] == []

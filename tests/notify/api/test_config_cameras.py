"""Managing barns and cameras through the API."""

import io
from contextlib import closing

import pytest

from byre_notify.relay import known_settings
from byre_notify.relay.hub.barn_config import barn_config_for
from byre_notify.storage import backup
from byre_shared.settings import Settings
from tests.notify.sample_site import HOUR, NOON, SampleSite

CAMERAS = "/config/barns/home/cameras"
URL = "rtsp://127.0.0.1:9/main"


def add(farm, name="Gable", url=URL, **fields):
    answer = farm.api.post(CAMERAS, json={"name": name, "url": url, **fields})
    assert answer.status_code == 201, answer.text
    return answer.json()


def saved(farm, camera_id="gable"):
    """Its address and its password."""
    (camera,) = (each for each in farm.site.config.barns[0].cameras if each.id == camera_id)
    return camera.url.get_secret_value(), camera.password and camera.password.get_secret_value()


def test_a_barn_is_added_renamed_and_removed(farm):
    made = farm.api.post("/config/barns", json={"name": "Хлев 2", "remote": True}).json()
    assert (made["id"], made["remote"]) == ("khlev-2", True)
    farm.token("viewer", "khlev-2")
    farm.does("PATCH", "/config/barns/khlev-2", name="Mary's ${HOME}", timezone="Asia/Omsk")
    barn = farm.get("/config")["barns"][2]
    assert (barn["id"], barn["name"], barn["timezone"]) == (
        "khlev-2",
        "Mary's ${HOME}",
        "Asia/Omsk",
    )
    assert farm.api.post("/config/barns", json={"name": "x", "id": "HOME"}).status_code == 409
    assert farm.api.patch("/config/barns/home", json={"remote": True}).status_code == 409
    farm.does("DELETE", "/config/barns/khlev-2")
    # The old barn's token must not see the new one.
    assert farm.api.post("/config/barns", json={"name": "Хлев 2"}).json()["id"] == "khlev-2-2"


def test_a_removed_camera_keeps_its_history_to_itself_and_raises_no_outage(farm, receiver):
    farm.configure(receiver.webhook(kinds=["camera"]), barns=[{"id": "home"}])
    add(farm)
    event = farm.sees(NOON, camera="gable", pen="gable")
    farm.take(farm.status("watching", NOON, "gable"))
    farm.does("PATCH", f"{CAMERAS}/gable", name="Seán's gable")
    assert farm.get(f"/events/{event.id}")["camera_name"] == "Seán's gable"
    farm.does("DELETE", f"{CAMERAS}/gable")
    farm.watch(HOUR, listening_since_s=NOON)
    assert (receiver.types(), farm.get("/cameras")["items"]) == ([], [])
    assert [each["id"] for each in farm.get("/events", camera="gable")["items"]] == [event.id]
    assert add(farm)["id"] == "gable-2"
    assert add(farm, id="gable")["id"] == "gable"
    farm.watch(5, listening_since_s=NOON)
    assert receiver.types() == []


def test_only_a_cameras_address_is_taken(farm):
    before = farm.settings.config_path.read_text()
    for url in [
        *("/etc/hostname", "night.mp4", "file:///etc/hostname", "concat:a|b", "", "rtsp://"),
        *("subfile://x/y", "${file:/etc/hostname}", "rtsp://admin:hunter2/main", "rtsp://a/b\nc"),
    ]:
        for fields in ({"url": url}, {"url": URL, "analysis_url": url or "x"}):
            answer = farm.api.post(CAMERAS, json={"name": "x", **fields})
            assert (answer.status_code, "url: " in answer.text) == (422, True), url
            assert "hunter2" not in answer.text
    assert farm.settings.config_path.read_text() == before


#: An address and a password as they are typed, and the address as it is shown.
SECRETS = [
    (URL, "hunter2 ${HOME}#", URL),
    ("rtsp://admin:hunter2@#%40/@127.0.0.1:9/main", None, URL),
    ("rtsp://127.0.0.1:9/user=a&password=hunter2&channel=1", None, "rtsp://127.0.0.1:9/…"),
    ("http://127.0.0.1:9/video?p=hunter2", None, "http://127.0.0.1:9/…"),
    ("rtsps://127.0.0.1:9/hunter2hunter2hunter2", None, "rtsps://127.0.0.1:9/…"),
    (f"{URL}?channel=1&subtype=0", "hunter2", f"{URL}?channel=1&subtype=0"),
]


def test_a_password_is_never_shown_and_reaches_a_barn_and_a_restored_site(farm, tmp_path):
    farm.configure(barns=[{"id": "home"}])
    typed = {}
    for url, password, shown in SECRETS:
        made = add(farm, url=url, password=password)
        assert made["url"] == shown
        # The form sends back what it was shown.
        farm.does(
            "PATCH", f"{CAMERAS}/{made['id']}", name="x", url=shown, username=made["username"]
        )
        typed[made["id"]] = url, password
    assert "hunter2" not in farm.api.get("/config").text + farm.settings.config_path.read_text()
    config = farm.site.config
    sent = barn_config_for(config, config.barns[0], known_settings.read_by(""))[0].config
    assert {c["id"]: (c["url"], c.get("password")) for c in sent["barns"][0]["cameras"]} == typed

    backup.back_up(farm.site, file := io.BytesIO())
    (folder := tmp_path / "new").mkdir()
    with closing(SampleSite(Settings(data_dir=folder))) as new:
        new.settings.config_path.unlink()
        assert backup.restore(new.site, file).notes == []
        assert {camera_id: saved(new, camera_id) for camera_id in typed} == typed
    assert {kept.stat().st_mode & 0o777 for kept in folder.glob("byre-secrets/*")} == {0o600}


@pytest.mark.parametrize(
    "first", [{"username": "admin", "password": "hunter2"}, {"url": "rtsps://admin:hunter2@cam/a"}]
)
def test_a_password_goes_to_no_other_host(farm, first):
    add(farm, **{"url": "rtsps://cam/a"} | first)
    for elsewhere in ("rtsps://other/a", "rtsps://cam:9/a", "rtsp://cam/a", "rtsps://cam@other/a"):
        for key in ("url", "analysis_url"):
            answer = farm.api.patch(f"{CAMERAS}/gable", json={key: elsewhere})
            assert (answer.status_code, "type it again" in answer.text) == (422, True)
    farm.does("PATCH", f"{CAMERAS}/gable", url="rtsps://CAM:322/b")
    assert "hunter2" in str(saved(farm))
    farm.does("PATCH", f"{CAMERAS}/gable", url="rtsp://me:typed@other/a")
    assert saved(farm) == ("rtsp://me:typed@other/a", None)
    shown = farm.api.patch(f"{CAMERAS}/gable", json={"url": URL, "password": "new"}).json()
    assert (saved(farm), shown["username"]) == ((URL, "new"), "me")
    assert not farm.api.patch(f"{CAMERAS}/gable", json={"password": ""}).json()["has_password"]
    assert not list(farm.settings.data_dir.glob("byre-secrets/[!.]*"))


def test_a_secret_given_by_reference_is_neither_shown_nor_written_out(farm, monkeypatch):
    monkeypatch.setenv("KEY", "hunter2")
    camera = {"id": "gable", "url": "rtsp://admin:old@cam/${KEY}"}
    farm.configure(barns=[{"id": "home", "cameras": [camera]}])
    answer = farm.api.patch(f"{CAMERAS}/gable", json={"password": "new"})
    assert saved(farm) == ("rtsp://cam/hunter2", "new")
    assert "hunter2" not in answer.text + farm.settings.config_path.read_text()


CHANGES = [
    ("POST", "/config/barns", {"name": "x"}),
    ("PATCH", "/config/barns/home", {"name": "x"}),
    ("POST", CAMERAS, {"name": "x", "url": URL}),
    ("PATCH", f"{CAMERAS}/north", {"name": "x"}),
    ("POST", "/config/recipients", {"name": "x", "webhook": "http://a.test", "barns": ["home"]}),
    ("PATCH", "/config/recipients/vet", {"name": "x"}),
    ("DELETE", "/config/recipients/vet", None),
    ("DELETE", f"{CAMERAS}/north", None),
    ("DELETE", "/config/barns/home", None),
]


def test_changes_need_the_barns_administrator_and_a_config_that_can_be_written(farm, receiver):
    farm.configure(receiver.person(name="vet"))
    path = farm.settings.config_path
    before = path.read_text()
    farmer, neighbour = farm.client(farm.token("farmer")), farm.client(farm.token("admin", "away"))
    tests = [("POST", "/config/recipients/vet/test", None)]
    for method, url, body in CHANGES + tests:
        assert farm.client(None).request(method, url, json=body).status_code == 401
        assert farmer.request(method, url, json=body).status_code == 403
        assert neighbour.request(method, url, json=body).status_code in (403, 404)
    assert farmer.get("/config").status_code == 403
    assert farmer.post("/config/recipients/test", json=receiver.person()).status_code == 403
    seen = neighbour.get("/config").json()
    assert ([barn["id"] for barn in seen["barns"]], seen["recipients"]) == (["away"], [])

    path.chmod(0o444)
    why = farm.get("/config")["read_only"]
    for method, url, body in CHANGES:
        answer = farm.api.request(method, url, json=body)
        assert (answer.status_code, answer.json()["detail"]) == (409, why)
    assert path.read_text() == before
    path.chmod(0o644)
    assert farm.get("/config")["read_only"] is None
    for method, url, body in tests + CHANGES:
        assert farm.api.request(method, url, json=body).is_success


def test_a_shared_pen_keeps_a_name_when_its_first_camera_is_removed(farm):
    farm.configure(barns=[{"id": "home"}])
    add(farm, "Old gable")
    add(farm, "New gable")
    farm.does("PUT", "/cameras/home/new-gable/pen", pen="old-gable")
    farm.does("DELETE", f"{CAMERAS}/old-gable")
    assert [(pen["id"], pen["name"]) for pen in farm.get("/pens")["items"]] == [
        ("old-gable", "New gable")
    ]


def test_a_missing_secret_shows_no_made_up_address_and_no_removed_barn(farm):
    barns = [{"id": "home", "cameras": [{"id": "gable", "url": "${BYRE_UNSET}"}]}]
    farm.configure({"id": "a", "notify": "${BYRE_UNSET}", "barns": ["home", "gone"]}, barns=barns)
    assert farm.get("/config")["barns"][0]["cameras"][0]["url"] is None
    assert {each["barn"] for each in farm.get("/problems")["items"]} == {"home"}

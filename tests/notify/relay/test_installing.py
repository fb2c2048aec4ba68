"""A barn from its entry in the config to its first call, and the release that it runs."""

from importlib.metadata import version

import pytest

from tests.notify.sample_site import BARNS, HOUR, NOON


@pytest.fixture
def farm(farm, receiver):
    farm.configure(receiver.person(), barns=[BARNS[0] | {"remote": True}])
    return farm


def call(farm, **headers):
    box = farm.client(farm.token("relay", "home"))
    return box.get("http://testserver/relay/v1/config", headers=headers)


def shown(farm):
    (barn,) = farm.get("/versions")["barns"]
    return barn["installed"], barn["version"]


def told_in(farm, receiver, seconds):
    for _ in range(2):
        farm.watch(after_s=seconds / 2, listening_since_s=NOON - HOUR)
    return "".join(each["message"] for each in receiver.got("/person"))


def test_it_is_neither_watched_nor_in_trouble_until_its_box_has_called(farm, receiver):
    assert not told_in(farm, receiver, 48 * HOUR)
    assert {each["state"] for each in farm.get("/cameras")["items"]} == {"not_installed"}
    summary = farm.get("/summary")
    assert [summary[key] for key in ("not_installed", "cameras", "cameras_in_trouble")] == [
        ["home"],
        0,
        [],
    ]
    assert "byre_camera_watching{" not in farm.api.get("http://testserver/metrics").text
    assert shown(farm) == (False, None)

    call(farm)
    assert not told_in(farm, receiver, 60)
    assert "Camera north is offline" in told_in(farm, receiver, 300)


def test_a_barn_that_comes_back_is_said_to_have_seen_nothing_for_so_long(farm, receiver):
    farm.take(farm.status("watching", NOON - HOUR))
    told_in(farm, receiver, 2 * HOUR)
    farm.take(farm.status("watching", farm.now_s))
    assert "It saw nothing for 2 h." in told_in(farm, receiver, 70)


def test_the_release_is_that_of_its_last_call(farm):
    call(farm)
    assert shown(farm) == (True, None)
    call(farm, **{"Byre-Version": "0.2.0rc1"})
    assert shown(farm) == (True, "0.2.0rc1")
    assert farm.client(farm.token("viewer", "away")).get("/versions").json()["barns"] == []


def test_a_relay_names_its_release(hub, barn):
    hub.configure(barns=[BARNS[0] | {"remote": True}])
    barn.mirror.fetch_config()
    assert shown(hub) == (True, version("byre"))


def test_a_relays_token_needs_a_barn_that_exists(farm):
    def asked(barn):
        return farm.api.post("/tokens", json={"name": "box", "role": "relay", "barns": [barn]})

    assert "no barn is called hoem" in asked("hoem").json()["detail"]
    assert asked("home").status_code == 201


def test_nobody_is_asked_to_compare_its_pictures_before_there_are_any(farm):
    cameras = [{"id": name, "url": f"rtsp://127.0.0.1:9/{name}"} for name in "ab"]
    farm.configure(barns=[{"id": "home", "remote": True, "cameras": cameras}])
    assert not farm.get("/pens/questions")["items"]
    call(farm)
    assert farm.get("/pens/questions")["items"]

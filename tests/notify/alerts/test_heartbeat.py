"""The heartbeat is called only while Byre watches."""

import pytest

from byre_notify.alerts import heartbeat
from tests.notify.sample_site import BARNS, NOON

SECRET = "/ping/5f0c9a7d?status=up"


@pytest.fixture
def configure(farm, receiver):
    def with_heartbeat(*recipients, barns=BARNS[:1]):
        farm.configure(*recipients, barns=barns, heartbeat=f"http://{receiver.address}{SECRET}")

    with_heartbeat()
    return with_heartbeat


def calls_in(farm, receiver, seconds, **states):
    before = len(receiver.got(SECRET))
    for _ in range(seconds // 30):
        farm.now_s += 30
        farm.take(*(farm.status(state, NOON, name) for name, state in states.items()))
        heartbeat.beat(farm.site)
    return len(receiver.got(SECRET)) - before


def test_it_is_called_each_minute_while_every_camera_watches(farm, receiver, configure):
    assert calls_in(farm, receiver, 60) == 0
    assert calls_in(farm, receiver, 180, north="watching", south="watching") == 3
    assert calls_in(farm, receiver, 120, north="watching", south="frozen") == 0
    assert calls_in(farm, receiver, 60, north="watching", south="watching") == 1
    calls_in(farm, receiver, 90)
    assert calls_in(farm, receiver, 120) == 0  # the last word was "watching", but it is too old


def test_a_site_with_no_camera_is_not_watching(farm, receiver, configure):
    configure(barns=[])
    assert calls_in(farm, receiver, 60) == 0


def test_a_hub_calls_while_any_barn_is_watched(farm, receiver, configure):
    configure(barns=[barn | {"remote": True} for barn in BARNS])
    assert calls_in(farm, receiver, 60, north="offline") == 0
    assert calls_in(farm, receiver, 60, north="watching") == 1


def test_it_stops_while_alerts_do_not_get_out(farm, receiver, configure):
    configure(receiver.person())
    receiver.answer = lambda request: (500 if request.path == "/person" else 200, {})
    farm.sees(NOON)
    calls_in(farm, receiver, 90)
    assert calls_in(farm, receiver, 120, north="watching", south="watching") == 0


def test_a_lasting_failure_is_shown_without_the_address(farm, receiver, configure, caplog):
    def problems_after(seconds):
        calls_in(farm, receiver, seconds, north="watching", south="watching")
        return [each["text"] for each in farm.get("/problems")["items"]]

    assert problems_after(60) == []
    receiver.answer = lambda request: (404, {})
    assert problems_after(120) == []
    (text,) = problems_after(240)
    assert text.endswith("HTTP 404.")
    assert "5f0c9a7d" not in text + caplog.text
    receiver.answer = lambda request: (200, {})
    assert problems_after(60) == []


def test_it_is_set_in_the_app_and_never_shown_again(farm, receiver):
    farm.settings.config_path.write_text("barns: [{id: home, cameras: [{id: north, url: a.mp4}]}]")
    body = {"url": f"http://{receiver.address}{SECRET}"}
    for token in (farm.token("farmer"), farm.token("admin", "home")):
        assert farm.client(token).put("/upkeep/heartbeat", json=body).status_code == 403
        assert farm.client(token).get("/upkeep").status_code == 403
    assert farm.api.put("/upkeep/heartbeat", json={"url": "file:///a"}).status_code == 422
    farm.does("PUT", "/upkeep/heartbeat", **body)
    assert farm.get("/upkeep")["heartbeat"]["silent_because"] == "camera north is not watching"
    assert calls_in(farm, receiver, 60, north="watching") == 1
    shown = farm.api.get("/upkeep")
    assert shown.json()["heartbeat"]["answered_at"]
    assert "5f0c9a7d" not in shown.text + farm.settings.config_path.read_text()
    farm.does("DELETE", "/upkeep/heartbeat")
    assert calls_in(farm, receiver, 120, north="watching") == 0

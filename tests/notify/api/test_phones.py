"""The network switch, and the codes that sign phones in."""

import socket

import httpx
import pytest

from byre_notify.api.server import WebServer
from byre_shared import problems
from byre_shared.settings import Settings
from tests.servers import running, wait_for

#: On loopback, but reached only by a server that listens beyond 127.0.0.1.
BEYOND = "127.0.0.2"


def answers(host, port):
    try:
        return httpx.get(f"http://{host}:{port}/healthz", trust_env=False).is_success
    except httpx.TransportError:
        return False


def test_the_switch_opens_and_closes_a_running_server_and_is_remembered(farm):
    port = farm.settings.port
    with running(WebServer(farm.app, farm.settings)):
        wait_for(lambda: answers("127.0.0.1", port))
        assert not answers(BEYOND, port)
        assert farm.api.put("/network", json={"open": True}).json()["open"]
        wait_for(lambda: answers(BEYOND, port))
    with running(WebServer(farm.app, farm.settings)), httpx.Client(trust_env=False) as phone:
        assert phone.get(f"http://{BEYOND}:{port}/healthz").is_success
        farm.does("PUT", "/network", open=False)
        wait_for(lambda: not answers(BEYOND, port) and answers("127.0.0.1", port))
        with pytest.raises(httpx.TransportError):  # not even on the connection that it had
            phone.get(f"http://{BEYOND}:{port}/healthz")


def test_a_port_that_is_taken_on_the_network_is_a_problem_and_loopback_goes_on(farm):
    farm.does("PUT", "/network", open=True)
    port = farm.settings.port
    with socket.create_server((BEYOND, port)), running(WebServer(farm.app, farm.settings)):
        assert answers("127.0.0.1", port)
        assert [each.key for each in problems.standing()] == ["network"]


def test_a_host_that_was_given_overrules_the_switch(farm):
    farm.does("PUT", "/network", open=True)
    farm.site.settings = Settings(host="127.0.0.1")
    assert farm.get("/network")["open"] is False
    assert farm.api.put("/network", json={"open": True}).status_code == 422
    on_the_box = farm.api.post("http://127.0.0.1/api/v1/pairings", json={})
    assert "open it to the network" in on_the_box.json()["detail"]


def code(client, **body):
    return client.post("/pairings", json=body).json()["url"].partition("/#pair=")[2]


def redeem(farm, code, name="Seán's phone"):
    return farm.client("stale").post("/pairings/redeem", json={"code": code, "name": name})


def test_a_code_gives_one_phone_a_farmers_token_that_can_be_renamed_and_revoked(farm):
    first, second = code(farm.api), code(farm.api)
    assert farm.client(first).get("/me").status_code == 401
    assert redeem(farm, first, name=" ").status_code == 422
    made = redeem(farm, first).json()
    assert redeem(farm, first).status_code == 410
    phone = farm.client(made["token"])
    assert phone.get("/me").json()["role"] == "farmer"
    assert phone.post("/pairings", json={}).status_code == 403
    stored = b"".join(path.read_bytes() for path in farm.settings.data_dir.glob("byre.db*"))
    assert second.encode() not in stored

    farm.does("PATCH", f"/tokens/{made['id']}", name="Хлев ${HOME} <b>")
    assert [each["name"] for each in farm.get("/tokens")["items"]] == ["Хлев ${HOME} <b>"]
    other = farm.client(redeem(farm, second).json()["token"])
    farm.does("DELETE", f"/tokens/{made['id']}")
    assert (phone.get("/me").status_code, other.get("/me").status_code) == (401, 200)


@pytest.mark.parametrize(("step_s", "status"), [(-5, 201), (599, 201), (601, 410), (-3600, 410)])
def test_a_code_lasts_ten_minutes(farm, step_s, status):
    given = code(farm.api)
    farm.now_s += step_s
    assert redeem(farm, given).status_code == status


def test_a_phone_sees_no_more_than_whoever_let_it_in(farm):
    neighbour = farm.client(farm.token("admin", "away"))
    assert redeem(farm, code(neighbour)).json()["barns"] == ["away"]
    assert neighbour.post("/pairings", json={"barns": ["home"]}).status_code == 403
    assert neighbour.put("/network", json={"open": True}).status_code == 403


def test_a_code_leads_to_the_public_address_and_never_to_one_that_is_not_byres(farm):
    farm.configure(public_url="https://byre.example/farm/")
    url = farm.api.post("/pairings", json={}).json()["url"]
    assert url.startswith("https://byre.example/farm/#pair=")
    assert farm.api.post("/pairings", json={"address": "http://other.example"}).status_code == 422

"""Lists, clips, the live feed, limits, and who may see what."""

import json
import os
import re

import cv2
import numpy as np
import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
)

from byre_notify.api.callers import RateLimit
from byre_notify.cameras.finders import FinderStore
from byre_notify.cameras.marks import MarkStore
from byre_notify.storage import retention
from byre_shared.messages import TimeBudget
from byre_shared.storage.model_store import ModelStore
from byre_shared.storage.store import still_key
from tests.notify.sample_site import CLIP, DAY, HOUR, NOON, TOKEN, mount

#: For each operation.
EXAMPLES = int(os.environ.get("BYRE_FUZZ_EXAMPLES", 12))
#: Operations that need no token, or one for the whole site.
TESTED_APART = {"redeem_pairing", "switch_network", "get_upkeep", "set_heartbeat", "stop_heartbeat"}
#: They would call whatever address is made up for them.
DIAL_OUT = {"test_address", "test_recipient", "find_devices", "find_channels", "try_a_camera"}
SQUARE = [[0.2, 0.4], [0.8, 0.4], [0.9, 0.9], [0.1, 0.9]]


def test_pages_hold_each_event_once_while_more_arrive(farm):
    events = [mount(NOON - 10 * (n // 3), action="walking", pen=f"p{n}") for n in range(11)]
    farm.take(*events)
    seen, query = [], {"limit": 4}
    while True:
        page = farm.get("/events", **query)
        seen += [event["id"] for event in page["items"]]
        if not page["next_cursor"]:
            break
        query["cursor"] = page["next_cursor"]
        farm.take(mount(NOON + len(seen) * 10))
    assert sorted(seen) == sorted(event.id for event in events)


def test_filters(farm):
    a, b = mount(NOON - HOUR), mount(NOON - 60, camera="south", action="walking")
    c, d = mount(NOON, barn="away", pen="away-pen"), mount(NOON - 30, near_miss=True)
    farm.take(a, b, c, d)
    farm.judge(a, "right")
    for query, expected in [
        ({}, [c, b, a]),
        ({"barn": "home"}, [b, a]),
        ({"camera": "north"}, [c, a]),
        ({"pen": "heifers", "action": "walking"}, [b]),
        ({"verdict": "unreviewed"}, [c]),
        ({"near_miss": True}, [d]),
        ({"heat_id": farm.heats()[0]["id"]}, [a]),
        ({"since": "2026-06-10T11:59:00+01:00", "until": "2026-06-10T11:00:00Z"}, [b]),
    ]:
        assert [e["id"] for e in farm.get("/events", **query)["items"]] == [e.id for e in expected]
    assert [heat["barn"] for heat in farm.heats(state="in_heat")] == ["home"]
    assert farm.get("/summary")["to_review"] == 1
    assert 'byre_mounts_24h{barn="home"} 1' in farm.api.get("http://testserver/metrics").text


def test_a_clip_link_needs_no_login_serves_ranges_and_expires(farm):
    farm.take(event := mount(NOON), other := mount(NOON + 60))
    url, phone = farm.get(f"/events/{event.id}")["clip_url"], farm.client(None)
    assert phone.get(url).status_code == 202
    farm.take(farm.clip_for(event), farm.clip_for(other))
    assert (phone.get(url).content, phone.head(url).headers["content-length"]) == (CLIP, "2048")
    for wanted, part, span in [
        ("0-1", CLIP[:2], "0-1"),
        ("2000-", CLIP[2000:], "2000-2047"),
        ("-8", CLIP[-8:], "2040-2047"),
        ("2040-9999", CLIP[2040:], "2040-2047"),
    ]:
        answer = phone.get(url, headers={"Range": f"bytes={wanted}"})
        assert (answer.status_code, answer.content) == (206, part)
        assert answer.headers["content-range"] == f"bytes {span}/2048"
    assert phone.get(url, headers={"Range": "bytes=2048-"}).status_code == 416

    for changed in (
        url[:-1],
        url.replace(event.id, other.id),
        url.replace("expires=1", "expires=2"),
    ):
        assert phone.get(changed).status_code == 401
    farm.now_s += 7 * DAY + HOUR + 1
    assert "expired" in phone.get(url).json()["detail"]


def feed(client, **headers):
    text = client.get("/feed", params={"follow": False}, headers=headers).text
    return re.findall(r"id: (\d+)\s+event: (\S+)", text)


def test_the_feed_resumes_where_it_left_off_and_says_if_it_cannot(farm):
    farm.sees(NOON)
    ((start, kind),) = feed(farm.api)
    assert kind == "feed.ready"
    farm.sees(NOON + 60)
    _, *news = feed(farm.api, **{"Last-Event-ID": start})
    assert [kind for _, kind in news] == ["event.created", "heat.updated", "clip.ready"]
    assert feed(farm.api, **{"Last-Event-ID": news[0][0]})[1:] == news[1:]

    farm.sees(NOON + 20 * DAY)
    retention.trim_rows(farm.site)
    assert [kind for _, kind in feed(farm.api, **{"Last-Event-ID": start})][:2] == [
        "feed.gap",
        "event.created",
    ]


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "words"),
    [
        ("GET", "/events?limit=201", None, 422, "limit: should be less"),
        ("GET", "/events?acton=mounting", None, 422, "acton"),
        ("GET", "/events?since=2026-06-10T00:00:00", None, 422, "since"),
        ("GET", "/events?cursor=1.0~heat_1", None, 422, "cursor"),
        ("GET", "/budgets?barn=home&pen=p&since=2020-01-01T00:00:00Z", None, 422, "62 days"),
        ("GET", "/nothing", None, 404, "Not Found"),
        ("POST", "/tokens", "{", 422, "JSON"),
        ("POST", "/tokens", "[" * 100_000, 400, "parsing"),
        ("POST", "/tokens", " " * 256_001, 413, "256,000 bytes"),
        ("POST", "/subscriptions", '{"url": "file:///tmp/x"}', 422, "starts with http"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_errors_are_problems_that_name_their_cause(farm, method, path, body, status, words):
    answer = farm.api.request(
        method, path, content=body, headers={"content-type": "application/json"}
    )
    assert answer.headers["content-type"] == "application/problem+json"
    assert (answer.status_code, answer.json()["status"]) == (status, status)
    assert words in answer.json()["detail"]


def test_a_caller_over_the_rate_is_refused_and_others_are_not(farm):
    farm.app.state.rate_limit = RateLimit(per_s=0.001, burst=3)
    assert [farm.api.get("/me").status_code for _ in range(4)] == [200, 200, 200, 429]
    assert [farm.client("guess").get("/me").status_code for _ in range(4)] == [401, 401, 401, 429]
    assert farm.client(farm.token("viewer")).get("/me").status_code == 200


def test_tokens_are_stored_hashed_and_can_be_revoked(farm):
    made = farm.api.post("/tokens", json={"name": "vet", "role": "viewer"}).json()
    assert farm.client(made["token"]).get("/me").json()["role"] == "viewer"
    stored = b"".join(path.read_bytes() for path in farm.settings.data_dir.glob("byre.db*"))
    assert made["id"].encode() in stored
    assert made["token"].encode() not in stored
    farm.api.delete(f"/tokens/{made['id']}")
    assert farm.client(made["token"]).get("/me").status_code == 401


@pytest.fixture
def stocked(farm, receiver):
    """Something of every kind in the barn `home`, and the path values that name it."""
    url = f"http://{receiver.address}/hook"
    subscription = farm.api.post("/subscriptions", json={"url": url, "barns": ["home"]}).json()
    events = [farm.sees(NOON + hours * HOUR) for hours in (-460, -459, -10, 0, 0.1)]
    farm.sees(NOON, barn="away", pen="away-pen")
    farm.judge(events[0], "right")
    heats = [farm.change(h, cow=f"c{n}") for n, h in enumerate(farm.heats(barn="home"))]
    farm.change(heats[1], cow=None)
    farm.take(farm.status("frozen", NOON - 600))
    farm.take(TimeBudget("home", "north", "heifers", NOON, 60, 60, 0, 0, 0, 1, 0))
    picture = cv2.imencode(".jpg", np.full((180, 320), 90, np.uint8))[1].tobytes()
    farm.site.store.put(still_key("home", "north"), picture)
    farm.clip_for(events[-1], picture=picture)
    ModelStore(farm.site.store, "home", "north").put(b"model", {})
    FinderStore(farm.site.store, "home", "north").keep(b"finder", [])
    for number in range(3):
        MarkStore(farm.site.store, "home", "north").keep(picture + bytes(number), [])
    token = farm.api.post("/tokens", json={"name": "x", "barns": ["home"]}).json()
    cow_id, calving = heats[0]["cow_id"], {"kind": "calving", "at": "2026-01-01T00:00:00Z"}
    calved = farm.api.post(f"/cows/{cow_id}/records", json=calving).json()
    other = farm.api.post("/cows", json={"barn": "home", "number": "9"})
    return {
        "cow_id": cow_id,
        "record_id": calved["records"][0]["id"],
        "change_id": other.headers["Byre-Change"],
        "barn": "home",
        "camera": "north",
        "event_id": events[-1].id,
        "heat_id": heats[2]["id"],
        "other_heat_id": heats[1]["id"],
        "subscription_id": subscription["id"],
        "delivery_id": farm.get("/deliveries")["items"][-1]["id"],
        "token_id": token["id"],
        "url": url,
        "recipient_id": "vet",
    }


def every_route(farm, named):
    """A request that an administrator may make, for each operation. Deletions come last."""
    bodies = {
        "give_verdict": {"verdict": "right"},
        "add_cow": {"barn": "home", "number": "10"},
        "add_record": {"kind": "heat", "at": "2026-06-01T00:00:00Z"},
        "change_heat": {"note": "x"},
        "split_heat": {"event_ids": [named["event_id"]]},
        "merge_heats": {"heat_id": named["other_heat_id"]},
        "measure_lens": {"corners": SQUARE, "size_m": [8, 6]},
        "add_marks": {"jpeg": "/9j/AA==", "cows": [{"x": 1, "y": 1}]},
        "say_which_pen": {"pen": "heifers"},
        "subscribe": {"url": named["url"], "barns": ["home"]},
        "create_token": {"name": "x", "barns": ["home"]},
        "rename_token": {"name": "y"},
        "create_pairing": {"barns": ["home"]},
    }
    queries = {
        "list_budgets": {"barn": "home", "pen": "heifers"},
        "import_cows": {"barn": "home"},
        "follow_feed": {"after": 0, "follow": False},
    }
    routes = [
        {
            "method": method.upper(),
            "url": "http://testserver" + path.format(**named),
            "params": queries.get(operation["operationId"], {}),
            "json": bodies.get(
                operation["operationId"], {} if "requestBody" in operation else None
            ),
        }
        for path, methods in farm.get("/openapi.json")["paths"].items()
        for method, operation in methods.items()
        if operation["operationId"] not in TESTED_APART and not path.startswith("/api/v1/config")
    ]
    herd_list = next(route for route in routes if route["url"].endswith("/cows/import"))
    herd_list |= {"json": None, "content": "number\n11\n"}
    routes.append({"method": "HEAD", "url": f"/events/{named['event_id']}/clip", "params": {}})
    # A whole picture is given to a pen only once an empty scene has been saved.
    return sorted(routes, key=lambda r: r["method"] == "DELETE" or r["url"].endswith("/pen"))


def everything(farm):
    with farm.site.database.engine.connect() as connection:
        tables = ("events", "heats", "cows", "records", "deliveries", "subscriptions", "tokens")
        rows = [connection.exec_driver_sql(f"SELECT * FROM {name}").all() for name in tables]
    return rows, list(farm.site.store.list("")), farm.settings.config_path.read_text()


def test_no_token_gets_nothing_and_one_barn_nothing_of_another(farm, stocked):
    routes = every_route(farm, stocked)
    assert len(routes) >= 40
    neighbour, viewer = farm.client(farm.token("admin", "away")), farm.client(farm.token("viewer"))
    relay = farm.client(farm.token("relay", "home"))
    farmer, before = farm.client(farm.token("farmer")), everything(farm)
    secrets = ["home", "heifers", "frozen", *(v for k, v in stocked.items() if k.endswith("_id"))]
    for route in routes:
        for token in (None, "wrong"):
            assert farm.client(token).request(**route).status_code == 401, route
        assert relay.request(**route).status_code == 403, route
        names_home = any(word in json.dumps(route) for word in secrets)
        for extra in ({}, {"barn": "home"}, {"heat_id": stocked["heat_id"]}, {"camera": "north"}):
            answer = neighbour.request(**route | {"params": route["params"] | extra})
            if not extra:
                assert answer.status_code in ((403, 404) if names_home else (200,)), route
            assert not [word for word in secrets if word in answer.text], route
        if route["method"] not in ("GET", "HEAD"):
            assert viewer.request(**route).status_code == 403, route
        if re.search("subscriptions|deliveries|tokens|network|pairings", route["url"]):
            assert farmer.request(**route).status_code == 403, route
    assert everything(farm) == before

    for client, sees_home in [(farm.client(None), False), (neighbour, False), (farm.api, True)]:
        assert ('barn="home"' in client.get("http://testserver/metrics").text) == sees_home
    # The refusals above were for want of the right, since the same requests all work with it.
    owner = farm.client(farm.token("admin", "home"))
    for route in routes:
        assert owner.request(**route).is_success, route


def test_an_administrator_of_one_barn_cannot_widen_her_reach(farm, receiver):
    neighbour = farm.client(farm.token("admin", "away"))
    assert neighbour.post("/tokens", json={"name": "x"}).json()["barns"] == ["away"]
    neighbour.post("/subscriptions", json={"url": f"http://{receiver.address}/hook"})
    farm.sees(NOON)
    farm.sees(NOON, barn="away", pen="away-pen")
    assert {body["data"]["barn"] for body in receiver.got("/hook")} == {"away"}


def test_schemathesis_finds_no_server_error(farm, stocked):
    """Nothing drains the outbox here, so no made-up address is ever called."""
    schema = schemathesis.openapi.from_asgi("/openapi.json", farm.app)
    modes = list(schemathesis.GenerationMode)
    checks = [not_a_server_error, content_type_conformance, response_schema_conformance]
    for result in schema.get_all_operations():
        operation = result.ok()
        if operation.definition.raw["operationId"] in DIAL_OUT:
            continue
        cases = st.one_of(operation.as_strategy(generation_mode=mode) for mode in modes)

        @settings(
            max_examples=EXAMPLES, suppress_health_check=list(HealthCheck), phases=[Phase.generate]
        )
        @given(case=cases, made_up=st.sampled_from([False, False, True]))
        def fuzz(case, made_up):
            if not made_up and case.method != "DELETE":  # made-up ids stop at 404
                case.path_parameters = {name: stocked[name] for name in case.path_parameters or ()}
            if case.path.endswith("/feed"):
                case.query = {**(case.query or {}), "follow": "false"}
            case.call_and_validate(headers={"Authorization": f"Bearer {TOKEN}"}, checks=checks)

        fuzz()

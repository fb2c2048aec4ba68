"""Barns, cameras and pens go by their names wherever people read of them."""

import csv
import io

from byre_notify.relay.hub.barn_config import barn_config_for
from byre_notify.relay.known_settings import read_by
from byre_shared import problems
from tests.notify.sample_site import NOON, camera


def named(pen="Mary's pen"):
    north = camera("north") | {"name": "Seán's gable", "pen": "north"}
    north["scene"]["pens"][0]["name"] = pen
    return [{"id": "home", "name": "Хлев 2", "cameras": [north]}, {"id": "away"}]


def test_alerts_and_exports_give_names_and_programs_keep_their_ids(farm, receiver):
    farm.configure(receiver.person(), receiver.webhook(), barns=named("=1+1"))
    farm.sees(NOON)
    farm.take(farm.status("blind", NOON - 600))
    farm.watch()
    heat, trouble = receiver.got("/person")
    assert heat["title"] == "Possible heat in =1+1 (Хлев 2)"
    assert trouble["message"].startswith("Camera Seán's gable ")
    event = receiver.got("/hook")[0]["data"]
    assert (event["pen"], event["pen_name"]) == ("heifers", "=1+1")
    (row,) = csv.DictReader(io.StringIO(farm.api.get("/exports/events.csv").text))
    assert (row["barn"], row["barn_name"], row["pen_name"]) == ("home", "Хлев 2", "'=1+1")


def test_a_name_in_a_title_is_never_read_as_markup(farm, receiver):
    html = {"notify": f"json://{receiver.address}/html?format=html"}
    farm.configure(html, barns=named("<a href=x>A</a>"))
    farm.sees(NOON)
    (message,) = receiver.got("/html")
    assert "<a" not in message["title"] + message["message"]
    assert "&lt;a" in message["message"]


def test_a_cow_stays_in_a_pen_that_is_renamed(farm):
    farm.configure(barns=named())
    farm.does("POST", "/cows", barn="home", number="412", pen="marys pen")
    farm.configure(barns=named("Calves"))
    assert [cow["number"] for cow in farm.get("/cows", pen="heifers")["items"]] == ["412"]


def test_a_barn_of_the_first_release_gets_no_name_and_no_warning(farm):
    farm.configure(barns=named())
    config = farm.site.config
    (sent,) = barn_config_for(config, config.barns[0], read_by(""))[0].config["barns"]
    assert "name" not in repr(sent)
    assert "pen" not in sent["cameras"][0]
    assert not [each for each in problems.standing() if each.key == "old-barn"]

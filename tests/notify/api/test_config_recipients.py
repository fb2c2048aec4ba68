"""Managing recipients through the API."""

import pytest

from byre_notify.alerts.channels import services_of
from byre_notify.alerts.typed_addresses import Email, sending_only
from byre_shared.errors import InputError
from tests.notify.chat.bot_api import TOKEN
from tests.notify.chat.conftest import bot_api  # noqa: F401
from tests.notify.sample_site import HOUR, NOON

RECIPIENTS = "/config/recipients"


def post(farm, path="", **body):
    answer = farm.api.post(RECIPIENTS + path, json=body or None)
    assert answer.is_success, answer.text
    return answer.json()


def test_an_ntfy_topic_is_tested_and_saved_and_gets_the_next_mount(farm, receiver):
    ntfy = {"topic": "hunter2", "server": f"http://{receiver.address}", "token": "tk_hunter2"}
    before = farm.settings.config_path.read_text()
    assert post(farm, "/test", ntfy=ntfy)["ok"]
    assert farm.settings.config_path.read_text() == before
    made = post(farm, name="Seán", ntfy=ntfy, quiet_hours={"start": "22:00", "end": "6:00"})
    assert (made["id"], made["channel"], made["quiet_hours"]["end"]) == ("sean", "ntfy", "06:00")
    assert "hunter2" not in farm.api.get("/config").text + farm.settings.config_path.read_text()
    farm.sees(NOON)
    test, alert, *_ = receiver.requests
    assert (test.json["topic"], alert.path.startswith("/hunter2")) == ("hunter2", True)
    assert alert.headers["Authorization"] == "Bearer tk_hunter2"
    receiver.answer = lambda _: (403, {})
    assert not post(farm, "/sean/test")["ok"]


@pytest.mark.parametrize("written", [{}, {"name": "farmer"}, {"name": "Мария"}])
def test_a_waiting_alert_outlasts_a_new_name_and_address(farm, receiver, written):
    farm.configure(receiver.person(quiet_hours={"start": "11:00", "end": "13:00"}, **written))
    farm.sees(NOON)
    (person,) = farm.get("/config")["recipients"]
    farm.does("PATCH", f"{RECIPIENTS}/{person['id']}", name="Seán", **receiver.person("/new"))
    farm.wait_until(NOON + 2 * HOUR)
    assert [request.path for request in receiver.requests] == ["/new"]
    assert farm.get("/config")["recipients"] == [person | {"name": "Seán"}]


def test_a_telegram_chat_stays_with_its_person_and_with_nobody_else(farm, bot_api):  # noqa: F811
    telegram = {"token": TOKEN}
    assert "401" in post(farm, "/test", telegram={"token": "1:wrong"})["text"]
    assert post(farm, "/test", telegram=telegram)["needs_chat"]
    assert post(farm, name="Mary", telegram=telegram)["needs_chat"]
    asked = post(farm, "/mary/test")
    assert asked["link"] == f"https://t.me/our_farm_bot?start={asked['code']}"
    bot_api.write(50, f"/start {asked['code']}")
    assert post(farm, "/mary/test")["ok"]
    farm.does("PATCH", f"{RECIPIENTS}/mary", name="Máire")
    assert post(farm, "/mary/test")["ok"]
    assert [message.chat for message in bot_api.messages] == [50, 50]
    farm.does("DELETE", f"{RECIPIENTS}/mary")
    another = post(farm, name="Mary", telegram=telegram)
    assert (another["id"], another["needs_chat"]) == ("mary-2", True)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ({"username": "mary@gmail.com"}, ("smtp.gmail.com", 587, "starttls")),
        ({"username": "m+a@farm.test", "server": "mx.test", "port": 465}, ("mx.test", 465, "ssl")),
        ({"username": "mary", "server": "mx.test"}, ("mx.test", 587, "starttls")),
    ],
)
def test_an_email_account_reaches_apprise_as_typed(typed, expected):
    password = "a b+c&pgp=yes%40#/?, x://y"
    (mail,) = services_of(sending_only(Email(to="vet@farm.test", password=password, **typed).url()))
    assert (mail.smtp_host, mail.port, mail.secure_mode) == expected
    assert (mail.user, mail.password) == (typed["username"], password)
    assert [address for _, address in mail.targets] == ["vet@farm.test"]


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("syslog://", "acts on the machine"),
        ("CUPS://printer", "acts on the machine"),
        ("json://farm.test, dbus://", "acts on the machine"),
        ("fcm://project/device?keyfile=key.json", "acts on the machine"),
        (f"tgram://{TOKEN}/1?template=byre.yaml", "read a file"),
        (f"discord://{'1' * 18}/{'a' * 60}?x=1;%54emplate=byre.yaml", "read a file"),
        (f"https://discord.com/api/webhooks/{'1' * 18}/{'a' * 60}?template=a", "read a file"),
        ("mailto://a:b@farm.test?PGPpub=key.asc", "read a file"),
        ("mailto://a:b@farm.test?to=a@farm.test;%70gp=sign", "read a file"),
        ("tgram://", "not a complete"),
        ("${file:byre.yaml}", "not a complete"),
    ],
)
def test_an_address_that_does_more_than_send_is_refused(url, cause):
    with pytest.raises(InputError, match=cause):
        sending_only(url)


def test_each_route_refuses_such_an_address_and_names_other_mistakes(farm, receiver):
    farm.configure(receiver.person(name="vet"))
    reads_a_file = {"notify": f"json://{receiver.address}?keyfile=byre.yaml"}
    for method, path, body, cause in [
        ("POST", "/test", reads_a_file, "read a file"),
        ("POST", "", {"name": "x", **reads_a_file}, "read a file"),
        ("PATCH", "/vet", reads_a_file, "read a file"),
        ("POST", "", {"name": "x"}, "give one of"),
        ("PATCH", "/vet", {"answers": True}, "only from Telegram"),
        ("PATCH", "/vet", {"barns": ["hmoe"]}, "no barn has the id hmoe"),
    ]:
        answer = farm.api.request(method, RECIPIENTS + path, json=body)
        assert (answer.status_code, cause in answer.text) == (422, True), answer.text
    assert receiver.requests == []


def test_the_summary_names_each_barn_whose_heats_reach_nobody(farm, receiver):
    def untold(*recipients):
        farm.configure(*recipients)
        return farm.get("/summary")["nobody_told"]

    assert untold() == untold(receiver.person(kinds=["camera"])) == ["away", "home"]
    assert untold({"notify": f"tgram://123456789:{'A' * 35}"}) == ["away", "home"]
    assert untold({"notify": "${BYRE_UNSET}"}, receiver.person(barns=["home"])) == ["away"]
    assert untold(receiver.webhook()) == []

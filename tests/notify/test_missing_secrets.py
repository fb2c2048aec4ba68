"""A secret that is not there harms only its own camera or recipient."""

import pytest
from typer.testing import CliRunner

from byre_cli.main import app
from byre_ingest.source import source_of
from byre_notify.relay import wire
from byre_shared.errors import InputError
from tests.notify.sample_site import BARNS, HOUR, NOON, camera

HILL = {"id": "hill", "cameras": [camera("east") | {"password": "${file:east}"}, camera("west")]}


def problems(farm):
    return {(each["barn"], each["key"]): each["text"] for each in farm.get("/problems")["items"]}


def test_the_others_go_on_and_what_waited_is_sent_when_the_secrets_come(farm, receiver):
    vet = {"name": "vet", "notify": "json://${file:vet}/vet", "barns": ["home"]}
    signed = receiver.webhook(name="herd", secret="${file:key}")
    farm.configure(receiver.person(), vet, signed, barns=[*BARNS, HILL], heartbeat="${NOT_SET}")
    farm.sees(NOON)
    assert [request.path for request in receiver.requests] == ["/person"]
    found = problems(farm)
    assert found.keys() >= {
        ("hill", "secret/east"),
        ("home", "receiver/vet"),
        (None, "receiver/herd"),
    }
    assert "NOT_SET" in found[None, "heartbeat-secret"]
    east, west = farm.site.config.barns[2].cameras
    with pytest.raises(InputError, match=r"secret is missing: .*east: No such file"):
        source_of(east, east.url).open()
    assert west.missing_secret is None
    farm.does("PATCH", "/config/barns/hill/cameras/east", name="East")

    for name, secret in {"east": "hunter2", "vet": receiver.address, "key": "A" * 32}.items():
        (farm.settings.data_dir / name).write_text(secret)
    farm.wait_until(NOON + HOUR)
    assert {request.path for request in receiver.requests} == {"/person", "/vet", "/hook"}
    assert problems(farm).keys() == {(None, "heartbeat-secret")}


def test_a_remote_barn_is_sent_no_config_without_its_password(farm):
    farm.configure(barns=[BARNS[0] | {"remote": True}, HILL | {"remote": True}])
    url = f"http://testserver{wire.PREFIX}/config"
    statuses = [
        farm.client(farm.token("relay", barn)).get(url).status_code for barn in ("home", "hill")
    ]
    assert statuses == [200, 503]


@pytest.mark.parametrize(
    ("text", "mistake"),
    [
        ("alerts: {public_url: '${A}', recipients: [{notify: '${B}', answers: true}]}", None),
        ("barns: [{id: a, cameras: [{id: b, url: '${A}', password: '${file:b}'}]}]", None),
        ("barns: [{id: a, cameras: [{id: b, url: 'rtps://${A}'}]}]", "give a file, or an address"),
        ("barns: [{id: a, cameras: [{id: b, url: '${A}', rotate: 45}]}]", "give 0, 90"),
        ("alerts: {recipients: [{notify: 'tgarm://${A}'}]}", "not a complete Apprise URL"),
    ],
)
def test_a_pipeline_checks_a_config_without_its_secrets(tmp_path, text, mistake):
    (path := tmp_path / "byre.yaml").write_text(text)
    strict, lenient = (
        CliRunner().invoke(app, ["check", str(path), *more]) for more in ([], ["--without-secrets"])
    )
    assert "the variable A is not set" in str(strict.exception)
    if mistake:
        assert mistake in str(lenient.exception)
    else:
        assert (lenient.exit_code, "not checked: the variable A" in lenient.output) == (0, True)

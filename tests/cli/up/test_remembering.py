"""What `byre up` keeps of its command line."""

import os
from contextlib import closing
from unittest import mock

import pytest

from byre_cli.up import last_start
from byre_cli.up.remembering import remember
from byre_cli.up.run import _check_new_config
from byre_notify.storage.site import Site
from byre_shared.config.alerts import Recipient
from byre_shared.config.starter import start_own_config
from byre_shared.errors import InputError
from byre_shared.settings import Settings
from tests.notify.sample_site import NOON, SampleSite

FIRST, SECOND = "rtsp://admin:hunter2@cam:554/main", "rtsp://admin:hunter2@cam:555/main"
HOOK = "http://127.0.0.1:9/hunter2"


@pytest.fixture
def up(settings):
    """Returns the config that the services then get."""

    def start(*sources, **more):
        given = Settings(sources=sources, **more)
        start_own_config(given)
        with mock.patch.dict(os.environ):
            remember(given)
            return Site(Settings() if "BYRE_SOURCES" in os.environ else given).config

    settings.config_path.unlink(missing_ok=True)
    return start


def urls(config):
    return {camera.id: camera.url.get_secret_value() for _, camera in config.cameras()}


def test_addresses_are_kept_and_added_to_whatever_their_order(up, settings):
    assert urls(up()) == {}
    both = {"cam-main": FIRST, "cam-main-2": SECOND}
    assert urls(up(FIRST, "night.mp4", webhook_urls=[HOOK])) == {
        "cam-main": FIRST,
        "night": "night.mp4",
    }
    assert urls(up(SECOND, FIRST, webhook_urls=[HOOK], notify_urls=["json://a.test"])) == both
    text = settings.config_path.read_text()
    assert urls(up(SECOND)) == urls(up("rtsp://cam:554/main")) == urls(bare := up()) == both
    assert [each.key for each in bare.alerts.recipients] == [
        Recipient(webhook=HOOK).key,
        Recipient(notify="json://a.test").key,
    ]
    assert (settings.config_path.read_text(), "hunter2" in text) == (text, False)
    changed = SECOND.replace("hunter2", "new")
    assert urls(up(changed)) == both | {"cam-main-2": changed}


@pytest.mark.parametrize(
    "pattern", ["rtsp://{}:x@cam/main", "rtsp://a:{}@cam/main", "rtsp://cam/main?token={}"]
)
def test_addresses_that_differ_only_in_a_secret_are_two_cameras(up, pattern):
    one, other = pattern.format("one"), pattern.format("other")
    assert urls(up(one, other)) == urls(up(other, one)) == {"cam-main": one, "cam-main-2": other}


def test_the_cameras_of_an_earlier_release_keep_their_ids_and_settings(up, settings):
    cameras = "[{id: cam-main, rotate: 90}, {id: cam-main-2}]"
    settings.config_path.write_text(f"barns: [{{id: barn, cameras: {cameras}}}]")
    up(SECOND, FIRST)
    config = up(FIRST, SECOND)
    assert urls(config) == {"cam-main": SECOND, "cam-main-2": FIRST}
    assert config.barns[0].cameras[0].rotate == 90


@pytest.mark.parametrize(
    ("is_named", "has_run", "new_id"),
    [(False, False, "cam-main-2"), (True, True, "cam-main-2"), (True, False, "cam-main")],
)
def test_a_new_camera_does_not_take_a_removed_ones_history(up, settings, is_named, has_run, new_id):
    """In a named config that only the first release has run, the history is the camera's own."""
    with closing(SampleSite(settings)) as farm:
        farm.configure(barns=[{"id": "home"}])
        up(FIRST)
        farm.sees(NOON, camera="cam-main", pen="cam-main")
        farm.does("DELETE", "/config/barns/home/cameras/cam-main")
    if has_run:
        last_start.record(settings)
    options = {"config": settings.config_path} if is_named else {}
    assert urls(up(SECOND, **options)) == {new_id: SECOND}


def test_a_first_start_with_no_secrets_fails_unless_a_remote_barn_needs_its_hub(settings):
    text = "barns: [{id: far, remote: %s, cameras: [{id: a, url: '${BYRE_UNSET}'}]}]"
    settings.config_path.write_text(text % "true")
    _check_new_config(settings)
    settings.config_path.write_text(text % "false")
    with pytest.raises(InputError, match="BYRE_UNSET"):
        _check_new_config(settings)


def test_a_config_that_cannot_be_written_gets_them_for_this_run(up, settings, capsys):
    up(FIRST, SECOND, webhook_urls=[HOOK])
    settings.config_path.chmod(0o444)
    config = up(SECOND, "rtsp://new/a", FIRST, webhook_urls=[HOOK, f"{HOOK}/2"])
    assert urls(config) == {"cam-main": FIRST, "cam-main-2": SECOND, "new-a": "rtsp://new/a"}
    assert len(config.alerts.recipients) == 2
    assert "for this run only" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("source", "notify"), [("rtsp://admin:hunter2/main", []), (FIRST, ["tgram://hunter2"])]
)
def test_nothing_is_kept_of_a_command_line_with_a_mistake(up, source, notify):
    with pytest.raises(InputError) as caught:
        up(source, notify_urls=notify)
    assert "hunter2" not in str(caught.value)
    assert urls(up()) == {}

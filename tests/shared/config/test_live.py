import threading

import pytest

from byre_shared import problems
from byre_shared.config.live import LiveConfig, last_good_path
from byre_shared.config.load import load
from byre_shared.errors import InputError
from tests.servers import wait_for

START = "barns:\n  - id: home\n    cameras:\n      - id: 1\n        url: videos/a.mp4\n"
TYPO = START + "alerts: {digest_hours: 1}\n"


def barn_of(live):
    return live.current().barns[0].id


def test_a_bad_edit_keeps_the_last_good_config(settings):
    settings.config_path.write_text(START)
    live = LiveConfig(settings)
    good = live.current()
    for text in ("barns: [", ""):
        settings.config_path.write_text(text)
        assert live.current() is good
        assert live.error
    settings.config_path.write_text(START.replace("home", "away"))
    assert (live.current().barns[0].id, live.error) == ("away", None)


def test_a_large_config_is_read_while_the_old_one_serves(settings, monkeypatch):
    live, may_read = LiveConfig(settings), threading.Event()
    old = live.current()
    slowly = lambda *args: may_read.wait(60) and load(*args)  # noqa: E731
    monkeypatch.setattr("byre_shared.config.live.load", slowly)
    settings.config_path.write_text(f"barns: [{{id: new}}]\n#{'-' * 60_000}\n")
    assert live.current() is live.current() is old
    may_read.set()
    assert wait_for(lambda: live.current().barns)[0].id == "new"


@pytest.mark.parametrize("text", [TYPO, "", "\0" * 80, None])
def test_a_process_that_starts_after_a_bad_edit_has_the_last_good_config_and_says_so(
    settings, text
):
    settings.config_path.write_text(START)
    good = LiveConfig(settings).current()
    settings.config_path.unlink() if text is None else settings.config_path.write_text(text)
    restarted = LiveConfig(settings)
    assert restarted.current() == good
    (problem,) = problems.standing()
    assert str(settings.config_path) in problem.text
    settings.config_path.write_text(START.replace("home", "away"))
    assert (barn_of(restarted), problems.standing()) == ("away", [])


def test_a_process_that_missed_a_good_edit_catches_up_with_the_others(settings):
    settings.config_path.write_text(START)
    busy, idle = LiveConfig(settings), LiveConfig(settings)
    settings.config_path.write_text(START.replace("home", "away"))
    busy.current()
    settings.config_path.write_text(TYPO)
    assert barn_of(idle) == barn_of(busy) == "away"


def test_one_config_never_stands_in_for_another(settings, tmp_path):
    LiveConfig(settings)
    (other := tmp_path / "other.yaml").write_text(TYPO)
    with pytest.raises(InputError, match="digest_hours"):
        LiveConfig(settings.model_copy(update={"config": other}))


def test_the_copy_is_private_and_holds_no_secret_from_elsewhere(settings, monkeypatch):
    monkeypatch.setenv("CAMERA_PASSWORD", "hunter2")
    settings.config_path.write_text(START + "        password: ${CAMERA_PASSWORD}\n")
    LiveConfig(settings)
    copy = last_good_path(settings)
    assert (copy.stat().st_mode & 0o077, "hunter2" in copy.read_text()) == (0, False)

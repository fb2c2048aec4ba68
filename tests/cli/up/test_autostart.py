"""`byre autostart`, checked by systemd's own parser. No unit is ever enabled."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from byre_cli.main import app
from byre_cli.up import last_start
from byre_cli.up.systemd import Service
from byre_shared.errors import InputError
from byre_shared.settings import Settings
from tests.servers import program

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="systemd needs Linux")

AWKWARD = 'Seán\'s "farm" 100%h ${HOME} `a` \\n'


@pytest.fixture(params=[True, False], ids=["root", "user"])
def service(request, tmp_path, monkeypatch):
    """In a folder of the test's, with a systemctl and a loginctl that only note their words."""
    made = Service(request.param, tmp_path / "etc")
    monkeypatch.setattr(Service, "of_this_user", lambda: made)
    monkeypatch.setattr("getpass.getuser", lambda: "byre-test")
    for name in ("systemctl", "loginctl"):
        script = tmp_path / "bin" / name
        script.parent.mkdir(exist_ok=True)
        script.write_text(f'#!/bin/sh\necho {name} "$@" >> {tmp_path}/calls\nexit $FAIL_{name}\n')
        script.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    monkeypatch.delenv("SUDO_USER", raising=False)
    monkeypatch.chdir(tmp_path)
    return made


def byre(*words):
    return CliRunner().invoke(app, words, catch_exceptions=False).stdout


def verify(service, tmp_path, **env):
    done = subprocess.run(
        [program("systemd-analyze"), "verify", *service.scope, "--man=no", service.unit_path],
        env=os.environ | {"XDG_RUNTIME_DIR": str(tmp_path), **env},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def environment_of(service):
    """systemd reads a value in double quotes as a shell does."""
    words = ["/bin/sh", "-ac", '. "$0"; /usr/bin/env -0', service.environment_path]
    text = subprocess.run(words, env={}, capture_output=True, text=True, check=True).stdout
    return dict(line.split("=", 1) for line in text.split("\0")[:-1])


def test_systemd_reads_the_unit_as_it_was_meant(service, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "executable", "/opt/Seán's 100%h farm/python")
    byre("autostart", "--data-dir", AWKWARD)
    assert "byre.service" not in verify(service, tmp_path)
    understood = verify(service, tmp_path, SYSTEMD_LOG_LEVEL="debug")
    assert '"/opt/Seán\'s 100%h farm/python" -P -m byre_cli up' in understood
    assert (f"RequiresMountsFor: {tmp_path / AWKWARD} " in understood) == service.is_system
    assert byre("autostart", "--print", "--data-dir", AWKWARD) == service.unit_path.read_text()

    service.unit_path.write_text(service.unit_path.read_text().replace("KillMode", "KilMode"))
    assert "KilMode" in verify(service, tmp_path)


def test_it_keeps_how_byre_last_started_and_hides_the_secrets(service, tmp_path, monkeypatch):
    Path(AWKWARD).mkdir()
    Path("farm.yaml").write_text("barns: [{id: a, cameras: [{id: b, password: '${CAMERA}'}]}]")
    last_start.record(Settings(data_dir=Path(AWKWARD), config=Path("farm.yaml"), port=9000))
    for name in ("CAMERA", "BYRE_API_TOKEN", "UNRELATED"):
        monkeypatch.setenv(name, f"secret\n{AWKWARD}")
    said = byre("autostart", "--data-dir", AWKWARD)
    given = environment_of(service)
    assert given["BYRE_DATA_DIR"] == str(tmp_path / AWKWARD)
    assert (given["BYRE_CONFIG"], given["BYRE_PORT"]) == (str(tmp_path / "farm.yaml"), "9000")
    assert given["CAMERA"] == given["BYRE_API_TOKEN"] == f"secret\n{AWKWARD}"
    assert not {"UNRELATED", "BYRE_HOST"} & given.keys()  # a host would overrule the switch
    assert shutil.which("redis-server", path=given["PATH"])
    assert service.environment_path.stat().st_mode & 0o077 == 0
    assert "secret\n" not in said + service.unit_path.read_text()

    byre("autostart", "--data-dir", AWKWARD, "--port", "9001")
    assert environment_of(service)["BYRE_PORT"] == "9001"


def test_it_starts_at_boot_with_nobody_logged_in_until_it_is_removed(service, tmp_path):
    byre("autostart", "--data-dir", "data")
    byre("autostart", "--remove")
    calls = (tmp_path / "calls").read_text().replace("--user ", "").splitlines()
    assert [call for call in calls if "daemon-reload" not in call] == [
        *([] if service.is_system else ["loginctl enable-linger"]),
        "systemctl enable byre.service",
        "systemctl restart byre.service",
        "systemctl disable --now byre.service",
    ]
    assert not [path for path in service.config_root.rglob("*") if path.is_file()]
    with pytest.raises(InputError, match="nothing to remove"):
        byre("autostart", "--remove")


def test_what_would_not_start_is_refused_before_anything_is_written(service, monkeypatch):
    with pytest.raises(InputError, match=r"missing\.yaml"):
        byre("autostart", "--data-dir", "data", "--config", "missing.yaml")
    Path("byre.yaml").write_text("barns: [{id: a, cameras: [{id: b, password: '${NOT_HERE}'}]}]")
    with pytest.raises(InputError, match="NOT_HERE is not set"):
        byre("autostart", "--data-dir", "data")
    Path("byre.yaml").unlink()
    last_start.record(Settings(data_dir=Path(), hub_url="https://hub.example"))
    with pytest.raises(InputError, match="last ran with BYRE_HUB_URL"):
        byre("autostart", "--data-dir", ".")
    monkeypatch.setenv("FAIL_systemctl" if service.is_system else "FAIL_loginctl", "1")
    with pytest.raises(InputError, match="failed"):
        byre("autostart", "--data-dir", "data")
    assert not service.config_root.exists()


def test_link_prints_the_token_with_the_port_and_throws_the_switch(tmp_path):
    with pytest.raises(InputError, match="holds no token"):
        byre("link", "--data-dir", str(tmp_path))
    (tmp_path / "api-token").write_text("byre_abc\n")
    last_start.record(Settings(data_dir=tmp_path, port=9000))
    assert byre("link", "--data-dir", str(tmp_path)) == "http://127.0.0.1:9000/#token=byre_abc\n"
    byre("link", "--data-dir", str(tmp_path), "--network")
    assert (tmp_path / "open-to-network").exists()

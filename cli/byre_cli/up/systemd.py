"""`byre up` as a systemd service: the system's for root, and otherwise the user's own."""

import getpass
import os
import re
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from byre_shared.errors import InputError
from byre_shared.files import make_folder, replacing

UNIT = "byre.service"
_UNIT = """\
# Written by `byre autostart`, which replaces it. To add settings, use `systemctl edit`.
[Unit]
Description=Byre, which watches cattle for signs of heat
StartLimitIntervalSec=0
{needs}
[Service]
{user}# Through sh, as systemd refuses a program whose path holds a quote. The colon leaves $ alone.
ExecStart=:/bin/sh -c 'exec "$@"' byre {python} -P -m byre_cli up
# The data folder, config, port and secrets. Anyone can read a unit, so they are not in it.
EnvironmentFile=%E/byre/environment
WorkingDirectory=/
SyslogIdentifier=byre
Restart=always
RestartSec=10
# Byre stops its own processes, Redis last, and restarts one that runs out of memory.
KillMode=mixed
OOMPolicy=continue
TimeoutStopSec=40

[Install]
WantedBy={target}
"""


def _word(path: Path | str) -> str:
    """As systemd.syntax(7) quotes it, with `%` doubled so that it is no specifier."""
    if re.search(r"[\x00-\x1f\x7f\ud800-\udfff]", str(path)):
        raise InputError(f"systemd cannot use the path {str(path)!r}")
    return '"' + re.sub(r'["\\]', r"\\\g<0>", str(path)).replace("%", "%%") + '"'


def environment_text(variables: Mapping[str, str]) -> str:
    quoted = {name: re.sub(r'["\\`$]', r"\\\g<0>", text) for name, text in variables.items()}
    return "".join(f'{name}="{text}"\n' for name, text in sorted(quoted.items()))


def _run(*words: str) -> None:
    try:
        done = subprocess.run(words, stderr=subprocess.PIPE, text=True, check=False)
    except FileNotFoundError:
        raise InputError(f"this machine has no {words[0]}, so it does not run systemd") from None
    if done.returncode:
        raise InputError(f"`{' '.join(words)}` failed: {done.stderr.strip()}")


class Service(NamedTuple):
    is_system: bool
    #: What systemd calls `%E`.
    config_root: Path

    @classmethod
    def of_this_user(cls) -> Service:
        if os.geteuid() == 0:
            return cls(True, Path("/etc"))
        # Not XDG_CONFIG_HOME, which a shell sets, and systemd at boot does not see.
        return cls(False, Path.home() / ".config")

    @property
    def unit_path(self) -> Path:
        return self.config_root / "systemd" / ("system" if self.is_system else "user") / UNIT

    @property
    def environment_path(self) -> Path:
        return self.config_root / "byre" / "environment"

    @property
    def scope(self) -> tuple[str, ...]:
        return () if self.is_system else ("--user",)

    def unit_text(self, data_dir: Path) -> str:
        # Without its disk, root would start afresh in the empty folder underneath.
        needs = f"After=network.target\nRequiresMountsFor={_word(data_dir)}\n"
        return _UNIT.format(
            needs=needs if self.is_system else "",
            user="User=root\n" if self.is_system else "",  # which also sets HOME
            python=_word(sys.executable),
            target="multi-user.target" if self.is_system else "default.target",
        )

    def install(self, data_dir: Path, variables: Mapping[str, str]) -> None:
        """Also starts it, or restarts it with the new settings."""
        unit = self.unit_text(data_dir)
        self._systemctl("daemon-reload")  # fails before anything is written, if it is going to
        if not self.is_system:
            self._run_without_a_login()
        _write(self.environment_path, environment_text(variables), private=True)
        _write(self.unit_path, unit, private=False)
        self._systemctl("daemon-reload")
        self._systemctl("enable", UNIT)
        self._systemctl("restart", UNIT)

    def remove(self) -> None:
        self._systemctl("disable", "--now", UNIT)
        self.unit_path.unlink()
        self.environment_path.unlink(missing_ok=True)
        self._systemctl("daemon-reload")

    def _run_without_a_login(self) -> None:
        user = getpass.getuser()
        if Path("/var/lib/systemd/linger", user).exists():
            return
        try:
            _run("loginctl", "enable-linger")
        except InputError as error:
            raise InputError(
                f"{error}\nByre would start only once you log in. Run "
                f"`sudo loginctl enable-linger {user}`, and then this again."
            ) from None

    def _systemctl(self, *words: str) -> None:
        _run("systemctl", *self.scope, *words)


def _write(path: Path, text: str, *, private: bool) -> None:
    try:
        make_folder(path.parent)
        with replacing(path, private=private) as draft:
            draft.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None

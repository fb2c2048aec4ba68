"""Installs the named programs, where the machine lacks them: from conda-forge into .servers."""

import asyncio
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from rattler import VirtualPackage, install, solve

PREFIX = Path(__file__).resolve().parents[1] / ".servers"
VERSIONS = {"redis-server": "8.*", "mediamtx": "1.17.*", "mosquitto": "2.*"}


async def from_conda_forge(names: list[str]) -> None:
    # An install replaces the whole prefix, so it must also name what is already there.
    present = [name for name in VERSIONS if any(PREFIX.glob(f"conda-meta/{name}-*.json"))]
    specs = [f"{name} {VERSIONS[name]}" for name in {*names, *present}]
    records = await solve(["conda-forge"], specs, virtual_packages=VirtualPackage.detect())
    await install(records, PREFIX, execute_link_scripts=False, show_progress=sys.stderr.isatty())


def install_chromium() -> None:
    """conda-forge has none."""
    if shutil.which("apt-get") and os.geteuid() == 0:
        subprocess.run(["apt-get", "update", "-qq"], check=True)
        subprocess.run(["apt-get", "install", "-qq", "-y", "chromium"], check=True)
    else:
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)


def usable(name: str) -> bool:
    if name == "redis-server" and shutil.which(name):
        version = subprocess.run([name, "--version"], capture_output=True, text=True, check=False)
        return not re.search(r" v=[0-6]\.", version.stdout)
    return bool(shutil.which(name))


def main() -> None:
    missing = [name for name in sys.argv[1:] if not usable(name)]
    if servers := [name for name in missing if name in VERSIONS]:
        print(f"Installing {', '.join(servers)} from conda-forge", flush=True)
        asyncio.run(from_conda_forge(servers))
    if "chromium" in missing:
        install_chromium()


if __name__ == "__main__":
    main()

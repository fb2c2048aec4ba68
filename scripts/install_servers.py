"""Installs the named programs, where the machine lacks them: from conda-forge into .servers."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import conda_forge

PREFIX = conda_forge.CHECKOUT / ".servers"
#: The package that holds each program, and its version.
PACKAGES = {
    "redis-server": ("redis-server", "8.*"),
    "mediamtx": ("mediamtx", "1.17.*"),
    "mosquitto": ("mosquitto", "2.*"),
    "initdb": ("postgresql", "18.*"),
    "weed": ("seaweedfs", "4.18.*"),
    "kube-apiserver": ("kubernetes-server", "1.34.*"),
    "etcd": ("etcd", "3.*"),
    "kustomize": ("kustomize", "5.*"),
    "docker-compose": ("docker-compose", "5.*"),
    "prometheus": ("prometheus", ">=2.34"),
}


def from_conda_forge(names: list[str]) -> None:
    # An install replaces the whole prefix, so it must also name what is already there.
    specs = [
        f"{package} {version}"
        for name, (package, version) in PACKAGES.items()
        if name in names or any(PREFIX.glob(f"conda-meta/{package}-*.json"))
    ]
    conda_forge.install(specs, PREFIX)


def from_debian(*words: str) -> bool:
    """False if this is no Debian, or the user may not install on it."""
    if not (shutil.which("apt-get") and os.geteuid() == 0):
        return False
    subprocess.run(["apt-get", "update", "-qq"], check=True)
    subprocess.run(["apt-get", "install", "-qq", "-y", *words], check=True)
    return True


def install_systemd_analyze() -> None:
    """conda-forge has none, and it needs systemd's own units. This does not make systemd init."""
    if not from_debian("--no-install-recommends", "systemd"):
        sys.exit("Install systemd-analyze: it is in the package systemd.")


def install_chromium() -> None:
    """conda-forge has none."""
    if not from_debian("chromium"):
        playwright = conda_forge.CHECKOUT / ".venv" / "bin" / "playwright"
        subprocess.run([playwright, "install", "chromium"], check=True)


def install_promtool() -> None:
    """conda-forge's Prometheus lacks it. Debian's is only unpacked, or it would start a server."""
    if not shutil.which("apt-get"):
        sys.exit("Put promtool on the PATH: it is in each download of Prometheus.")
    if os.geteuid() == 0:
        subprocess.run(["apt-get", "update", "-qq"], check=True)
    apart = subprocess.run(["apt-cache", "show", "promtool"], capture_output=True, check=False)
    with tempfile.TemporaryDirectory() as folder:
        package = "promtool" if apart.stdout else "prometheus"
        subprocess.run(["apt-get", "download", "-qq", package], cwd=folder, check=True)
        subprocess.run(["dpkg-deb", "-x", *Path(folder).glob("*.deb"), folder], check=True)
        (PREFIX / "bin").mkdir(parents=True, exist_ok=True)
        shutil.copy(Path(folder, "usr/bin/promtool"), PREFIX / "bin")


def usable(name: str) -> bool:
    if name == "redis-server" and shutil.which(name):
        version = subprocess.run([name, "--version"], capture_output=True, text=True, check=False)
        return not re.search(r" v=([0-7]|8\.[0-3])\.", version.stdout)  # k8s/ has options of 8.4
    return bool(shutil.which(name))


def main() -> None:
    missing = [name for name in sys.argv[1:] if not usable(name)]
    if servers := [name for name in missing if name in PACKAGES]:
        print(f"Installing {', '.join(servers)} from conda-forge", flush=True)
        from_conda_forge(servers)
    if "promtool" in missing:
        install_promtool()
    if "chromium" in missing:
        install_chromium()
    if "systemd-analyze" in missing:
        install_systemd_analyze()


if __name__ == "__main__":
    main()

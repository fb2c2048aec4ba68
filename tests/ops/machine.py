"""Runs containers' own commands, environment and files as plain processes, on loopback.

Each gets a folder for its root and an address in 127/8, so ports stay as they are written. Only
paths and host names are translated, and Prometheus is hurried.
"""

import json
import os
import random
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx
import platformdirs

from tests.ops.manifests import ROOT, load
from tests.servers import program, wait_for

_PATH = re.compile(
    r"(?:(?<![\w./:*-])|(?<=unix://))/(?=(data|demo|etc|opt|prometheus|run|tmp|wal)\b)"
)
_HOST = re.compile(r"(?<=[a-z]://)([^/@\s]*@)?([\w.-]+)")
#: What the numerical libraries need to know of this machine's processor.
_INHERITED = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


def dockerfile():
    """The last stage's instructions."""
    text = (ROOT / "Dockerfile").read_text().replace("\\\n", " ").rpartition("\nFROM ")[2]
    return dict(re.findall(r"^([A-Z]+) (.*)", text, re.MULTILINE))


def _image(image):
    """Its entrypoint, environment and working folder."""
    name = image.rpartition("/")[2].partition(":")[0]
    if name != "byre":
        return [name], {}, "/"
    steps = dockerfile()
    env = dict(word.split("=", 1) for word in shlex.split(steps["ENV"]))
    return json.loads(steps["ENTRYPOINT"]), env, steps["WORKDIR"]


class Machine:
    def __init__(self, scrape_every="1s"):
        self.scrape_every = scrape_every
        # Short, since sockets lie in it.
        self.folder = Path(tempfile.mkdtemp(prefix="byre-"))
        self.containers = []
        self._subnet = f"127.{random.randrange(1, 255)}.{random.randrange(256)}"
        self._addresses = {}

    def address(self, name):
        return self._addresses.setdefault(name, f"{self._subnet}.{len(self._addresses) + 1}")

    def new_folder(self):
        return Path(tempfile.mkdtemp(dir=self.folder))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for container in reversed(self.containers):
            container.kill()
            print(f"--- {container.name}\n{container.output}")
        shutil.rmtree(self.folder)


class Container:
    """`hosts` gives the address of each name that it can look up, its own `name` included."""

    def __init__(self, machine, name, image, hosts):
        self.name, self.address, self._hosts = name, hosts[name], hosts
        self._machine, self._root = machine, machine.new_folder()
        self._entrypoint, self._env, workdir = _image(image)
        self._cwd = self.path(workdir)
        self._log = self._root.with_suffix(".log")
        if cache := self._env.get("XDG_CACHE_HOME"):
            self.mount(cache, platformdirs.user_cache_path())

    def path(self, inside):
        return self._root / inside.lstrip("/")

    def mount(self, inside, folder):
        self.path(inside).parent.mkdir(parents=True, exist_ok=True)
        self.path(inside).symlink_to(folder)

    def write(self, inside, text):
        """A file of a read-only mount."""
        if "scrape_configs" in text:
            text = self._prometheus_config(load(text))
        folder = self.path(inside).parent
        if not folder.exists():
            self.mount(str(Path(inside).parent), self._machine.new_folder())
        self.path(inside).write_text(self._local(re.sub(r"(?m)^\s*#.*", "", text)))

    def _prometheus_config(self, config):
        every = self._machine.scrape_every
        config["global"] |= {"scrape_interval": every, "evaluation_interval": every}
        for job in config["scrape_configs"]:
            for found in job.pop("dns_sd_configs", ()):
                job["static_configs"] = [
                    {
                        "targets": [f"{self._hosts[name]}:{found['port']}"],
                        "labels": {"__meta_dns_name": name},
                    }
                    for name in found["names"]
                ]
        for receiver in config.get("remote_write", ()):
            receiver["queue_config"] |= {"batch_send_deadline": every, "max_backoff": every}
        return json.dumps(config)

    def _local(self, text):
        def host(found):
            # A name that is not known fails the test, so nothing here dials out.
            address = found[2] if found[2].startswith("127.") else self._hosts[found[2]]
            return (found[1] or "") + address

        text = _HOST.sub(host, text.replace("0.0.0.0", self.address)).replace("https:", "http:")
        return _PATH.sub(f"{self._root}/", text)

    def start(self, entrypoint, args, env):
        own = {name: self._local(value) for name, value in (self._env | env).items()}
        own |= {name: os.environ[name] for name in _INHERITED if name in os.environ}
        own["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        self._own_env = own
        self._cwd.mkdir(exist_ok=True)
        name, *words = (self._local(word) for word in [*(entrypoint or self._entrypoint), *args])
        if "--agent" in words and not _is_prometheus_3():
            words[words.index("--agent")] = "--enable-feature=agent,expand-external-labels"
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [name, *words], env=own, cwd=self._cwd, stdout=log, stderr=log, process_group=0
            )
        self._machine.containers.append(self)
        return self

    def exec(self, *words):
        """As `kubectl exec` and `docker compose exec` do."""
        words = [self._local(word) for word in words]
        return subprocess.check_output(words, env=self._own_env, cwd=self._cwd, text=True).strip()

    def listens(self, port):
        assert self.process.poll() is None, f"{self.name} has ended"
        with socket.socket() as client:
            return client.connect_ex((self.address, port)) == 0

    def answers(self, port, path):
        url = f"http://{self.address}:{port}{path}"
        return self.listens(port) and httpx.get(url, trust_env=False, timeout=60).is_success

    def finish(self):
        wait_for(lambda: self.process.poll() is not None, 200)
        assert self.process.returncode == 0

    def kill(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    @property
    def output(self):
        return self._log.read_text()

    def written_outside_volumes(self):
        """What a read-only root would have refused."""
        paths = (Path(at, name) for at, _, names in os.walk(self._root) for name in names)
        return [path for path in paths if not path.is_symlink()]


def _is_prometheus_3():
    """conda-forge's is older, spells agent mode another way, and doesn't know its version."""
    done = subprocess.run([program("prometheus"), "--version"], capture_output=True, check=True)
    return b"version 3." in done.stdout

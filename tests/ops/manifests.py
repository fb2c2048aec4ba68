"""The deployment files, as their own tools read them."""

import json
import os
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from ruamel.yaml import YAML

from tests.servers import program

ROOT = Path(__file__).parents[2]
K8S = ROOT / "k8s"
NAME = "app.kubernetes.io/name"

#: Each overlay, alone and with the components that it may be given.
OVERLAYS = {
    "base": ("base",),
    "base+options": ("base", "components/monitors", "monitoring", "components/mhi-autoscaling"),
    "hub": ("hub",),
    "hub+options": ("hub", "components/monitors", "monitoring"),
    "in-cluster": ("barns/in-cluster",),
    "in-cluster+options": ("barns/in-cluster", "components/monitors", "components/mhi-autoscaling"),
    "remote": ("barns/remote",),
}


def output(name, *words, **options):
    done = subprocess.run([program(name), *words], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def load(source):
    return YAML(typ="safe").load(source)


@cache
def build(name):
    """The objects of an overlay."""
    overlay, *components = (K8S / part for part in OVERLAYS[name])
    with tempfile.TemporaryDirectory() as folder:
        if components:
            wrapper = {
                "namespace": load(overlay / "kustomization.yaml")["namespace"],
                "resources": [os.path.relpath(overlay, folder)],
                "components": [os.path.relpath(each, folder) for each in components],
            }
            Path(folder, "kustomization.yaml").write_text(json.dumps(wrapper))
        text = output("kustomize", "build", folder if components else overlay)
    return list(YAML(typ="safe").load_all(text))


def named(objects, *kinds):
    return {each["metadata"]["name"]: each for each in objects if each["kind"] in kinds}


def pods(objects):
    """Each workload's pod template, by the workload's name."""
    workloads = named(objects, "Deployment", "StatefulSet", "Job")
    workloads |= {n: each["spec"]["jobTemplate"] for n, each in named(objects, "CronJob").items()}
    return {name: workload["spec"]["template"] for name, workload in workloads.items()}


def containers(pod):
    return [*pod["spec"].get("initContainers", ()), *pod["spec"]["containers"]]


def selects(selector, labels):
    expressions = selector.get("matchExpressions", ())
    assert all(each["operator"] == "In" for each in expressions)
    return selector.get("matchLabels", {}).items() <= labels.items() and all(
        labels.get(each["key"]) in each["values"] for each in expressions
    )


@cache
def compose(*profiles):
    """The services of docker-compose.yml, with no variable set and no `.env`."""
    words = [word for profile in profiles for word in ("--profile", profile)]
    options = ["--env-file", os.devnull, "config", "--no-env-resolution", "--format", "json"]
    text = output("docker-compose", *words, *options, cwd=ROOT, env={"PATH": os.environ["PATH"]})
    return json.loads(text)["services"]

"""What Kubernetes would do with an overlay's pods, for one replica of each."""

import re

from tests.ops.machine import Container
from tests.ops.manifests import named, pods, selects
from tests.servers import wait_for


class Site:
    def __init__(self, machine, objects, secrets, outside):
        """`outside` gives the addresses of names beyond the namespace."""
        self._machine, self.secrets = machine, secrets
        (self.namespace,) = named(objects, "Namespace")
        self.pods = pods(objects)
        self.config_maps = {n: dict(m["data"]) for n, m in named(objects, "ConfigMap").items()}
        self.addresses = {name: machine.address(f"{name}.{self.namespace}") for name in self.pods}
        self._hosts = dict(outside)
        for name, service in named(objects, "Service").items():
            (pod,) = self.selected({"matchLabels": service["spec"]["selector"]})
            self._hosts[name] = self.addresses[pod]
        self._claims = {
            name: machine.new_folder() for name in named(objects, "PersistentVolumeClaim")
        }
        self._own_claims = {
            claim["metadata"]["name"]
            for each in named(objects, "StatefulSet").values()
            for claim in each["spec"]["volumeClaimTemplates"]
        }
        self.running = {}

    def selected(self, selector):
        return [n for n, pod in self.pods.items() if selects(selector, pod["metadata"]["labels"])]

    def start(self, *names):
        for name in names:
            spec = self.pods[name]["spec"]
            for each in spec.get("initContainers", ()):
                self._run(name, each).finish()
            (main,) = spec["containers"]
            self.running[name] = self._run(name, main)

    def wait_until_ready(self, *names):
        for name in names:
            (spec,) = self.pods[name]["spec"]["containers"]
            for kind in ("startupProbe", "livenessProbe", "readinessProbe"):
                if kind in spec:
                    self._wait_for_probe(self.running[name], spec, spec[kind])

    def _wait_for_probe(self, container, spec, probe):
        check = probe.get("httpGet") or probe["tcpSocket"]
        (port,) = (p["containerPort"] for p in spec["ports"] if p["name"] == check["port"])
        if "path" in check:
            wait_for(lambda: container.answers(port, check["path"]), 120)
        else:
            wait_for(lambda: container.listens(port))

    def _run(self, name, spec):
        hosts = self._hosts | {name: self.addresses[name]}
        container = Container(self._machine, name, spec["image"], hosts)
        volumes = {volume["name"]: volume for volume in self.pods[name]["spec"]["volumes"]}
        for mount in spec["volumeMounts"]:
            inside, volume = mount["mountPath"], volumes.get(mount["name"])
            if (volume is None and mount["name"] in self._own_claims) or "emptyDir" in volume:
                container.mount(inside, self._machine.new_folder())
            elif claim := volume.get("persistentVolumeClaim"):
                container.mount(inside, self._claims[claim["claimName"]])
            else:
                for source in volume.get("projected", {"sources": [volume]})["sources"]:
                    for file, text in self._files(source).items():
                        container.write(f"{inside}/{file}", text)
        env = self._env(name, spec)
        command, args = ([_expand(w, env) for w in spec.get(k, ())] for k in ("command", "args"))
        return container.start(command, args, env)

    def _files(self, source):
        if "configMap" in source:
            return self.config_maps[source["configMap"]["name"]]
        wanted = source["secret"]
        secret = self.secrets[wanted.get("secretName") or wanted["name"]]
        return {i["path"]: secret[i["key"]] for i in wanted.get("items", ())} or secret

    def _env(self, name, spec):
        fields = {"metadata.name": f"{name}-0", "metadata.namespace": self.namespace}
        env = {}
        for source in spec.get("envFrom", ()):
            env |= self.secrets[source["secretRef"]["name"]]
        for entry in spec.get("env", ()):
            match entry.get("valueFrom"):
                case {"secretKeyRef": {"name": secret, "key": key}}:
                    env[entry["name"]] = self.secrets[secret][key]
                case {"fieldRef": {"fieldPath": field}}:
                    env[entry["name"]] = fields[field]
                case _:
                    env[entry["name"]] = _expand(entry["value"], env)
        return env


def _expand(text, env):
    """Only a variable that is defined earlier can be referred to."""
    return re.sub(r"\$\((\w+)\)", lambda found: env[found[1]], text)

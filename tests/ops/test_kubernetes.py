"""The overlays, before a real API server and by their own rules."""

import copy
import re
import shutil
from importlib.metadata import version

import pytest

from tests.ops.apiserver import apiserver, apply
from tests.ops.manifests import K8S, OVERLAYS, build, containers, named, output, pods, selects
from tests.servers import wait_for

each_overlay = pytest.mark.parametrize("overlay", OVERLAYS)


def operator_kind(kind):
    """Stands in for the Prometheus operator's own definition, and takes any field."""
    plural, group = f"{kind.lower()}s", "monitoring.coreos.com"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        },
    }


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with apiserver(tmp_path_factory.mktemp("cluster")) as client:
        for kind in ("PodMonitor", "PrometheusRule"):
            apply(client, operator_kind(kind)).raise_for_status()
        path = "/apis/monitoring.coreos.com/v1"
        wait_for(lambda: client.get(path).text.count('"singularName"') == 2)
        yield client


def try_pod(cluster, namespace, name, template):
    """Pod security only warns of a workload. It is the pod that it refuses."""
    account = {"apiVersion": "v1", "kind": "ServiceAccount"}
    apply(cluster, account | {"metadata": {"name": "default", "namespace": namespace}})
    pod = {"apiVersion": "v1", "kind": "Pod", **copy.deepcopy(template)}
    pod["metadata"] |= {"name": name, "namespace": namespace}
    if name == "redis-events":  # its StatefulSet adds this
        claim = {"claimName": "data-redis-events-0"}
        pod["spec"]["volumes"].append({"name": "data", "persistentVolumeClaim": claim})
    return apply(cluster, pod, dryRun="All")


@each_overlay
def test_the_api_server_takes_each_object_and_pod_without_a_warning(cluster, overlay):
    objects = build(overlay)
    (namespace,) = named(objects, "Namespace")
    answers = [apply(cluster, each) for each in objects]
    answers += [try_pod(cluster, namespace, *each) for each in pods(objects).items()]
    for answer in answers:
        assert answer.is_success, answer.text
        assert "Warning" not in answer.headers, answer.headers["Warning"]
    assert all(each["metadata"].get("namespace") == namespace for each in objects[1:])

    lax = copy.deepcopy(pods(objects)["redis-events"])
    del lax["spec"]["securityContext"]["seccompProfile"]
    assert (
        'violates PodSecurity \\"restricted'
        in try_pod(cluster, namespace, "redis-events", lax).text
    )
    misspelt = copy.deepcopy(named(objects, "StatefulSet")["redis-events"])
    misspelt["spec"]["replica"] = 1
    assert "replica" in apply(cluster, misspelt).json()["message"]


@each_overlay
def test_every_container_is_bounded_probed_and_holds_no_secret(overlay):
    objects = build(overlay)
    assert not named(objects, "Secret")
    for name, pod in pods(objects).items():
        assert pod["spec"]["automountServiceAccountToken"] is False
        if name not in ("migrate", "backup"):
            assert {"livenessProbe", "readinessProbe"} <= pod["spec"]["containers"][0].keys()
        for container in containers(pod):
            assert container["securityContext"]["readOnlyRootFilesystem"]
            assert container["resources"]["requests"].keys() == {"cpu", "memory"}
            assert "memory" in container["resources"]["limits"]
            repository, tag = container["image"].split(":")
            assert tag == version("byre") or not repository.endswith("byre")
            for entry in container.get("env", ()):
                if re.search("PASSWORD|TOKEN|DATABASE", entry["name"]):
                    assert entry["valueFrom"]["secretKeyRef"].keys() == {"name", "key"}


@each_overlay
def test_every_budget_autoscaler_and_route_has_its_target(overlay):
    objects = build(overlay)
    for name, budget in named(objects, "PodDisruptionBudget").items():
        assert selects(budget["spec"]["selector"], pods(objects)[name]["metadata"]["labels"])
    for scaler in named(objects, "HorizontalPodAutoscaler").values():
        # A number of replicas would be set again by each `kubectl apply`.
        scaled = named(objects, "Deployment")[scaler["spec"]["scaleTargetRef"]["name"]]
        assert "replicas" not in scaled["spec"]
    for ingress in named(objects, "Ingress").values():
        for route in ingress["spec"]["rules"][0]["http"]["paths"]:
            backend = route["backend"]["service"]
            ports = named(objects, "Service")[backend["name"]]["spec"]["ports"]
            assert backend["port"]["name"] in [port["name"] for port in ports]


def allowed(direction, own, other, port):
    """Whether the policies on one (overlay, pod) let the other through."""

    def labels(overlay, pod):
        (namespace,) = named(build(overlay), "Namespace")
        of_pod = pods(build(overlay))[pod]["metadata"]["labels"]
        return {"kubernetes.io/metadata.name": namespace}, of_pod

    def is_other(peer):
        namespace, pod = labels(*other)
        same = {"matchLabels": labels(*own)[0]}
        # Whether a block of addresses takes in pods is up to the network, so assume the worst.
        return "ipBlock" in peer or (
            selects(peer.get("namespaceSelector", same), namespace)
            and selects(peer.get("podSelector", {}), pod)
        )

    policies = [policy["spec"] for policy in named(build(own[0]), "NetworkPolicy").values()]
    assert {"podSelector": {}, "policyTypes": ["Ingress", "Egress"]} in policies
    return any(
        port in [each["port"] for each in rule.get("ports", [{"port": port}])]
        and any(map(is_other, rule.get("to") or rule.get("from") or [{"ipBlock": {}}]))
        for policy in policies
        if selects(policy["podSelector"], labels(*own)[1])
        for rule in policy.get(direction, ())
    )


def reaches(client, server, port):
    return allowed("egress", client, server, port) and allowed("ingress", server, client, port)


@each_overlay
def test_a_pod_reaches_the_redis_servers_that_it_names_and_no_other(overlay):
    found = pods(build(overlay))
    for name, pod in found.items():
        env = str(pod["spec"]["containers"][0].get("env"))
        for server in found.keys() & {"redis-events", "redis-media"} - {name}:
            assert reaches((overlay, name), (overlay, server), 6379) == (f"@{server}:6379" in env)


@pytest.mark.parametrize("port", [5432, 6543, 25060])
def test_the_jobs_reach_a_hosted_database_on_any_port(port):
    anywhere = "in-cluster", "relay"
    for job in ("migrate", "backup"):
        assert allowed("egress", ("hub", job), anywhere, port)


def test_one_barn_is_upgraded_alone(tmp_path):
    def tags(overlay):
        text = output("kustomize", "build", tmp_path / "k8s" / overlay)
        return set(re.findall(r"image: \S*byre\b(\S*)", text))

    shutil.copytree(K8S, tmp_path / "k8s")
    own = tmp_path / "k8s/barns/remote/kustomization.yaml"
    own.write_text(own.read_text().replace(version("byre"), "9.9.9"))
    assert tags("barns/remote") == {":9.9.9"}
    assert tags("barns/in-cluster") == tags("hub") == {f":{version('byre')}"}


def test_a_barn_reaches_the_hub_through_its_relay_and_nothing_of_another_site():
    assert reaches(("in-cluster", "relay"), ("hub", "notify"), 8470)
    assert not reaches(("in-cluster", "mhi"), ("hub", "notify"), 8470)
    for name in pods(build("in-cluster")):
        for other in ("hub", "remote"):
            assert not reaches(("in-cluster", name), (other, "redis-events"), 6379)
        assert not reaches(("in-cluster", name), ("remote", "relay"), 8470)
    for name in ("ingest", "mhi", "classify", "clip", "relay"):
        assert reaches(("remote", "agent"), ("remote", name), 8470)

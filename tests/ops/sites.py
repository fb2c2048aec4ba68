"""The hub's overlay and a remote barn's, as processes on PostgreSQL and S3."""

import json
import re
import secrets

from byre_lab.drills.servers import postgres, s3
from tests.ops.kubelet import Site
from tests.ops.machine import Container
from tests.ops.manifests import build, named
from tests.ops.prometheus import Prometheus
from tests.servers import wait_for

AFTER_INGEST = ("mhi", "classify", "clip")
AT_THE_HUB = ("notify", "deliver", "train")
_CONFIG = """
barns:
  - {id: hill, remote: true, cameras: CAMERAS}
alerts:
  public_url: https://hub.example
  recipients: [webhook: "${file:hook}"]
"""


def _hub_prometheus(machine, hub, monitors):
    """Set up as the operator would from the monitors, and open to remote write."""
    jobs = []
    for name, monitor in monitors.items():
        (endpoint,) = monitor["spec"]["podMetricsEndpoints"]
        meta = "__meta_kubernetes_"
        targets = [
            {
                "targets": [f"{hub.addresses[pod]}:8470"],
                "labels": {
                    f"{meta}namespace": hub.namespace,
                    f"{meta}pod_label_app_kubernetes_io_name": pod,
                },
            }
            for pod in hub.selected(monitor["spec"]["selector"])
        ]
        relabel = re.sub(r"Label", "_label", json.dumps(endpoint["relabelings"]))
        job = {"job_name": name, "static_configs": targets, "relabel_configs": json.loads(relabel)}
        if key := endpoint.get("authorization", {}).get("credentials"):
            job["authorization"] = {"credentials": hub.secrets[key["name"]][key["key"]]}
        jobs.append(job)
    container = Container(machine, "metrics", "prometheus", {"metrics": machine.address("metrics")})
    container.write("/etc/prometheus.yml", json.dumps({"global": {}, "scrape_configs": jobs}))
    container.mount("/data", machine.new_folder())
    words = ["--config.file=/etc/prometheus.yml", "--storage.tsdb.path=/data"]
    words += ["--web.listen-address=0.0.0.0:9090", "--web.enable-remote-write-receiver"]
    return container.start(None, words, {})


def start_sites(machine, fleet, demo, cameras, webhook):
    """Follows docs/operator/deployment.md. Each of `cameras` plays the `demo` project's video."""
    # In place of the ingress, and of the proxy in front of Prometheus.
    public = {
        "hub.example": f"{machine.address('notify.byre-hub')}:8470",
        "metrics.example": f"{machine.address('metrics')}:9090",
    }
    keys = {name: secrets.token_hex() for name in ("REDIS_PASSWORD", "BYRE_API_TOKEN")}
    store, keys["BYRE_DATABASE_URL"] = s3(fleet), postgres(fleet)
    hub_secrets = {"byre": keys, "store": store, "config": {"hook": webhook}}
    hub = Site(machine, build("hub+options"), hub_secrets, demo.hosts | public)
    listed = [{"id": name, "url": "rtsp://demo-camera:8554/barn"} for name in cameras]
    hub.config_maps["config"]["byre.yaml"] = _CONFIG.replace("CAMERAS", json.dumps(listed))
    demo.start("demo-video")
    fleet.wait_ready("postgres")
    hub.start(
        *(name for name in hub.pods if name != "backup")
    )  # all at once, as after `kubectl apply`
    hub.running["migrate"].finish()

    def token(*words):
        return hub.running["notify"].exec("byre", "token", "create", *words)

    keys = {name: secrets.token_hex() for name in ("REDIS_PASSWORD", "REMOTE_WRITE_TOKEN")}
    keys["BYRE_HUB_TOKEN"] = token("hill", "--role", "relay", "--barn", "hill")
    barn = Site(machine, build("remote"), {"byre": keys}, public)
    barn.start("redis-events", "redis-media", "relay", "agent", *AFTER_INGEST)

    hub_secrets["metrics"] = {"token": token("prometheus", "--role", "viewer")}
    monitors = named(build("hub+options"), "PodMonitor")
    prometheus = Prometheus(_hub_prometheus(machine, hub, monitors))
    fleet.wait_ready("s3")
    hub.wait_until_ready("redis-events", *AT_THE_HUB)
    barn.wait_until_ready(*barn.running)
    # The camera comes last, so that its first mount is seen, and counted after a first scrape.
    wait_for(lambda: (hub.namespace, "deliver") in prometheus.up())
    barn.start("ingest")
    barn.wait_until_ready("ingest")
    demo.start("demo-camera")
    return hub, barn, prometheus

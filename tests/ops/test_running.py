"""The manifests' own commands, environment and config as processes, from a camera to an alert."""

import json
import os
import re
import shutil
import time

import httpx
import pytest
from pydantic import SecretStr

from byre_lab.drills.fleet import Fleet
from byre_shared import streams
from byre_shared.messages import TimeBudget
from tests.ops.compose import Project
from tests.ops.manifests import ROOT, compose, output
from tests.ops.prometheus import MONITORING, Prometheus, dashboard_queries, rules
from tests.ops.sites import AFTER_INGEST, AT_THE_HUB, start_sites
from tests.servers import wait_for
from tests.system.processes import Receiver


def add_time_budget(container, barn, camera):
    """classify sends its own only some minutes on, which is longer than a test may take."""
    url = SecretStr(container.exec("printenv", "BYRE_EVENTS_REDIS_URL"))
    earlier_s = time.time() // 60 * 60 - 600
    budget = TimeBudget(barn, camera, camera, earlier_s, 60, 120, 120, 60, 0, 30, 1)
    with streams.connect(url) as redis:
        streams.publish(redis, [budget])


def check_alert(receiver, barn):
    (_, event), *_ = wait_for(lambda: receiver.of("event.created"), 180)
    assert (event["barn"], event["action"]) == (barn, "mounting")
    wait_for(lambda: event["id"] in [ready["id"] for _, ready in receiver.of("clip.ready")], 120)
    assert httpx.get(event["clip_url"], trust_env=False).content[4:8] == b"ftyp"


def check_containers(machine):
    for container in machine.containers:
        assert "Traceback" not in container.output
        assert not container.written_outside_volumes()


def test_compose_needs_no_setting_and_opens_no_port_to_the_network():
    assert compose("demo").keys() - compose().keys() == {"demo-video", "demo-camera"}
    ports = [port for service in compose("demo").values() for port in service.get("ports", ())]
    assert {port["host_ip"] for port in ports} == {"127.0.0.1"}


def test_a_password_reaches_byre_as_it_was_typed(tmp_path):
    shutil.copy(ROOT / "docker-compose.yml", tmp_path)
    typed = {"NORTH": "pa$word", "SOUTH": "a #b${c}'\\n"}
    lines = "".join(f"{name}={value}\r\n" for name, value in typed.items())
    (tmp_path / "passwords.env").write_text(lines, encoding="utf-8-sig")
    words, env = ["config", "--format", "json"], {"PATH": os.environ["PATH"]}
    services = json.loads(output("docker-compose", *words, cwd=tmp_path, env=env))["services"]
    given = services["ingest"]["environment"]
    assert {name: given[name].replace("$$", "$") for name in typed} == typed  # as `config` prints $


@pytest.mark.accuracy
def test_the_compose_demo_alerts_and_fills_every_dashboard(machine, demo_volume):
    project = Project(machine, demo=demo_volume)
    with Receiver() as receiver:
        project.additions["byre.yaml"] = f"alerts: {{recipients: [webhook: '{receiver.url}']}}"
        running = {name: project.start(name) for name in (*AT_THE_HUB, *AFTER_INGEST)}
        prometheus = Prometheus(project.start("prometheus"))
        wait_for(lambda: prometheus.up() == {("local", name) for name in running}, 120)
        # Last, so that the first lap's mount is seen, and counted after a first scrape.
        ingest = project.start("ingest")
        wait_for(lambda: ingest.listens(8470))
        project.start("demo-camera")
        notify = running["notify"]
        check = compose()["notify"]["healthcheck"]["test"][1:]
        notify.exec(*(word.replace("127.0.0.1", notify.address) for word in check))
        add_time_budget(notify, "home", "demo")
        check_alert(receiver, "home")
    assert not prometheus.without_data(dashboard_queries())
    loaded = [rule for group in prometheus.get("/rules")["groups"] for rule in group["rules"]]
    assert [rule["health"] for rule in loaded] == ["ok"] * len(rules())
    check_containers(machine)


def test_a_remote_barn_alerts_through_the_hub_and_fills_every_dashboard(machine, demo_volume):
    demo = Project(machine, demo=demo_volume)
    with Fleet() as fleet, Receiver() as receiver:
        hub, barn, prometheus = start_sites(machine, fleet, demo, ["north"], receiver.url)
        add_time_budget(barn.running["relay"], "hill", "north")
        check_alert(receiver, "hill")
        hub.start("backup")
        hub.running["backup"].finish()
        assert re.search(r"Backed up. Events: [1-9]", hub.running["backup"].output)

        everything = {
            *((hub.namespace, name) for name in AT_THE_HUB),
            *((barn.namespace, name) for name in ("relay", "ingest", *AFTER_INGEST)),
        }
        wait_for(lambda: prometheus.up() == everything)
        # Here there is a relay, so its panels may not fall back on zero.
        queries = [re.sub(r" or (on \(\) )?vector\(0\)", "", q) for q in dashboard_queries()]
        in_rules = re.findall(r"\b(?:byre|process)_\w+", (MONITORING / "rules.yml").read_text())
        assert not prometheus.without_data([*queries, *set(in_rules)])
        check_containers(machine)

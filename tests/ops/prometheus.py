"""Asks a running Prometheus what the dashboards and rules ask."""

import json
import re
from contextlib import suppress

import httpx

from tests.ops.manifests import K8S, load
from tests.servers import wait_for

MONITORING = K8S / "monitoring"
_VARIABLES = {"$site": ".*", "$barn": ".*", "$__rate_interval": "4m", "$__interval": "2s"}


def dashboard_queries():
    for file in sorted(MONITORING.glob("dashboards/*.json")):
        dashboard = json.loads(file.read_text())
        for panel in dashboard["panels"]:
            for target in panel["targets"]:
                yield re.sub(r"\$\w+", lambda found: _VARIABLES[found[0]], target["expr"])
        for choice in dashboard["templating"]["list"]:
            if found := re.fullmatch(r"label_values\((.*), (\w+)\)", choice["query"]):
                metric, label = found.groups()
                yield f'{metric} and on ({label}) {{job="byre", {label}!=""}}'


def rules():
    return [rule for group in load(MONITORING / "rules.yml")["groups"] for rule in group["rules"]]


class Prometheus:
    def __init__(self, container):
        self._url = f"http://{container.address}:9090/api/v1"
        wait_for(lambda: container.answers(9090, "/-/ready"))
        self._client = httpx.Client(trust_env=False, timeout=60)

    def get(self, path, **params):
        answer = self._client.get(self._url + path, params=params)
        assert answer.is_success, answer.text
        return answer.json()["data"]

    def series(self, query):
        """The labels of each result that is a number."""
        found = self.get("/query", query=query)["result"]
        return [each["metric"] for each in found if each["value"][1] != "NaN"]

    def up(self):
        return {(each["site"], each["process"]) for each in self.series("up == 1")}

    def without_data(self, queries):
        """Those that still have none after a wait."""
        left = list(queries)

        def none_left():
            left[:] = [query for query in left if not self.series(query)]
            return not left

        with suppress(AssertionError):
            wait_for(none_left, 90)
        return left

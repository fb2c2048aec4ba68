"""Writes the Grafana dashboards, and rules.yml in the form that the Prometheus operator takes."""

import json
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

HERE = Path(__file__).parent
_SOURCE = {"type": "prometheus", "uid": "${datasource}"}
_COLUMNS = 24
_SITE, _BARN = 'site=~"$site"', 'barn=~"$barn"'
_PROCESSES = f'job="byre", {_SITE}'


class Panel(NamedTuple):
    kind: str
    title: str
    #: By legend.
    queries: dict[str, str]
    unit: str = "short"
    about: str = ""
    #: A stat turns red from this value on.
    bad_from: float | None = None


def stat(title: str, query: str, unit: str = "short", bad_from: float | None = None) -> Panel:
    return Panel("stat", title, {title: query}, unit, bad_from=bad_from)


def lines(title: str, legend: str, query: str, unit: str = "short", about: str = "") -> Panel:
    return Panel("timeseries", title, {legend: query}, unit, about)


def rate(metric: str, by: str, where: str = _SITE) -> str:
    return f"sum by ({by}) (rate({metric}{{{where}}}[$__rate_interval]))"


def last_hour(metric: str, by: str, where: str = _SITE) -> str:
    """For what happens too seldom for a rate to show."""
    return f"sum by ({by}) (increase({metric}{{{where}}}[1h]))"


def stage_seconds(percentile: int) -> Panel:
    query = (
        f"histogram_quantile({percentile / 100}, {rate('byre_stage_seconds_bucket', 'stage, le')})"
    )
    return lines(f"Time in each stage, p{percentile}", "{{stage}}", query, "s")


def pens(title: str, measure: str, unit: str = "short") -> Panel:
    query = f"max by (barn, pen) (byre_pen_{measure}{{{_BARN}}})"
    about = "Over this hour and the last. Empty on motion alone, which follows no cow."
    return lines(title, "{{barn}} {{pen}}", query, unit, about)


def worst(title: str, legend: str, query: str, unit: str, pick: str = "topk") -> Panel:
    """The ten worst now, since a fleet has too many for a line each."""
    return Panel("bargauge", title, {legend: f"{pick}(10, {query})"}, unit)


# Each replica of notify reports the same barns, hence `max` before any sum.
_WATCHING = "max by (barn, camera) (byre_camera_watching)"
_SILENT = "min by (barn) (byre_barn_silent_seconds)"
_FIRING = 'count by (alertname) (ALERTS{alertname=~"Byre.*", alertstate="firing"})'
_NONE = 'label_replace(vector(0), "alertname", "None", "", "")'

FLEET = [
    [
        stat("Barns", f"count({_SILENT})"),
        stat("Silent barns", f"sum({_SILENT} > bool 120)", bad_from=1),
        stat("Cameras watching", f"sum({_WATCHING})"),
        stat("Cameras not watching", f"sum(1 - {_WATCHING})", bad_from=1),
        stat("Longest wait of an alert", "max(byre_outbox_oldest_seconds)", "s", 120),
        stat("Dead letters", "sum(max by (site) (byre_dead_letters_waiting))", bad_from=1),
    ],
    [
        Panel("bargauge", "Alerts firing", {"{{alertname}}": f"{_FIRING} or on () {_NONE}"}),
        worst("Longest silent", "{{barn}}", _SILENT, "s"),
        worst(
            "Cameras that watched least, last 24 h",
            "{{barn}} {{camera}}",
            f"avg_over_time(({_WATCHING})[24h:$__interval])",
            "percentunit",
            "bottomk",
        ),
    ],
    [
        worst(
            "Least free disk",
            "{{site}}",
            "min by (site) (byre_disk_free_bytes / byre_disk_size_bytes)",
            "percentunit",
            "bottomk",
        ),
        worst("Furthest behind", "{{site}}", "max by (site) (byre_stream_lag_seconds)", "s"),
        worst(
            "Most cores in use",
            "{{site}}",
            rate("process_cpu_seconds_total", "site", 'job="byre"'),
            "short",
        ),
    ],
    [
        lines("Cameras not watching", "cameras", f"sum(1 - {_WATCHING})"),
        lines("Processes up", "{{process}}", 'sum by (process) (up{job="byre"})'),
        # Both are zero where no barn has a relay.
        lines(
            "Sent by all relays",
            "uplinks",
            "sum(rate(byre_relay_sent_bytes_total[$__rate_interval])) or vector(0)",
            "Bps",
        ),
        lines(
            "Deleted unsent, last hour",
            "{{kind}}",
            f"{last_hour('byre_relay_shed_total', 'kind', '')} or on () vector(0)",
            about="What barns that were long cut off have shed, to keep room for mounts.",
        ),
    ],
]

_ALERT_BUCKETS = last_hour("byre_frame_to_alert_seconds_bucket", "le", "")
PIPELINE = [
    [stage_seconds(percentile) for percentile in (50, 95, 99)],
    [
        Panel(
            "timeseries",
            "Frame to alert, last hour",
            {f"p{p}": f"histogram_quantile({p / 100}, {_ALERT_BUCKETS})" for p in (50, 95, 99)},
            "s",
            "From a mount's first frame to its delivery, for all sites.",
        ),
        lines(
            "Stream lag", "{{reader}}", f"max by (reader) (byre_stream_lag_seconds{{{_SITE}}})", "s"
        ),
        lines(
            "Dropped frames and candidates",
            "{{reader}}",
            rate("byre_dropped_total", "reader"),
            "ops",
        ),
    ],
    [
        lines(
            "Queues",
            "{{queue}}",
            f"sum by (queue) (max by (site, queue) (byre_queue_length{{{_SITE}}}))",
        ),
        lines(
            "Oldest in each queue",
            "{{queue}}",
            f"max by (queue) (byre_queue_oldest_seconds{{{_SITE}}})",
            "s",
        ),
        Panel(
            "timeseries",
            "Dead letters",
            {
                "waiting": f"sum(max by (site) (byre_dead_letters_waiting{{{_SITE}}}))",
                "from {{reader}}, last hour": last_hour("byre_dead_letters_total", "reader"),
            },
        ),
    ],
    [
        lines(
            "Jobs, last hour", "{{role}} {{outcome}}", last_hour("byre_jobs_total", "role, outcome")
        ),
        lines(
            "Deliveries, last hour",
            "{{channel}} {{outcome}}",
            last_hour("byre_deliveries_total", "channel, outcome", ""),
            about="For all sites.",
        ),
        lines(
            "Cameras leased", "{{service}}", f"sum by (service) (byre_cameras_leased{{{_SITE}}})"
        ),
    ],
    [
        lines(
            "Cores in use", "{{process}}", rate("process_cpu_seconds_total", "process", _PROCESSES)
        ),
        lines(
            "Memory of the largest replica",
            "{{process}}",
            f"max by (process) (process_resident_memory_bytes{{{_PROCESSES}}})",
            "bytes",
        ),
        lines(
            "Memory of the fullest Redis",
            "{{server}}",
            f"max by (server) (byre_redis_memory_bytes{{{_SITE}}})",
            "bytes",
        ),
    ],
]

_HEATS = f"max by (barn) (byre_heats_open{{{_BARN}}})"
_MOUNTS = f"max by (barn) (byre_mounts_24h{{{_BARN}}})"
HERD = [
    [
        stat("Open heats", f"sum({_HEATS})"),
        stat("Mounts, last 24 h", f"sum({_MOUNTS})"),
        stat("Animals in view", f"sum(max by (barn, pen) (byre_pen_animals{{{_BARN}}}))"),
        stat(
            "Cameras watching",
            f"avg(max by (barn, camera) (byre_camera_watching{{{_BARN}}}))",
            "percentunit",
        ),
    ],
    [
        lines("Open heats", "{{barn}}", _HEATS),
        lines("Mounts, last 24 h", "{{barn}}", _MOUNTS),
        lines(
            "Events, last hour",
            "{{action}}",
            last_hour("byre_events_total", "action", ""),
            about="For all barns.",
        ),
    ],
    [
        pens("Time spent lying", "lying_share", "percentunit"),
        pens("Time spent standing", "standing_share", "percentunit"),
        pens("Time spent moving", "moving_share", "percentunit"),
    ],
    [
        pens("Walked by a cow in an hour", "metres_per_cow_hour", "lengthm"),
        pens("Times that a cow lay down", "lying_bouts"),
        pens("Animals in view", "animals"),
    ],
]


def _look(panel: Panel) -> dict[str, Any]:
    defaults: dict[str, Any] = {"unit": panel.unit, "min": 0}
    if panel.unit == "percentunit":
        defaults["max"] = 1
    options: dict[str, Any] = {"reduceOptions": {"calcs": ["lastNotNull"]}}
    if panel.kind == "timeseries":
        options = {"tooltip": {"mode": "multi", "sort": "desc"}}
    elif panel.kind == "bargauge":
        options |= {"orientation": "horizontal", "displayMode": "basic"}
        # Without it, a lone bar would go unnamed.
        defaults["displayName"] = (
            next(iter(panel.queries)).replace("{{", "${__field.labels.").replace("}}", "}")
        )
    if panel.bad_from is not None:
        steps = [{"color": "green", "value": None}, {"color": "red", "value": panel.bad_from}]
        defaults["thresholds"] = {"mode": "absolute", "steps": steps}
    elif panel.kind != "timeseries":
        defaults["color"] = {"mode": "fixed", "fixedColor": "blue"}
    return {"options": options, "fieldConfig": {"defaults": defaults, "overrides": []}}


def _panels(rows: list[list[Panel]]) -> Iterator[dict[str, Any]]:
    y = 0
    for row in rows:
        width, height = _COLUMNS // len(row), 4 if row[0].kind == "stat" else 8
        for column, panel in enumerate(row):
            now = panel.kind != "timeseries"
            yield {
                "type": panel.kind,
                "title": panel.title,
                "description": panel.about,
                "gridPos": {"x": column * width, "y": y, "w": width, "h": height},
                "datasource": _SOURCE,
                # The slowest scrape, from which Grafana works out $__rate_interval.
                "interval": "1m",
                "targets": [
                    {"refId": ref, "expr": query, "legendFormat": legend}
                    | {"instant": now, "range": not now}
                    for ref, (legend, query) in zip("ABC", panel.queries.items(), strict=False)
                ],
                **_look(panel),
            }
        y += height


def _choice(label: str, metric: str) -> dict[str, Any]:
    return {
        "name": label,
        "type": "query",
        "datasource": _SOURCE,
        "query": f"label_values({metric}, {label})",
        "refresh": 2,
        "sort": 1,
        "multi": True,
        "includeAll": True,
        "allValue": ".*",
        "current": {"text": "All", "value": "$__all"},
    }


def _dashboard(name: str, since: str, rows: list[list[Panel]], *choices: dict[str, Any]) -> str:
    source = {"name": "datasource", "type": "datasource", "query": "prometheus"}
    dashboard = {
        "uid": f"byre-{name}",
        "title": f"Byre {name}",
        "tags": ["byre"],
        "schemaVersion": 39,
        "refresh": "1m",
        "graphTooltip": 1,
        "time": {"from": f"now-{since}", "to": "now"},
        "links": [{"type": "dashboards", "tags": ["byre"], "title": "Byre"}],
        "templating": {"list": [source, *choices]},
        "panels": [{"id": n} | panel for n, panel in enumerate(_panels(rows), 1)],
    }
    return json.dumps(dashboard, indent=1) + "\n"


def _operator_rules() -> str:
    rules = (HERE / "rules.yml").read_text()
    return (
        "# Written by generate.py from rules.yml.\n"
        "apiVersion: monitoring.coreos.com/v1\nkind: PrometheusRule\nmetadata:\n  name: byre\n"
        f"spec:\n{textwrap.indent(rules[rules.index('groups:') :], '  ')}"
    )


def files() -> dict[str, str]:
    return {
        "dashboards/fleet.json": _dashboard("fleet", "24h", FLEET),
        "dashboards/pipeline.json": _dashboard(
            "pipeline", "1h", PIPELINE, _choice("site", 'up{job="byre"}')
        ),
        "dashboards/herd.json": _dashboard("herd", "2d", HERD, _choice("barn", "byre_heats_open")),
        "prometheus-rule.yaml": _operator_rules(),
    }


if __name__ == "__main__":
    for name, text in files().items():
        (HERE / name).write_text(text)

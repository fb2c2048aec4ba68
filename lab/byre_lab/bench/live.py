"""CPU time and memory on RTSP cameras. All that is compared runs at once, on the same streams."""

import json
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import httpx
import psutil
from prometheus_client.parser import text_string_to_metric_families

from byre_ingest.recording import Recording
from byre_lab.drills.cameras import Cameras
from byre_lab.drills.fleet import BYRE, Fleet, Process, answers, free_port, program
from byre_lab.drills.network import Receiver
from byre_shared.config import Camera

#: More cameras than this share their streams, since playing them takes CPU from the same cores.
_MOST_STREAMS = 8
#: Connecting, loading models and each camera's first scan for cows are left out.
_WARM_UP_S = 20
#: How often in a run Byre is asked whether it is overloaded.
_LOOKS = 5
_RATIOS = [("motion-only", "motion"), ("motion-only", "decoding"), ("everything", "decoding")]


class _Byre:
    """`byre up`, with its Redis servers and workers."""

    def __init__(self, fleet: Fleet, name: str, urls: list[str], camera: Camera) -> None:
        self._data, self._receiver = fleet.folder / name, Receiver()
        fleet.callback(self._receiver.close)
        self.overloads: list[float] = []
        scene = camera.scene.model_dump(mode="json", exclude_defaults=True)
        cameras = [{"id": f"cam{n}", "url": url, "scene": scene} for n, url in enumerate(urls)]
        config, port = fleet.folder / f"{name}.yaml", free_port()
        config.write_text(json.dumps({"barns": [{"id": "bench", "cameras": cameras}]}))
        command = [*BYRE, "up", f"--config={config}", f"--data-dir={self._data}", f"--port={port}"]
        command += [f"--webhook=http://{self._receiver.address}/hook"]
        command += ["--motion-only"] * (name == "motion-only")
        env = {"TMPDIR": str(fleet.folder)}
        env |= {name: value for name, value in os.environ.items() if name == "BYRE_WEIGHTS"}
        fleet.start(name, command, lambda: answers(port), env)

    def metric(self, name: str) -> float:
        """Summed over its processes."""
        total = 0.0
        for target in json.loads((self._data / "run" / "targets.json").read_text()):
            if target["labels"]["process"] in ("ingest", "mhi", "classify"):
                url = f"http://{target['targets'][0]}/metrics"
                text = httpx.get(url, timeout=60, trust_env=False).text
                for family in text_string_to_metric_families(text):
                    total += sum(sample.value for sample in family.samples if sample.name == name)
        return total

    def report(self, since_s: float) -> dict[str, Any]:
        delays_s = [
            first.at_s - datetime.fromisoformat(first.body["data"]["started_at"]).timestamp()
            for first, *_ in self._receiver.webhooks("event.created").values()
            if first.at_s > since_s
        ]
        return {
            "alerts": len(delays_s),
            "slowest_alert_s": round(max(delays_s), 1) if delays_s else None,
            "dropped_frames": round(self.metric("byre_dropped_total")),
            "cameras_left_out": round(self.metric("byre_cameras_left_out")),
            "share_without_tracks": sum(self.overloads) / len(self.overloads),
        }


def _start_motion(fleet: Fleet, urls: list[str], size: tuple[int, int], fps: float) -> None:
    """At its leanest: Byre's rate and picture size, with no recording and no web server."""
    lines = [f"width {size[0]}", f"height {size[1]}", f"framerate {round(fps)}", "log_level 4"]
    lines += ["movie_output off", "picture_output off", "webcontrol_port 0", "stream_port 0"]
    for number, url in enumerate(urls):
        (own := fleet.folder / f"camera{number}.conf").write_text(f"netcam_url {url}\n")
        lines.append(f"camera {own}")
    (config := fleet.folder / "motion.conf").write_text("\n".join(lines) + "\n")
    fleet.start("motion", [program("motion", "Motion"), "-n", "-c", str(config)], lambda: True)


def _summed(process: Process, measure: Callable[[psutil.Process], float]) -> float:
    total = 0.0
    for each in process.family():
        with suppress(psutil.NoSuchProcess, psutil.ZombieProcess):
            total += measure(each)
    return total


def _cpu_s(process: Process) -> float:
    """Its own and its children's, living or ended."""
    return _summed(process, lambda each: sum(each.cpu_times()[:4]))


def measure(path: Path, camera: Camera, count: int, systems: list[str]) -> dict[str, Any]:
    """Over one lap of the video, which each stream starts at another place."""
    recording = Recording(path)
    with Fleet() as fleet:
        streams = Cameras(fleet, min(count, _MOST_STREAMS), path)
        urls = list(islice(cycle(streams.urls.values()), count))
        fleet.wait(streams.playing, 30)
        ours = [name for name in systems if name in ("motion-only", "everything")]
        byres = {name: _Byre(fleet, name, urls, camera) for name in ours}
        if "decoding" in systems:
            command = [sys.executable, "-m", "byre_lab.bench.decoding", *urls]
            fleet.start("decoding", command, lambda: True)
        if "motion" in systems:
            size = recording.view(camera).size
            _start_motion(fleet, urls, size, camera.analysis.fps)
        fleet.wait_ready()
        time.sleep(_WARM_UP_S)
        processes = {name: fleet.processes[name] for name in systems}
        before, began_s = {name: _cpu_s(p) for name, p in processes.items()}, time.time()
        for number in range(1, _LOOKS + 1):
            time.sleep(max(began_s + streams.lap_s * number / _LOOKS - time.time(), 0))
            for byre in byres.values():
                byre.overloads.append(byre.metric("byre_overloaded"))
        camera_s = count * (time.time() - began_s)
        costs = {
            name: 1000 * (_cpu_s(p) - before[name]) / camera_s for name, p in processes.items()
        }
        result: dict[str, Any] = {"cameras": count}
        for name, process in processes.items():
            if not process.family():
                raise RuntimeError(f"{name} ended early:\n{process.log.read_text()[-1000:]}")
            megabytes = _summed(process, lambda each: each.memory_full_info().pss) / 1e6
            figures = {"ms_per_s": round(costs[name], 1), "mb": round(megabytes)}
            figures |= byres[name].report(began_s) if name in byres else {}
            result |= {f"{name}_{figure}": value for figure, value in figures.items()}
    for ours_name, peer in _RATIOS:
        if {ours_name, peer} <= costs.keys():
            result[f"{ours_name}_over_{peer}"] = round(costs[ours_name] / costs[peer], 2)
    return {name.replace("-", "_"): value for name, value in result.items()}

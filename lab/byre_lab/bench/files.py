"""CPU time on video files, everything in one process and one run."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import av

import byre_classify.stage
import byre_mhi.stage
from byre_classify.model import load_model
from byre_ingest.recording import Recording
from byre_lab.bench.plain import Plain
from byre_lab.pipeline import Job, analyse
from byre_lab.sim import Barn, Spec
from byre_shared.config import Camera
from byre_shared.messages import Frame
from byre_shared.view import view_of

#: Seeds that nothing was fitted or tuned on.
_SCENES = {
    "busy fisheye, to 600×400": Spec(5_000_000, "overhead", 40, 20, cows=9, disturbances=()),
    "busy 640×360": Spec(5_000_001, "oblique", 40, 20, cows=9, disturbances=()),
    "quiet 640×360": Spec(5_000_002, "oblique", 40, 20, cows=6, activity=0.02, disturbances=()),
}


def _cpu_s(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def _decode(path: Path) -> None:
    with av.open(str(path)) as container:
        container.streams.video[0].codec_context.thread_count = 1
        for _ in container.decode(video=0):
            pass


def _beyond_decoding(path: Path, camera: Camera) -> tuple[float, float, int]:
    """CPU seconds from a decoded picture to the SVM: Byre's, the plain version's; and frames."""
    view = view_of(camera.scene, Recording(path).source_size)
    mhi = byre_mhi.stage.open_stage(camera, motion_only=True, weights=None)
    classify = byre_classify.stage.open_stage("barn", camera, motion_only=True, weights=None)
    plain = Plain(camera.analysis, view, load_model().svms["walking"])
    byre_s, plain_s, count = 0.0, 0.0, 0
    with av.open(str(path)) as container:
        container.streams.video[0].codec_context.thread_count = 1
        for picture in container.decode(video=0):
            t_s = count / camera.analysis.fps
            if (picture.time or 0) < t_s - 0.01:
                continue
            luma, bgr = picture.to_ndarray(format="gray"), picture.to_ndarray(format="bgr24")
            start = time.process_time()
            for message in mhi.process(Frame(t_s, view.source_size, view.apply(luma))):
                classify.process(message)
            middle = time.process_time()
            plain.update(bgr)
            byre_s, plain_s = byre_s + middle - start, plain_s + time.process_time() - middle
            count += 1
    return byre_s, plain_s, count


def measure(name: str, path: Path, camera: Camera, network: bool) -> dict[str, Any]:
    jobs = {"motion_only": Job(path, "barn", camera, motion_only=True)}
    if network:
        jobs["everything"] = Job(path, "barn", camera, motion_only=False)
    analyse(jobs["motion_only"])  # loads the model and builds the map, which a camera does once
    byre_s, plain_s, frames = _beyond_decoding(path, camera)
    totals = {"decoding": _cpu_s(lambda: _decode(path))}
    totals |= {mode: _cpu_s(lambda job=job: analyse(job)) for mode, job in jobs.items()}  # type: ignore[misc]
    seconds = frames / camera.analysis.fps
    return {
        "video": name,
        "frame_ms": round(1000 * byre_s / frames, 2),
        "plain_frame_ms": round(1000 * plain_s / frames, 2),
        "frame_over_plain": round(byre_s / plain_s, 2),
        **{f"{mode}_ms_per_s": round(1000 * cpu / seconds, 1) for mode, cpu in totals.items()},
        **{f"{mode}_over_decoding": round(totals[mode] / totals["decoding"], 2) for mode in jobs},
    }


def on_simulated_video(network: bool) -> Iterator[dict[str, Any]]:
    with TemporaryDirectory() as folder:
        for name, spec in _SCENES.items():
            barn = Barn(spec)
            path = barn.record(Path(folder) / "barn.mp4").path
            yield measure(
                name, path, Camera(id="bench", scene=barn.scene(spec.view == "overhead")), network
            )

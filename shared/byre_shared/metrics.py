"""What the services report to Prometheus."""

from contextlib import AbstractContextManager
from typing import Literal

from prometheus_client import Counter, Gauge, Histogram

Step = Literal[
    "decode",
    "undistort",
    "mhi",
    "track",
    "features",
    "classify",
    "close_ups",
    "look",
    "clip",
    "deliver",
]

STAGE_SECONDS = Histogram(
    "byre_stage_seconds",
    "Time taken by one step of the pipeline",
    ["stage"],
    buckets=(0.0002, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 2.5, 10, 30),
)
FRAME_TO_ALERT_SECONDS = Histogram(
    "byre_frame_to_alert_seconds",
    "Time from the capture of an event's first frame to the delivery of its alert",
    buckets=(2, 5, 8, 10, 12, 15, 20, 30, 60, 300, 3600),
)
STREAM_LAG_SECONDS = Gauge(
    "byre_stream_lag_seconds", "How long the messages last read had waited", ["reader"]
)
DROPPED = Counter(
    "byre_dropped_total", "Frames or other messages shed before they were read", ["reader"]
)
OVERLOADED = Gauge("byre_overloaded", "1 while mhi is behind, and leaves out tracks to keep up")
CAMERAS_LEFT_OUT = Gauge("byre_cameras_left_out", "Cameras that ingest leaves out to keep up")
DEAD_LETTERS = Counter("byre_dead_letters_total", "Messages that failed their reader", ["reader"])
CAMERAS_LEASED = Gauge("byre_cameras_leased", "Cameras that this replica holds", ["service"])
JOBS = Counter("byre_jobs_total", "Jobs that this worker has run", ["role", "outcome"])


def timed(step: Step) -> AbstractContextManager[object]:
    return STAGE_SECONDS.labels(step).time()

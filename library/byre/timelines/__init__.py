"""From a heap of files to one timeline for each camera."""

from byre.timelines.timeline import CameraTimeline

__all__ = ["CameraTimeline"]

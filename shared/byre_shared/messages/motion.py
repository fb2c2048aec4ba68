"""From mhi to classify: what the motion history found."""

from msgspec import Struct


class Candidate(Struct, frozen=True, tag=True):
    t_s: float

"""Fits the motion filters of `byre_mhi.filters` on simulated barns."""

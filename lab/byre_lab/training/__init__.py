"""Fits the SVMs and the second look."""

"""Turns candidates and tracks into events."""

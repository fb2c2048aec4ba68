"""Turns frames into motion history, candidate series and box tracks."""

"""Stores events, groups mounts into heats, delivers alerts and serves the API."""

"""Carries a remote barn's news to the hub, and its config back. `hub` is the hub's end."""

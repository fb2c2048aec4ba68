"""The HTTP API. Each module is one router."""

"""Lengths of time, in seconds."""

HOUR_S = 3600
DAY_S = 86_400


def lasting(seconds: float) -> str:
    """As a message gives it, such as `1 d 3 h` or `2 h 5 min`."""
    minutes = max(round(seconds / 60), 1)
    parts = {"d": minutes // 1440, "h": minutes // 60 % 24, "min": minutes % 60}
    return " ".join(f"{number} {unit}" for unit, number in parts.items() if number)

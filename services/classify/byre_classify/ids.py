"""Event ids."""

import hashlib

from byre_shared.arrays import Box


def event_id(barn: str, camera: str, action: str, start_s: float, box: Box) -> str:
    """The same for the same frames, so that a replay makes no second event."""
    key = f"{barn}/{camera}/{action}/{start_s:.2f}/{[round(edge) for edge in box]}"
    return hashlib.blake2b(key.encode(), digest_size=10).hexdigest()

"""Keeps a stream's address from the browser, where the camera has put a password into it.

Some makers put a hash of the password there, so it cannot be taken out and put back. The browser
gets a stand-in, and sends that to try the camera or to save it.
"""

import secrets
import threading

from byre_shared.config.addresses import Address

#: Both streams of every channel of four large recorders.
MOST_KEPT = 1024

_by_stand_in: dict[str, str] = {}
_lock = threading.Lock()


def to_show(url: str, password: str) -> str:
    address = Address.of(url)
    if not (address.has_secret_path or address.has_in_path(password)):
        return url
    stand_in = address._replace(path=f"/…{secrets.token_hex(8)}").url
    with _lock:
        _by_stand_in[stand_in] = url
        if len(_by_stand_in) > MOST_KEPT:
            del _by_stand_in[next(iter(_by_stand_in))]
    return stand_in


def whole(text: str) -> str:
    """The address that `text` stands for, or else `text`. A stand-in holds only for its host."""
    return _by_stand_in.get(text, text)

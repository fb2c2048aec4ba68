"""What the two ends of the relay agree on. A change that an older end can't read needs a v2."""

import zlib
from typing import Any

import msgspec

from byre_shared.messages import ClipResult

PREFIX = "/relay/v1"
#: Names the release that a barn runs. The first release does not send it.
VERSION_HEADER = "Byre-Version"
#: Of one request's body, so that a link which keeps dropping still gets each through.
PART_BYTES = 200_000
#: A clip with its snapshot, or a still, may take this many parts: 32 MB.
MOST_PARTS = 160
MOST_MOUNTS, MOST_ROUTINE = 20, 500
#: A message that is longer is not one of Byre's.
MESSAGE_BYTES = 50_000
#: A barn sends its standing problems this often while it has any, and at most so many.
PROBLEMS_EVERY_S, MOST_PROBLEMS = 30, 40


class Receipt(msgspec.Struct):
    """The hub has on disk every message of the batch that it does not refuse."""

    #: The reason for each, by its place in the batch.
    refused: dict[int, str]


class Clip(msgspec.Struct):
    result: ClipResult
    mp4: bytes = b""
    snapshot: bytes = b""


class Still(msgspec.Struct):
    camera: str
    jpeg: bytes


class BarnConfig(msgspec.Struct):
    """A barn's share of the hub's config."""

    #: A whole `byre.yaml`, in which each model file is named `file_name(its digest)`.
    config: dict[str, Any]
    #: The SHA-256 of each of those files.
    files: list[str]


def file_name(digest: str) -> str:
    return f"hub-models/{digest}.npz"


def pack(bodies: list[bytes]) -> bytes:
    """Messages travel as they lie on the stream, so a barn needs to understand none of them."""
    return zlib.compress(msgspec.msgpack.encode(bodies))


def unpack(data: bytes) -> list[bytes]:
    """Raises ValueError."""
    most = 2 * PART_BYTES
    try:
        return msgspec.msgpack.decode(zlib.decompressobj().decompress(data, most), type=list[bytes])
    except zlib.error, msgspec.DecodeError:
        raise ValueError(f"not a deflated list of messages, of at most {most:,} bytes") from None

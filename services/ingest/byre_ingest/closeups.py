"""Close-ups from the source picture: out of a camera's buffered video, or out of a file."""

import math
from collections import deque
from collections.abc import Sequence
from pathlib import Path

from redis import Redis

from byre_ingest import buffer
from byre_ingest.buffer import Chunk
from byre_ingest.decoding import pictures_of
from byre_ingest.footage import Footage
from byre_shared.arrays import Array
from byre_shared.config import Camera
from byre_shared.messages import CloseUpRequest
from byre_shared.streams import CameraKey
from byre_shared.vision.squares import square_about

#: A picture stands for a shot from just before its time, until this long after.
_EARLY_S, _LATE_S = 0.02, 0.5
#: A picture may be decoded from packets that are shown this much later.
_REORDER_S = 1.0
#: No request reaches further back than this from the one before it.
_KEEP_S = 30.0
#: This bounds a file that hardly ever has a keyframe.
_MOST_CHUNKS = 500


def cut(chunks: Sequence[Chunk], request: CloseUpRequest) -> list[Array]:
    shots, squares = deque(request.shots), []
    for t_s, picture in pictures_of(chunks):
        while shots and t_s >= shots[0][0] - _EARLY_S:
            wanted_s, (x1, y1, x2, y2) = shots.popleft()
            if t_s <= wanted_s + _LATE_S:
                across, down = (
                    a / b for a, b in zip(picture.size, request.source_size, strict=True)
                )
                box = x1 * across, y1 * down, x2 * across, y2 * down
                squares.append(square_about(picture.grey(), box))
        if not shots:
            break
    return squares


def _span(request: CloseUpRequest) -> tuple[float, float]:
    return request.shots[0][0] - _EARLY_S, request.shots[-1][0] + _REORDER_S


def from_buffer(media: Redis, camera: CameraKey, request: CloseUpRequest) -> list[Array]:
    return cut(buffer.between(media, camera, *_span(request)), request)


class FromFile:
    """Reads on through the files as the requests do, and decodes only what they ask for."""

    def __init__(self, video: Path | Footage, camera: Camera, from_s: float = -math.inf) -> None:
        footage = Footage.of(video, camera.source_fps) if isinstance(video, Path) else video
        self._unread = footage.chunks(camera, from_s)
        self._recent: deque[Chunk] = deque(maxlen=_MOST_CHUNKS)

    def __call__(self, request: CloseUpRequest) -> list[Array]:
        start_s, end_s = _span(request)
        while not self._recent or self._recent[-1].packets[-1].t_s < end_s:
            if (chunk := next(self._unread, None)) is None:
                break
            if _starts_by(chunk, start_s - _KEEP_S):
                self._recent.clear()
            self._recent.append(chunk)
        chunks = list(self._recent)
        first = max((n for n, chunk in enumerate(chunks) if _starts_by(chunk, start_s)), default=0)
        self._forget_before(start_s - _KEEP_S)
        return cut(chunks[first:], request)

    def close(self) -> None:
        self._unread.close()

    def _forget_before(self, t_s: float) -> None:
        last = max((n for n, chunk in enumerate(self._recent) if _starts_by(chunk, t_s)), default=0)
        for _ in range(last):
            self._recent.popleft()


def _starts_by(chunk: Chunk, t_s: float) -> bool:
    """Whether decoding from this chunk on gives the pictures from `t_s` on."""
    return chunk.packets[0].is_keyframe and chunk.packets[0].t_s <= t_s

"""The Redis streams between the services, and how to write to them.

Each stream has one consumer group, which deletes what it has acknowledged. So a stream's length
is its backlog, and the limits below matter only while a reader is down or overloaded.
"""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from pydantic import SecretStr
from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.client import Pipeline
from redis.retry import Retry

from byre_shared.errors import InputError
from byre_shared.messages import CameraStatus, ClipResult, Event, Message, encode


class Stream(NamedTuple):
    key: str
    #: The oldest entries beyond this many are shed. None: never.
    limit: int | None = None


class CameraKey(NamedTuple):
    barn: str
    camera: str

    def __str__(self) -> str:
        return f"{self.barn}/{self.camera}"


#: Mounts and near misses.
MOUNTS = Stream("byre:mounts")
#: The same events again, for ingest to cut their clips.
CLIP_REQUESTS = Stream("byre:clip-requests", 10_000)
CLIPS = Stream("byre:clips")
STATUS = Stream("byre:status", 100_000)
#: Routine events and time budgets.
ACTIVITY = Stream("byre:activity", 200_000)
#: All that notify reads, the most urgent first.
TO_NOTIFY = (MOUNTS, CLIPS, STATUS, ACTIVITY)

#: A camera's status is sent again this often while it stays the same.
HEARTBEAT_S = 30.0

#: A key on the media server, which is there while ingest can't decode as fast as video comes, or
#: leaves out cameras.
INGEST_BEHIND = "byre:ingest-behind"
#: Another, which is there while mhi is so overloaded that it has left off tracking.
MHI_OVERLOADED = "byre:mhi-overloaded"

#: The field of an entry that holds its encoded message.
BODY = b"m"


def frames(camera: CameraKey) -> Stream:
    """On the media server. Half a minute at 4 fps, which is at most 29 MB."""
    return Stream(f"byre:frames:{camera}", 120)


def candidates(camera: CameraKey) -> Stream:
    return Stream(f"byre:candidates:{camera}", 2000)


def connect(url: SecretStr, timeout_s: float | None = 10) -> Redis:
    """A client that fails at once in an outage, since each caller knows best how to wait."""
    try:
        return Redis.from_url(
            url.get_secret_value(),
            protocol=2,
            socket_timeout=timeout_s,
            retry=Retry(NoBackoff(), 1),
        )
    except ValueError:
        raise InputError("a Redis URL must be redis://HOST:PORT, rediss:// or unix://") from None


def answers(url: SecretStr) -> bool:
    """Whether the server is up. Raises `InputError` if it is one that Byre cannot use."""
    with suppress(RedisError), connect(url) as redis:
        about: Any = redis.info()
        version = str(about["redis_version"])
        if int(version.partition(".")[0]) < 7:
            raise InputError(f"Byre needs Redis 7 or later, and this is {version}")
        if about.get("cluster_enabled"):
            raise InputError(
                "this Redis is in cluster mode, in which one command cannot read several "
                "streams; give Byre a server with cluster mode off"
            )
        return bool(redis.ping())
    return False


def publish(redis: Redis, messages: Iterable[Message]) -> None:
    """Send messages to notify, all or none."""
    with redis.pipeline() as pipeline:
        for message in messages:
            body = encode(message)
            for stream in _streams_of(message):
                add(pipeline, stream, {BODY: body})
        pipeline.execute()


def add(pipeline: Pipeline, stream: Stream, fields: dict[bytes, bytes]) -> None:
    pipeline.xadd(stream.key, {**fields}, maxlen=stream.limit, approximate=False)  # type: ignore[dict-item]


def _streams_of(message: Message) -> tuple[Stream, ...]:
    match message:
        case Event(action="mounting"):
            return MOUNTS, CLIP_REQUESTS
        case ClipResult():
            return (CLIPS,)
        case CameraStatus():
            return (STATUS,)
    return (ACTIVITY,)

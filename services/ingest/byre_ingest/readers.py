"""Whether the later services read what a camera gives, and how far behind they are."""

from collections.abc import Sequence
from typing import NamedTuple

from redis import Redis

from byre_shared.runner.group import Entry
from byre_shared.streams import Stream


class Backlog(NamedTuple):
    #: The age of the oldest entry that has not been read.
    waited_s: float = 0
    #: There was one at the look before too, and nothing has been read since.
    stalled: bool = False


class Readers:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        #: For each stream with unread entries: how far its reader had got at the last look.
        self._behind: dict[Stream, bytes] = {}

    def backlogs(self, streams: Sequence[Stream]) -> list[Backlog]:
        last_read = self._last_read(streams)
        with self._redis.pipeline(transaction=False) as pipeline:
            for stream in streams:
                pipeline.xrange(stream.key, b"(" + last_read[stream], count=1)
            oldest_unread = pipeline.execute()
        before, self._behind = self._behind, {}
        backlogs = dict.fromkeys(streams, Backlog())
        for stream, found in zip(streams, oldest_unread, strict=True):
            if found:
                self._behind[stream] = last_read[stream]
                stalled = before.get(stream) == last_read[stream]
                backlogs[stream] = Backlog(Entry(stream.key, *found[0]).waited_s, stalled)
        return [backlogs[stream] for stream in streams]

    def _last_read(self, streams: Sequence[Stream]) -> dict[Stream, bytes]:
        with self._redis.pipeline(transaction=False) as pipeline:
            for stream in streams:
                pipeline.xinfo_groups(stream.key)
            replies = pipeline.execute(raise_on_error=False)
        # A missing stream gives an error, and one that nobody has ever read has no group.
        return {
            stream: groups[0]["last-delivered-id"] if isinstance(groups, list) and groups else b"0"
            for stream, groups in zip(streams, replies, strict=True)
        }

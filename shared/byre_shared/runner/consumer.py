"""Reading the streams that belong to no camera, shared among any number of replicas."""

import threading
import time
from collections.abc import Callable, Sequence

from redis import RedisError

from byre_shared.messages import Message, decode
from byre_shared.runner.dead_letters import MOST_DELIVERIES, bury
from byre_shared.runner.group import Entry, Group, replica_name
from byre_shared.runner.process import Outage
from byre_shared.settings import Settings
from byre_shared.streams import BODY, Stream, connect

_BATCH = 200
_RETRY_S = 0.5
_GATHER_S = 0.25


class Consumer:
    """Hands batches to `handle` at least once, and acknowledges each when `handle` returns.

    A batch comes from one stream, and earlier `streams` go first. `handle` must take all of it or
    none. If it raises one of `outages`, the batch is retried for as long as it takes. If it raises
    anything else, the messages are tried one by one, and those that fail become dead letters.

    Those of `streams` that are `unhurried` wait a moment for more, which makes for fewer batches.
    """

    def __init__(
        self,
        settings: Settings,
        name: str,
        streams: Sequence[Stream],
        handle: Callable[[list[Message]], None],
        outages: tuple[type[Exception], ...] = (),
        unhurried: Sequence[Stream] = (),
    ) -> None:
        self._redis = connect(settings.events_redis_url)
        self._group = Group(self._redis, name, replica_name(settings))
        self._streams = [stream.key for stream in streams]
        self._urgent = [stream.key for stream in streams if stream not in unhurried]
        self._gather_until_s = 0.0
        self._handle = handle
        self._outages: tuple[type[Exception], ...] = (RedisError, *outages)
        self._outage = Outage(f"the work of {name}", *self._outages)
        self._idle_s = settings.lease_s
        self._claim_at_s = 0.0
        self._batches: list[list[Entry]] = []

    def run(self, stop: threading.Event) -> None:
        while not stop.is_set():
            with self._outage.tolerated():
                self._batches = self._batches or self._fetch()
                while self._batches:
                    self._work()
            if self._outage.ongoing:
                stop.wait(_RETRY_S)

    def _fetch(self) -> list[list[Entry]]:
        if time.monotonic() < self._claim_at_s:
            return self._read()
        # One at a time, so that a message which kills its reader takes few others with it.
        left = [[e] for stream in self._streams for e in self._group.claim(stream, self._idle_s)]
        self._claim_at_s = time.monotonic() + self._idle_s / 4
        return left

    def _read(self) -> list[list[Entry]]:
        gathering = time.monotonic() < self._gather_until_s
        batches = self._group.read(self._urgent if gathering else self._streams, _BATCH)
        sizes = [len(batch) for batch in batches if batch[0].stream not in self._urgent]
        if sizes and max(sizes) < _BATCH:
            self._gather_until_s = time.monotonic() + _GATHER_S
        return batches

    def _work(self) -> None:
        batch = self._batches[0]
        try:
            if batch[0].deliveries > MOST_DELIVERIES:
                bury(self._redis, self._group.name, batch[0])
            else:
                self._handle([decode(entry.fields[BODY]) for entry in batch])
        except self._outages:
            self._group.excuse(entry for waiting in self._batches for entry in waiting)
            raise
        except Exception as error:
            if len(batch) > 1:
                self._batches[:1] = [[entry] for entry in batch]
                return
            bury(self._redis, self._group.name, batch[0], error)
        self._group.acknowledge(batch)
        del self._batches[0]

"""Background jobs, run by rq. Each role has a queue, and a list of what it may call."""

from collections.abc import Callable
from typing import Any, Literal

from redis import Redis, RedisError
from rq import Queue, SimpleWorker
from rq.job import Job
from rq.serializers import JSONSerializer
from rq.utils import import_attribute

from byre_shared import streams
from byre_shared.errors import InputError
from byre_shared.metrics import JOBS
from byre_shared.receipts import Receipt
from byre_shared.runner.health import Health, serving
from byre_shared.settings import Settings

Role = Literal["clip", "deliver", "train"]

#: rq would call any function that a job names.
ALLOWED: dict[Role, tuple[str, ...]] = {
    "clip": ("byre_ingest.clips.make_clip",),
    "deliver": ("byre_notify.alerts.jobs.deliver",),
    "train": ("byre.refit.refit", "byre.refit_finder.refit_finder"),
}
_TIMEOUT_S: dict[Role, int] = {"clip": 120, "deliver": 120, "train": 1800}
_KEEP_FAILED_S = 86_400


class _Worker(SimpleWorker):
    """Runs jobs in its own process, so that imports are paid for once and metrics add up."""

    def subscribe(self) -> None:
        """Take no commands through Redis. Closing that channel can hang for a minute."""


def queue_of(redis: Redis, role: Role) -> Queue:
    return Queue(role, connection=redis, serializer=JSONSerializer)


def _role_of(function: str) -> Role:
    (role,) = (role for role, functions in ALLOWED.items() if function in functions)
    return role


def enqueue(redis: Redis, function: str, *args: object, receipt: Receipt | None = None) -> None:
    """Have a worker call `function(*args)` once. Arguments must be JSON.

    A job dies with its worker, so the caller keeps a record of its own and asks again. Where the
    job itself leaves no sign of having run, a `receipt` tells the caller.
    """
    role = _role_of(function)
    queue_of(redis, role).enqueue_call(
        function,
        args,
        timeout=_TIMEOUT_S[role],
        result_ttl=0,
        failure_ttl=_KEEP_FAILED_S,
        meta={"receipt": receipt.name} if receipt else None,
    )


def see_to(redis: Redis, receipt: Receipt, function: str, *args: object) -> bool:
    """Whether the work is done. Call it again and again until then, and a lost job is replaced.

    Jobs are queued one at a time. While one waits, there is no telling it from a lost one.
    """
    if receipt.done:
        return True
    if not receipt.in_hand and queue_of(redis, _role_of(function)).is_empty():
        enqueue(redis, function, *args, receipt=receipt)
    return False


def work(settings: Settings, role: Role, *, burst: bool = False) -> None:
    """Run a role's jobs until SIGTERM or SIGINT, or with `burst` until none is left."""

    class AllowedJob(Job):
        # Callbacks would be another way to name a function.
        success_callback = failure_callback = stopped_callback = None

        @property
        def func(self) -> Callable[..., Any]:
            if self.instance or self.func_name not in ALLOWED[role]:
                raise PermissionError(f"a {role} worker may not call {self.func_name}")
            return import_attribute(self.func_name)

        def perform(self) -> None:
            if "receipt" not in self.meta:
                self._perform_and_count()
            elif not (receipt := Receipt(self.connection, self.meta["receipt"])).done:
                with receipt.working(settings.lease_s):
                    self._perform_and_count()

        def _perform_and_count(self) -> None:
            outcome = "failed"
            try:
                super().perform()
                outcome = "done"
            finally:
                JOBS.labels(role, outcome).inc()

    for outcome in ("done", "failed"):
        JOBS.labels(role, outcome)
    if role != "train":  # which is rare, large, and in no hurry
        for function in ALLOWED[role]:
            import_attribute(function)
    redis = streams.connect(settings.events_redis_url, timeout_s=None)
    with serving(settings, Health(streams.connect(settings.events_redis_url))):
        try:
            _Worker(
                [role],
                connection=redis,
                serializer=JSONSerializer,
                job_class=AllowedJob,
                log_job_description=False,
            ).work(burst=burst, logging_level="WARNING")
        except RedisError as error:
            raise InputError(f"the events Redis does not answer: {error}") from None

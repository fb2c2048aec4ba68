"""Whatever weakens Byre, apart from cameras that are not watching."""

import re
from collections.abc import Iterator

from fastapi import APIRouter
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from pydantic import Field
from redis import Redis

from byre_notify.alerts import receivers
from byre_notify.api.callers import Viewer
from byre_notify.api.shapes import Page
from byre_notify.herd import pens
from byre_notify.storage import nightly
from byre_notify.storage.context import Context
from byre_notify.storage.resources import Resource
from byre_notify.storage.tokens import Access
from byre_shared import problem_board
from byre_shared.config.base import Id
from byre_shared.problems import Problem

_CAMERA = re.compile(r"(?<=\b[Cc]amera )[\w.-]*\w")


class StandingProblem(Resource):
    key: str = Field(examples=["config"])
    """Stays the same while the problem lasts."""
    barn: str | None = Field(examples=["home"])
    """Null if it concerns the whole site."""
    text: str = Field(examples=["The last edit to the config was refused."])


def _gather(context: Context, redis: Redis) -> list[Problem]:
    return [
        *_stuck_alerts(context),
        *_cameras_without_secrets(context),
        *receivers.problems_of_receivers(context),
        *pens.problems_of_recipients(context),
        *nightly.problems_of_job(context),
        *problem_board.read(redis),
    ]


def _may_see(context: Context, access: Access, problem: Problem) -> bool:
    """A problem of the whole site may name any of its barns."""
    return all(map(access.sees, [problem.barn] if problem.barn else context.barns))


def _cameras_without_secrets(context: Context) -> Iterator[Problem]:
    for barn, camera in context.config.cameras():
        if why := camera.missing_secret:
            cost = "its barn's box gets no new config" if barn.remote else "it is not watched"
            text = f"Camera {camera.label} lacks a secret, so {cost}: {why}."
            yield Problem(f"secret/{camera.id}", text, barn.id)


def _with_names(context: Context, problem: Problem) -> str:
    """The services that watch know a camera only by its id."""
    barn = problem.barn or ""
    return _CAMERA.sub(lambda found: context.camera_name(barn, found[0]), problem.text)


def _stuck_alerts(context: Context) -> Iterator[Problem]:
    for barn, oldest_s, outcome in receivers.stuck(context):
        why = f"A receiver fails: {outcome}" if outcome else "The deliver worker is not sending"
        since = context.clock(barn, oldest_s)
        yield Problem("alerts", f"Alerts have been stuck since {since}. {why.rstrip('.')}.", barn)


class ProblemMetrics(Collector):
    """Without a token there is only their number, since a key may name a barn or a camera."""

    def __init__(self, context: Context, redis: Redis, access: Access | None) -> None:
        self._context, self._redis, self._access = context, redis, access

    def collect(self) -> Iterator[Metric]:
        found = _gather(self._context, self._redis)
        yield GaugeMetricFamily("byre_problems", "Standing problems", len(found))
        each = GaugeMetricFamily("byre_problem", "1 while it stands", labels=["barn", "key"])
        for problem in found:
            if self._access and _may_see(self._context, self._access, problem):
                each.add_metric([problem.barn or "", problem.key], 1)
        yield each


def routes(redis: Redis) -> APIRouter:
    router = APIRouter(tags=["Barns"])

    @router.get("/problems")
    def list_problems(caller: Viewer, barn: Id | None = None) -> Page[StandingProblem]:
        """What weakens Byre now. Those of the whole site need a token that sees every barn."""
        with caller.read() as context:
            items = [
                StandingProblem(key=each.key, barn=each.barn, text=_with_names(context, each))
                for each in _gather(context, redis)
                if _may_see(context, caller.access, each)
                and (not barn or each.barn in (None, barn))
            ]
        return Page(items=items)

    return router

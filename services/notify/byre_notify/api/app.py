"""Puts the API, the probes and the web app together."""

import threading
from collections import Counter
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import APIRouter, FastAPI, Response
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from redis import Redis, RedisError
from sqlalchemy import select
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from byre_notify.api import (
    admin,
    barns,
    camera_search,
    changes,
    coats,
    config,
    cows,
    downloads,
    events,
    feed,
    finders,
    heats,
    herd_list,
    hints,
    pens,
    phones,
    problems,
    reference,
    relay,
    setup,
    standing_problems,
    upkeep,
)
from byre_notify.api.callers import BURST, REQUESTS_PER_S, MaybeCaller, RateLimit
from byre_notify.api.stored_metrics import StoredState
from byre_notify.storage.site import DATABASE_OUTAGES, Site
from byre_shared.site_state import PATIENCE_S
from byre_shared.streams import connect

MAX_BODY_BYTES = 256_000
#: For the one request that carries a picture.
MAX_PICTURE_BODY_BYTES = 8_000_000
#: By the last word of the path.
_LARGER_BODIES = {"marks": MAX_PICTURE_BODY_BYTES, "import": herd_list.MAX_BYTES}
_DESCRIPTION = f"""Cows, heats, events, cameras and time budgets from Byre's barns.

Send a bearer token. Times are RFC 3339, in UTC. Errors are `application/problem+json`.
A token may make {REQUESTS_PER_S} requests a second, in bursts of {BURST}, and hold
{feed.MOST_FEEDS} live feeds. A request's body may be {MAX_BODY_BYTES:,} bytes, or
{MAX_PICTURE_BODY_BYTES:,} with a picture."""
#: By a page on another origin.
_READABLE_HEADERS = ["Byre-Change", "Byre-Left-Out", "Content-Disposition", "ETag", "Retry-After"]
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' blob:; object-src 'none'; base-uri 'none'; "
        "form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "private, no-cache",
}


class _Guard:
    """Holds each request to its size, and gives each answer the headers that protect a browser."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        # A body of undeclared length is held to the larger limit, by FastAPI.
        most = _LARGER_BODIES.get(scope["path"].rpartition("/")[2], MAX_BODY_BYTES)
        length = Headers(scope=scope).get("content-length", "")
        too_long = length.isdecimal() and int(length) > most
        app = problems.problem(413, f"the body is over {most:,} bytes") if too_long else self._app
        return await app(scope, receive, with_headers)


def _probes(site: Site, redis: Redis, board: Redis) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    @router.get("/healthz")
    async def healthz() -> dict[str, bool]:
        return {"ok": True}

    @router.get("/readyz")
    def readyz(response: Response) -> dict[str, bool]:
        try:
            with site.database.read() as session:
                session.execute(select(1))
            redis.ping()
        except (RedisError, *DATABASE_OUTAGES):
            response.status_code = 503
            return {"ok": False}
        return {"ok": True}

    @router.get("/metrics")
    def metrics(caller: MaybeCaller) -> Response:
        access = caller.access if caller and caller.access.has_role("viewer") else None
        text = generate_latest()
        with suppress(*DATABASE_OUTAGES), site.read() as context:
            text += generate_latest(StoredState(context, access))
            text += generate_latest(standing_problems.ProblemMetrics(context, board, access))
        return Response(text, media_type=CONTENT_TYPE_LATEST)

    return router


def create_app(site: Site, first_token: str, redis: Redis, stop: threading.Event) -> FastAPI:
    app = FastAPI(
        title="Byre",
        version=version("byre"),
        description=_DESCRIPTION,
        docs_url=None,
        redoc_url=None,
        max_body_size=MAX_PICTURE_BODY_BYTES,
        generate_unique_id_function=lambda route: route.name,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.site, app.state.first_token, app.state.stop = site, first_token, stop
    app.state.rate_limit, app.state.feeds = RateLimit(), Counter()
    problems.install(app)
    app.add_middleware(_Guard)
    if origins := site.settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=_READABLE_HEADERS,
        )
    herd = events, heats, cows, coats, herd_list, changes, hints
    settings = config, camera_search, admin, phones, upkeep
    for module in (*herd, barns, pens, setup, finders, feed, downloads, *settings):
        app.include_router(module.router, prefix="/api/v1", responses=problems.RESPONSES)
    board = connect(site.settings.events_redis_url, PATIENCE_S)
    app.include_router(
        standing_problems.routes(board), prefix="/api/v1", responses=problems.RESPONSES
    )
    app.include_router(_probes(site, redis, board))
    app.include_router(relay.routes(site, redis))

    @app.get("/api/v1/openapi.json", include_in_schema=False)
    def openapi() -> dict[str, Any]:
        return app.openapi()

    web = Path(__file__).parents[1] / "web"

    @app.get("/", include_in_schema=False)
    async def index() -> Response:
        return FileResponse(web / "index.html")

    reference.install(app, web)
    app.mount("/app", StaticFiles(directory=web))
    return app

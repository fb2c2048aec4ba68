"""The API's reference page. Swagger UI is served from here, so that it needs no internet."""

from pathlib import Path

from fastapi import FastAPI, Response
from fastapi.responses import FileResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles


def install(app: FastAPI, web: Path) -> None:
    # FastAPI's own page has an inline script, which the content security policy refuses.
    @app.get("/api/docs", include_in_schema=False)
    async def reference() -> Response:
        return FileResponse(web / "reference.html")

    @app.get("/docs", include_in_schema=False)
    async def where_fastapi_has_it() -> Response:
        return RedirectResponse("api/docs")

    app.mount("/api/swagger-ui", StaticFiles(packages=[("fastapi_swagger", "resources")]))

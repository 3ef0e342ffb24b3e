"""The ASGI application: the API, the probes, the metrics and the pages."""

from importlib import metadata, resources

from fastapi import Request, Response
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from livegate.errors import BadRequest, LivegateError, Unavailable
from livegate.http import openapi
from livegate.http.api import add_api
from livegate.http.browsers import SecurityHeaders
from livegate.http.problems import Problem
from livegate.serving.inputs import credential_in
from livegate.serving.service import Service

_WEB = resources.files("livegate") / "web"


def create_app(service: Service) -> ASGIApp:
    app = FastAPIOffline(
        title="livegate",
        summary="Face anti-spoofing for sign-ups and kiosks.",
        version=metadata.version("livegate"),
        redoc_url=None,
        # FastAPI's exporters would send out exceptions' text, which may quote an upload.
        telemetry=dict.fromkeys(("tracing", "metrics", "logs", "auto_configure"), False),
    )
    api = add_api(app, service)

    @app.head("/healthz", include_in_schema=False)
    @app.get("/healthz")
    async def health() -> dict[str, str]:
        """200 while the process answers."""
        return {"status": "ok"}

    @app.head("/readyz", include_in_schema=False)
    @app.get("/readyz")
    async def readiness() -> dict[str, str]:
        """200 when warm; 503 before that, and while draining."""
        if service.state != "ready":
            raise Unavailable(f"the server is {service.state}")
        return {"status": "ready"}

    @app.get("/metrics", response_class=Response, **openapi.WITH_KEY)
    async def metrics(request: Request) -> Response:
        """Prometheus metrics."""
        service.access.require_key(credential_in(request.headers))
        return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(str(_WEB / "index.html"))

    app.mount("/static", StaticFiles(directory=str(_WEB / "static")))

    @app.exception_handler(LivegateError)
    async def refused(_: Request, error: LivegateError) -> Response:
        return Problem.of(error).response()

    @app.exception_handler(HTTPException)
    async def no_such_route(_: Request, error: HTTPException) -> Response:
        cause = BadRequest("no such route or method: see /docs")
        return Problem.of(cause, status=error.status_code).response(error.headers)

    openapi.add_bearer_scheme(app)
    if origins := service.settings.allowed_origins:
        api = CORSMiddleware(
            api,
            allow_origins=origins,
            allow_methods=["GET", "POST"],
            allow_headers=["authorization", "x-api-key", "x-request-id"],
            expose_headers=["retry-after", "x-request-id"],
        )
    return SecurityHeaders(api)

"""The routes under /v1."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from functools import partial
from typing import Any, TypeVar

from fastapi import FastAPI, Request, Response, WebSocket
from pydantic import BaseModel
from starlette.types import ASGIApp, Receive, Scope, Send

from livegate.errors import BadRequest, LivegateError
from livegate.http import openapi
from livegate.http.browsers import check_origin
from livegate.http.forms import parse_body, parse_json
from livegate.http.problems import Problem
from livegate.http.upload import read_body
from livegate.http.websocket import serve_stream
from livegate.inference.bundle import BundleSpec, Security
from livegate.serving.call import Call, CallerGone, Interface
from livegate.serving.inputs import CheckOptions, credential_in
from livegate.serving.service import Service
from livegate.serving.tokens import TokenRequest

T = TypeVar("T")

_CHECK_PATH = "/v1/liveness"
_FORM_OVERHEAD_BYTES = 64 * 1024
_MAX_TOKEN_REQUEST_BYTES = 4096


class ModelInfo(BundleSpec):
    """The bundle, and how this server runs it."""

    device: str
    security: Security
    require_motion: bool


def add_api(app: FastAPI, service: Service) -> ASGIApp:
    """Return the app behind a short cut to the check, which needs none of its layers."""
    settings = service.settings

    async def respond(
        interface: Interface, request: Request, handle: Callable[[Call], Awaitable[BaseModel]]
    ) -> Response:
        call = service.call(interface, request.headers)
        headers = {"x-request-id": call.request_id}
        try:
            with call:
                check_origin(request, settings.allowed_origins)
                answer = await handle(call)
        except LivegateError as error:
            return Problem.of(error, call.request_id).response(headers)
        except CallerGone:
            return Response(status_code=499)
        return Response(answer.model_dump_json(), headers=headers, media_type="application/json")

    @app.post(_CHECK_PATH, **openapi.CHECK)
    async def check(request: Request) -> Response:
        """Judge one photo, clip or burst. The content decides which it is."""

        async def handle(call: Call) -> BaseModel:
            service.admit_check(call)
            query = request.query_params
            if len(query.multi_items()) != len(query):
                raise BadRequest("a query parameter is repeated")
            options = CheckOptions.parse(dict(query))
            content_type = request.headers.get("content-type", "")
            max_bytes = settings.max_bytes + _FORM_OVERHEAD_BYTES
            if "json" in content_type:
                max_bytes = settings.max_json_bytes
            hold = partial(call.hold, service.upload_bytes)
            body = await read_body(request, max_bytes, settings.max_upload_seconds, hold)
            read = partial(parse_body, body, content_type, settings.max_json_bytes)
            return await _unless_gone(request, service.check(call, read, options))

        return await respond("http", request, handle)

    @app.post("/v1/tokens", **openapi.CREATE_TOKEN)
    async def create_token(request: Request) -> Response:
        """Issue a short-lived token for one session of a browser."""

        async def handle(call: Call) -> BaseModel:
            service.admit_token(call)
            if request.query_params:
                raise BadRequest("a token's options go in the JSON body, not the query")
            body = await read_body(request, _MAX_TOKEN_REQUEST_BYTES, settings.max_idle_seconds)
            return service.create_token(call, TokenRequest.parse(parse_json(body or b"{}")))

        return await respond("token", request, handle)

    @app.get("/v1/model", **openapi.WITH_KEY)
    async def model(request: Request) -> ModelInfo:
        """The model bundle, its thresholds and the device."""
        service.access.require_key(credential_in(request.headers))
        return ModelInfo(
            **dict(service.liveness.bundle.spec),
            device=service.liveness.device,
            security=settings.security,
            require_motion=settings.require_motion,
        )

    @app.websocket("/v1/liveness/stream")
    async def stream(socket: WebSocket) -> None:
        await serve_stream(socket, service)

    async def short_cut(scope: Scope, receive: Receive, send: Send) -> None:
        is_check = scope.get("method") == "POST" and scope["path"] == _CHECK_PATH
        answer = await check(Request(scope, receive)) if is_check else app
        await answer(scope, receive, send)

    return short_cut


async def _unless_gone(request: Request, work: Coroutine[Any, Any, T]) -> T:
    """Cancel the work if the connection closes. After the body, that is the only news."""
    working = asyncio.create_task(work)
    watching = asyncio.ensure_future(request.receive())
    watching.add_done_callback(lambda _: working.cancel())
    try:
        return await working
    except asyncio.CancelledError:
        if watching.done():
            raise CallerGone from None
        raise
    finally:
        watching.cancel()

"""The methods of livegate.v1.LivenessService."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

import grpc
from google.protobuf.message import DecodeError, Message

from livegate.errors import BadRequest, LivegateError, TimedOut
from livegate.grpc.messages import event_message, fields_of, payload_of, plain
from livegate.grpc.status import status_of
from livegate.liveness.result import Update
from livegate.serving.call import Call, CallerGone, Interface, within
from livegate.serving.inputs import Capture, CheckOptions, Frame, StreamOptions
from livegate.serving.service import Service
from livegate.serving.stream import Item
from livegate.serving.tokens import TokenRequest
from livegate.v1 import liveness_pb2 as pb

M = TypeVar("M", bound=Message)
Context = grpc.aio.ServicerContext[bytes, bytes]
_Handler = Callable[[Service, Call, Context], Awaitable[Message]]

SERVICE_NAME: str = pb.DESCRIPTOR.services_by_name["LivenessService"].full_name


def handlers(service: Service) -> grpc.GenericRpcHandler:
    """Every method reads and parses its own requests, which is the same on the wire.

    So a call is admitted before its upload is read, and a malformed message is `bad_request`.
    """

    async def answer(interface: Interface, handle: _Handler, context: Context) -> Message:
        metadata = context.invocation_metadata() or ()
        headers = {name: value for name, value in metadata if isinstance(value, str)}
        with service.call(interface, headers) as call:
            return await handle(service, call, context)

    async def unary(interface: Interface, handle: _Handler, _: object, context: Context) -> bytes:
        try:
            return (await answer(interface, handle, context)).SerializeToString()
        except LivegateError as error:
            status = status_of(error)
        await context.abort(*status)

    async def stream(_: object, context: Context) -> None:
        status = None
        with suppress(CallerGone, TimedOut):
            try:
                final = await answer("grpc_stream", _stream, context)
            except LivegateError as error:
                final = pb.StreamResponse(error=pb.Error(code=error.code, detail=error.detail))
                status = status_of(error)
            async with within(service.settings.max_idle_seconds, "reading the result"):
                await _write(context, final)
            if status is None:
                return
        await context.abort(*status or status_of(TimedOut("the result was not read")))

    methods: dict[str, grpc.RpcMethodHandler[object, bytes]] = {
        "Check": grpc.stream_unary_rpc_method_handler(partial(unary, "grpc_check", _check)),
        "CreateToken": grpc.stream_unary_rpc_method_handler(partial(unary, "token", _create_token)),
        "Stream": grpc.stream_stream_rpc_method_handler(stream),
    }
    return grpc.method_handlers_generic_handler(SERVICE_NAME, methods)


async def _check(service: Service, call: Call, context: Context) -> pb.CheckResponse:
    service.admit_check(call)
    # gRPC hands over a message only when it is whole, so bound how many are arriving.
    call.hold(service.checks)
    data = await _only_request(context, service.settings.max_upload_seconds)
    call.hold(service.upload_bytes, len(data))
    request = _parse(pb.CheckRequest, data)
    del data
    options = CheckOptions.parse(fields_of(request, *CheckOptions.model_fields))
    answer = await service.check(call, partial(_capture, request), options)
    return event_message(pb.CheckResponse, answer)


async def _stream(service: Service, call: Call, context: Context) -> pb.StreamResponse:
    call.credential = call.credential or ""  # no message can bring one, so do not wait for it
    return event_message(pb.StreamResponse, await service.stream(call, _Channel(context)))


async def _create_token(service: Service, call: Call, context: Context) -> pb.CreateTokenResponse:
    service.admit_token(call)
    data = await _only_request(context, service.settings.max_idle_seconds)
    request = TokenRequest.parse(fields_of(_parse(pb.CreateTokenRequest, data)))
    return pb.CreateTokenResponse(**plain(service.create_token(call, request)))


class _Channel:
    def __init__(self, context: Context) -> None:
        self._context = context

    async def receive(self) -> Item:
        data = await self._context.read()
        if not isinstance(data, bytes):
            return None
        request = _parse(pb.StreamRequest, data)
        if request.HasField("config"):
            return StreamOptions.parse(fields_of(request.config))
        if request.HasField("frame"):
            return Frame(request.frame.time_ms, payload_of(request.frame.picture))
        raise BadRequest("expected either config or frame")

    async def send(self, update: Update) -> None:
        await _write(self._context, event_message(pb.StreamResponse, update))


async def _write(context: Context, response: Message) -> None:
    try:
        await context.write(response.SerializeToString())
    except grpc.aio.InternalError:
        raise CallerGone from None


def _capture(request: pb.CheckRequest) -> Capture:
    return Capture(
        media=[payload_of(request.media)] if request.HasField("media") else [],
        frames=[payload_of(frame) for frame in request.frames],
        **fields_of(request, "interval_ms"),
    )


async def _only_request(context: Context, max_seconds: float) -> bytes:
    async with within(max_seconds, "the upload"):
        data = await context.read()
    if not isinstance(data, bytes):
        raise BadRequest("no request arrived")
    return data


def _parse(kind: type[M], data: bytes) -> M:
    try:
        return kind.FromString(data)
    except DecodeError:
        raise BadRequest(f"the message is not a valid {kind.__name__}") from None

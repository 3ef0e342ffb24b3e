"""Reads a request's body into memory, within the limits. Nothing is spooled to disk."""

import io
from collections.abc import Callable

from starlette.requests import ClientDisconnect, Request

from livegate.errors import TooLarge
from livegate.serving.call import CallerGone, within


async def read_body(
    request: Request, max_bytes: int, max_seconds: float, hold: Callable[[int], None] | None = None
) -> bytes:
    """`hold` is told the size so far. Bytes count as they arrive, not as they are declared."""

    def check(size: int) -> None:
        if size > max_bytes:
            raise TooLarge(f"the body may have at most {max_bytes} bytes")

    check(int(request.headers.get("content-length", 0)))
    with io.BytesIO() as body:
        try:
            async with within(max_seconds, "the upload"):
                async for chunk in request.stream():
                    size = body.tell() + len(chunk)
                    check(size)
                    if hold:
                        hold(size)
                    body.write(chunk)
        except ClientDisconnect:
            raise CallerGone from None
        return body.getvalue()

"""What keeps other sites' pages out: the origin check and the security headers."""

from collections.abc import Collection

from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from livegate.errors import Unauthorized

_POLICY = (
    b"default-src 'self'; img-src 'self' blob: data:; media-src 'self' blob: data:; "
    b"object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
# Swagger UI starts from an inline script and styles itself inline.
_DOCS_POLICY = _POLICY + b"; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'"


def check_origin(connection: HTTPConnection, allowed: Collection[str]) -> None:
    """CORS alone would not do: it covers neither WebSockets nor a form's POST."""
    origin = connection.headers.get("origin")
    if origin is None or origin in allowed:
        return
    if origin.partition("://")[2].lower() != connection.headers.get("host", "?").lower():
        raise Unauthorized("pages of this origin may not call: see LIVEGATE_ALLOWED_ORIGINS")


class SecurityHeaders:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                path = scope["path"]
                message["headers"] = [
                    *message["headers"],
                    (b"content-security-policy", _DOCS_POLICY if path == "/docs" else _POLICY),
                    (b"x-content-type-options", b"nosniff"),
                    (b"cache-control", b"no-store" if path.startswith("/v1/") else b"no-cache"),
                ]
            await send(message)

        await self._app(scope, receive, send_with_headers)

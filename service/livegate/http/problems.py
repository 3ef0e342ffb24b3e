"""Errors as RFC 9457 problem details."""

from collections.abc import Mapping
from http import HTTPStatus

from pydantic import BaseModel
from starlette.responses import Response

from livegate.errors import LivegateError

MEDIA_TYPE = "application/problem+json"


class Problem(BaseModel):
    title: str
    status: int
    code: str
    detail: str
    request_id: str | None = None

    @classmethod
    def of(
        cls, error: LivegateError, request_id: str | None = None, status: int | None = None
    ) -> "Problem":
        status = status or error.http_status
        return cls(
            title=HTTPStatus(status).phrase,
            status=status,
            code=error.code,
            detail=error.detail,
            request_id=request_id,
        )

    def response(self, headers: Mapping[str, str] | None = None) -> Response:
        response = Response(self.model_dump_json(), self.status, headers, MEDIA_TYPE)
        if self.status in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE):
            response.headers["retry-after"] = "1"
        if self.status == HTTPStatus.UNAUTHORIZED:
            response.headers["www-authenticate"] = "Bearer"
        return response

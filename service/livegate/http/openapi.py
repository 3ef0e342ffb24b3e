"""Describes the routes that read their own requests, which FastAPI cannot infer."""

from typing import Any

from fastapi import FastAPI

from livegate.http import problems
from livegate.http.forms import Form
from livegate.serving.inputs import CheckOptions
from livegate.serving.service import Answer
from livegate.serving.tokens import Token, TokenRequest

_BINARY = {"type": "string", "format": "binary"}
_PROBLEM = {
    "description": "An error, with a stable `code`.",
    "content": {problems.MEDIA_TYPE: {"schema": problems.Problem.model_json_schema()}},
}


def _route(response_model: object = None, **operation: object) -> dict[str, Any]:
    route = {
        "responses": {"4XX": _PROBLEM, "5XX": _PROBLEM},
        "openapi_extra": {"security": [{"bearer": []}, {}], **operation},
    }
    return {**route, "response_model": response_model} if response_model else route


def _without_nulls(schema: dict[str, Any]) -> dict[str, Any]:
    """Swagger UI offers a file picker or a menu only for a plain type."""
    properties = {
        name: field.get("anyOf", [field])[0] | {"description": field.get("description", "")}
        for name, field in schema["properties"].items()
    }
    return schema | {"properties": properties}


_OPTIONS = _without_nulls(CheckOptions.model_json_schema())["properties"]

WITH_KEY = _route()
CHECK = _route(
    Answer,
    parameters=[{"name": name, "in": "query", "schema": it} for name, it in _OPTIONS.items()],
    requestBody={
        "required": True,
        "content": {
            "application/octet-stream": {"schema": _BINARY},
            "multipart/form-data": {"schema": _without_nulls(Form.model_json_schema())},
            "application/json": {
                "schema": Form.model_json_schema(),
                "example": {"image": "<base64 or data URI>"},
            },
        },
    },
)
CREATE_TOKEN = _route(
    Token,
    requestBody={
        "content": {"application/json": {"schema": TokenRequest.model_json_schema(), "example": {}}}
    },
)


def add_bearer_scheme(app: FastAPI) -> None:
    """Call after the last route is added: FastAPI builds the document once and keeps it."""
    scheme = {"type": "http", "scheme": "bearer", "description": "An API key or a token."}
    app.openapi()["components"]["securitySchemes"] = {"bearer": scheme}

"""What a caller sends, whichever interface carried it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from livegate.errors import BadRequest
from livegate.inference.bundle import Security
from livegate.media import MediaLimits, RawFormat, Source, raw_picture

DEFAULT_INTERVAL_MS = 100.0


class Input(BaseModel):
    # An unknown field is refused: a misspelt `security` must not quietly lower the level.
    model_config = ConfigDict(frozen=True, extra="forbid")

    @classmethod
    def parse(cls, fields: object) -> Self:
        """Validate, with an error that names our fields and quotes nothing of the caller's."""
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            first = error.errors()[0]
            if not first["loc"] or first["type"] == "extra_forbidden":
                raise BadRequest(f"expected only {', '.join(cls.model_fields)}") from None
            cause = first["msg"].removeprefix("Value error, ")
            raise BadRequest(f"{first['loc'][0]}: {cause}") from None


class CheckOptions(Input):
    security: Annotated[Security | None, Field(description="Can only raise the level.")] = None
    explain: Annotated[bool, Field(description="Add the models' maps.")] = False
    best_frame: Annotated[bool, Field(description="Add a JPEG of the judged face.")] = False


class StreamOptions(CheckOptions):
    recorded: bool = False


@dataclass(frozen=True, repr=False)
class Payload:
    """A file's bytes, or with a format raw pixels."""

    data: bytes | memoryview
    format: RawFormat | None = None
    width: int = 0
    height: int = 0

    def source(self, limits: MediaLimits) -> Source:
        if self.format is None:
            return self.data
        return raw_picture(bytes(self.data), self.width, self.height, self.format, limits)


@dataclass(frozen=True)
class Capture:
    """One photo or clip, or else a burst of frames."""

    media: list[Payload]
    frames: list[Payload]
    interval_ms: float | None = None

    def __post_init__(self) -> None:
        if len(self.media) + bool(self.frames) != 1:
            raise BadRequest("send exactly one photo, one clip or one burst of frames")

    def source(self, limits: MediaLimits) -> Source | list[Source]:
        if self.media:
            return self.media[0].source(limits)
        return [frame.source(limits) for frame in self.frames]


@dataclass(frozen=True)
class Frame:
    time_ms: float
    picture: Payload

    def __post_init__(self) -> None:
        if not math.isfinite(self.time_ms):
            raise BadRequest("a frame's time_ms must be finite")


def credential_in(headers: Mapping[str, str]) -> str | None:
    """The key or token in HTTP headers or gRPC metadata."""
    scheme, _, value = headers.get("authorization", "").partition(" ")
    return value.strip() if scheme.lower() == "bearer" else headers.get("x-api-key")

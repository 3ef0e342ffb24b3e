"""The server's settings, read from LIVEGATE_* variables. docs/settings.md describes each."""

import dataclasses
import difflib
import math
import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    FilePath,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from livegate.inference.bundle import Security
from livegate.media import MediaLimits

_PREFIX = "LIVEGATE_"
_MIB = 1024 * 1024
_MEDIA = MediaLimits()


def _split(value: object) -> object:
    # An empty variable gives one empty item, which is refused: a secret that failed to
    # load must not open the server.
    return [item.strip() for item in value.split(",")] if isinstance(value, str) else value


Port = Annotated[int, Field(ge=0, le=65535)]
Key = Annotated[SecretStr, Field(min_length=16)]
Origin = Annotated[str, Field(pattern=r"^[a-z][a-z0-9+.-]*://[^/*\sA-Z]+$")]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=_PREFIX, frozen=True, allow_inf_nan=False, hide_input_in_errors=True
    )

    host: Annotated[str, Field(min_length=1)] = "127.0.0.1"
    http_port: Port = 8000
    grpc_port: Port = 50051
    log_level: Literal["info", "warning", "error"] = "info"

    model: Path | None = None
    device: Literal["auto", "cpu", "cuda"] = "auto"
    security: Security = "standard"
    require_motion: bool = False
    workers: PositiveInt | None = None
    model_threads: PositiveInt = 1

    api_keys: Annotated[tuple[Key, ...], NoDecode, BeforeValidator(_split)] = ()
    rate_per_second: PositiveFloat | None = None
    rate_burst: PositiveInt = 20
    token_secret: Annotated[SecretStr, Field(min_length=32)] | None = None
    token_seconds: PositiveInt = 60
    signature_seconds: PositiveInt = 120
    allowed_origins: Annotated[tuple[Origin, ...], NoDecode, BeforeValidator(_split)] = ()
    tls_cert: FilePath | None = None
    tls_key: FilePath | None = None

    max_bytes: PositiveInt = _MEDIA.max_bytes
    max_pixels: PositiveInt = _MEDIA.max_pixels
    max_clip_pixels: PositiveInt = _MEDIA.max_clip_pixels
    max_clip_seconds: PositiveFloat = _MEDIA.max_clip_seconds
    max_clip_frames: PositiveInt = _MEDIA.max_clip_frames
    max_burst_frames: PositiveInt = _MEDIA.max_burst_frames

    max_json_bytes: PositiveInt = 128 * _MIB
    max_frame_bytes: PositiveInt = 32 * _MIB
    max_bytes_in_flight: PositiveInt = 1024 * _MIB
    max_upload_seconds: PositiveFloat = 300
    max_idle_seconds: PositiveFloat = 10
    max_session_seconds: PositiveFloat = 30
    max_sessions: PositiveInt = 256
    max_queue: NonNegativeInt = 64
    max_queue_seconds: PositiveFloat = 10

    keep_alive_seconds: PositiveInt = 75
    shutdown_delay_seconds: NonNegativeFloat = 0
    shutdown_seconds: PositiveFloat = 40

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.tls_cert is None) != (self.tls_key is None):
            raise ValueError("set both LIVEGATE_TLS_CERT and LIVEGATE_TLS_KEY, or neither")
        if self.token_secret is not None and not self.api_keys:
            raise ValueError("LIVEGATE_TOKEN_SECRET needs LIVEGATE_API_KEYS")
        if self.max_bytes > self.max_bytes_in_flight:
            raise ValueError("LIVEGATE_MAX_BYTES must not exceed LIVEGATE_MAX_BYTES_IN_FLIGHT")
        return self

    @model_validator(mode="after")
    def _no_misspelt_variable(self) -> Self:
        """LIVEGATE_API_KEY would leave the server open. Unrelated names are not ours to judge."""
        known = [name.upper() for name in type(self).model_fields]
        for variable in os.environ:
            name = variable.removeprefix(_PREFIX)
            if name == variable or name.upper() in known:
                continue
            for meant in difflib.get_close_matches(name, known, n=1, cutoff=0.87):
                raise ValueError(f"{variable} is not a setting: did you mean {_PREFIX}{meant}?")
        return self

    @cached_property
    def media_limits(self) -> MediaLimits:
        names = (field.name for field in dataclasses.fields(MediaLimits))
        return MediaLimits(**{name: getattr(self, name) for name in names})

    def address(self, port: int) -> str:
        return f"[{self.host}]:{port}" if ":" in self.host else f"{self.host}:{port}"

    def workers_on(self, device: str) -> int:
        """Threads that wait for a GPU use no core, and it takes many of them to fill a batch."""
        return self.workers or _cores() * (4 if device == "cuda" else 1)


def _cores() -> int:
    """The cores that this process may use: a container's quota counts, not only the host's."""
    cores = os.cpu_count() or 1
    with suppress(AttributeError, OSError, ValueError):  # not Linux, no cgroup v2, or no quota
        cores = len(os.sched_getaffinity(0))
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        cores = min(cores, math.ceil(int(quota) / int(period)))
    return cores

"""Who may call, and how often."""

import hashlib
import hmac
import time
from collections.abc import Callable
from dataclasses import dataclass

from livegate.errors import BadRequest, RateLimited, Unauthorized
from livegate.serving.tokens import Grant, Tokens
from livegate.settings import Settings


@dataclass(frozen=True)
class Caller:
    """`key` is a position in the list of keys, from 1; it is 0 on a server that has none."""

    key: int = 0
    grant: Grant | None = None


class RateLimit:
    """A token bucket for each key."""

    def __init__(
        self, per_second: float, burst: int, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._per_second = per_second
        self._burst = burst
        self._clock = clock
        self._buckets: dict[int, tuple[float, float]] = {}

    def charge(self, key: int) -> None:
        now = self._clock()
        level, then = self._buckets.get(key, (self._burst, now))
        level = min(self._burst, level + (now - then) * self._per_second)
        if level < 1:
            raise RateLimited(f"this key may make {self._per_second:g} calls a second")
        self._buckets[key] = (level - 1, now)


class Access:
    def __init__(self, settings: Settings) -> None:
        self._digests = [_digest(key.get_secret_value()) for key in settings.api_keys]
        self.needs_credential = bool(self._digests)
        self._rate = None
        if settings.rate_per_second is not None:
            self._rate = RateLimit(settings.rate_per_second, settings.rate_burst)
        self._tokens = None
        if settings.token_secret is not None:
            secret = settings.token_secret.get_secret_value()
            self._tokens = Tokens(secret, settings.token_seconds, settings.signature_seconds)

    @property
    def tokens(self) -> Tokens:
        if self._tokens is None:
            raise BadRequest("this server issues no tokens: set LIVEGATE_TOKEN_SECRET")
        return self._tokens

    def identify(self, credential: str | None) -> Caller:
        """The holder of a key or of a token."""
        if not self.needs_credential:
            return Caller()
        if not credential:
            raise Unauthorized("send an API key as `Authorization: Bearer KEY`")
        # Digests are of one length, and all are compared, so the time tells nothing of any key.
        digest = _digest(credential)
        matches = [hmac.compare_digest(digest, known) for known in self._digests]
        if any(matches):
            return Caller(key=matches.index(True) + 1)
        if self._tokens is None:
            raise Unauthorized("the key is not valid")
        grant = self._tokens.read(credential)
        return Caller(grant.key, grant)

    def require_key(self, credential: str | None) -> Caller:
        caller = self.identify(credential)
        if caller.grant is not None:
            raise Unauthorized("this needs an API key, not a token")
        return caller

    def charge(self, caller: Caller) -> None:
        """Count a call against its key. A token's one call was paid for when it was issued."""
        if self._rate is not None and caller.grant is None:
            self._rate.charge(caller.key)

    def spend(self, caller: Caller) -> None:
        """Use up a token as soon as there is room for its call, so that it never holds two."""
        if caller.grant is not None:
            self.tokens.spend(caller.grant)


def _digest(credential: str) -> bytes:
    return hashlib.sha256(credential.encode(errors="replace")).digest()

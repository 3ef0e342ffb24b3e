"""Tokens that admit a browser to one session, and the signed results that a backend can trust."""

import hashlib
import heapq
import hmac
import secrets
import time
from typing import Annotated, Any, Literal

import jwt
from pydantic import BaseModel, Field

from livegate.errors import Unauthorized
from livegate.inference.bundle import Security
from livegate.liveness.result import Encoded, Reason, Result, Verdict
from livegate.serving.inputs import Input

_ALGORITHM = "HS256"
_SESSION_AUDIENCE = "livegate:session"
_RESULT_AUDIENCE = "livegate:result"


class TokenRequest(Input):
    nonce: Annotated[str | None, Field(pattern=r"^[!-~]{16,128}$")] = None
    security: Security | None = None
    upload: bool = False


class Token(BaseModel, frozen=True):
    """Give `token` to the browser, and keep `nonce` to verify its result."""

    token: str
    nonce: str
    expires_at: int


class Grant(BaseModel, frozen=True):
    """A token's claims: what the backend allowed its holder."""

    jti: str
    exp: int
    key: int
    nonce: str
    security: Security | None
    upload: bool


class SignedResult(BaseModel):
    """All that a token's holder learns: nothing to tune an attack against but the verdict."""

    model_config = Result.model_config

    request_id: str
    verdict: Verdict
    reasons: tuple[Reason, ...]
    best_frame: Encoded | None
    signature: str


class ResultClaims(BaseModel, frozen=True):
    """What a signature covers. The holder can read it, so it carries no score."""

    exp: int
    nonce: str
    verdict: Verdict
    security: Security
    kind: Literal["image", "burst", "video", "stream"]
    best_frame_sha256: str | None


class Tokens:
    """Issues and redeems tokens, and signs results. For the event loop's thread only."""

    def __init__(self, secret: str, token_seconds: int, result_seconds: int) -> None:
        self._secret = secret
        # Under its own key, a token fails even a backend's check that forgets the audience.
        self._token_key = hmac.digest(secret.encode(), _SESSION_AUDIENCE.encode(), "sha256")
        self._token_seconds = token_seconds
        self._result_seconds = result_seconds
        self._spent: set[str] = set()
        self._expiries: list[tuple[int, str]] = []

    def issue(self, request: TokenRequest, key: int) -> Token:
        grant = Grant(
            jti=secrets.token_urlsafe(16),
            exp=int(time.time()) + self._token_seconds,
            key=key,
            nonce=request.nonce or secrets.token_urlsafe(16),
            security=request.security,
            upload=request.upload,
        )
        token = _encode(grant, self._token_key, _SESSION_AUDIENCE)
        return Token(token=token, nonce=grant.nonce, expires_at=grant.exp)

    def read(self, token: str) -> Grant:
        return Grant(**_decode(token, self._token_key, _SESSION_AUDIENCE, "key or token"))

    def spend(self, grant: Grant) -> None:
        """Accept each token once on this replica, and remember it only while it is valid."""
        now = time.time()
        if grant.exp <= now:  # its first use may be forgotten by now
            raise Unauthorized("the token has expired")
        while self._expiries and self._expiries[0][0] <= now:
            self._spent.remove(heapq.heappop(self._expiries)[1])
        if grant.jti in self._spent:
            raise Unauthorized("the token has been used: ask for a new one")
        self._spent.add(grant.jti)
        heapq.heappush(self._expiries, (grant.exp, grant.jti))

    def sign(self, result: Result, grant: Grant) -> SignedResult:
        claims = ResultClaims(
            exp=int(time.time()) + self._result_seconds,
            nonce=grant.nonce,
            verdict=result.verdict,
            security=result.security,
            kind=result.media.kind,
            best_frame_sha256=_sha256(result.best_frame),
        )
        return SignedResult(
            request_id=result.request_id,
            verdict=result.verdict,
            reasons=result.reasons,
            best_frame=result.best_frame,
            signature=_encode(claims, self._secret, _RESULT_AUDIENCE),
        )


def verify_result(
    signature: str, *, secret: str, nonce: str, best_frame: bytes | None = None
) -> ResultClaims:
    """Check a result that a browser relayed, or raise Unauthorized. Accept each nonce once.

    Pass `best_frame` whenever you use it: only then is it known to be the judged face.
    """
    claims = ResultClaims(**_decode(signature, secret, _RESULT_AUDIENCE, "signature"))
    if claims.nonce != nonce:
        raise Unauthorized("the result belongs to another attempt")
    if best_frame is not None and claims.best_frame_sha256 != _sha256(best_frame):
        raise Unauthorized("the best frame is not the one that was judged")
    return claims


def _sha256(picture: bytes | None) -> str | None:
    return None if picture is None else hashlib.sha256(picture).hexdigest()


def _encode(claims: BaseModel, key: str | bytes, audience: str) -> str:
    return jwt.encode(
        {**claims.model_dump(), "aud": audience}, jwt.Key.from_secret(key, _ALGORITHM)
    )


def _decode(text: str, key: str | bytes, audience: str, what: str) -> dict[str, Any]:
    try:
        bound = jwt.Key.from_secret(key, _ALGORITHM)
        return jwt.decode(text, bound, options={"require": ["exp"]}, audience=audience)
    except jwt.ExpiredSignatureError:
        raise Unauthorized(f"the {what} has expired") from None
    except (jwt.InvalidTokenError, UnicodeError):
        raise Unauthorized(f"the {what} is not valid") from None

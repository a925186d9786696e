"""Authentication: callers need an API key or, where none is set, must be on this machine."""

import hashlib
from functools import lru_cache
from ipaddress import IPv6Address, ip_address

from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from loanmark.api.headers import get_header
from loanmark.api.problems import problem_reply
from loanmark.settings import Settings

PUBLIC_PATHS = frozenset({"/", "/docs", "/health/live", "/health/ready"})
# All that a frontend key may do. A route that is not listed here is closed to it.
FRONTEND_REQUESTS = frozenset(
    {
        ("POST", "/predict"),
        ("POST", "/predict/batch"),
        ("POST", "/decisions"),
        ("GET", "/models"),
        ("HEAD", "/models"),
    }
)


class AuthMiddleware:
    """Middleware that refuses a caller from the headers alone, before any of the body is read."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self.app = app
        self.no_auth = settings.no_auth
        self.needs_key = settings.needs_key
        # Only digests are compared, so the time that a lookup takes says nothing about a key.
        self.api_digests = {_digest(key.encode()) for key in settings.api_keys}
        self.frontend_digests = {_digest(key.encode()) for key in settings.frontend_keys}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        if refusal is None:
            await self.app(scope, receive, send)
        else:
            await refusal(scope, receive, send)

    def _refusal(self, scope: Scope) -> Response | None:
        """Return the reply that turns this request away, or None if it may pass."""
        if self.needs_key:
            return self._key_refusal(scope)
        if self.no_auth or _is_local_request(scope):
            return None
        return problem_reply(
            403,
            "Without an API key this service answers only on loopback, as localhost or 127.0.0.1. "
            "Set LOANMARK_API_KEY, or LOANMARK_NO_AUTH=1 if a gateway checks callers.",
        )

    def _key_refusal(self, scope: Scope) -> Response | None:
        """Return the reply to a request without a key that allows it, or None if it has one."""
        scheme, _, token = get_header(scope, b"authorization").partition(b" ")
        token_digest = _digest(token.strip()) if scheme.lower() == b"bearer" else b""
        if token_digest in self.api_digests:
            return None
        path = scope["path"].removeprefix(scope.get("root_path", ""))
        if is_public_path(path):
            return None
        if token_digest not in self.frontend_digests:
            return problem_reply(
                401,
                "Send the API key as the header Authorization: Bearer KEY.",
                headers={"WWW-Authenticate": "Bearer"},
            )
        if (scope["method"], path) in FRONTEND_REQUESTS:
            return None
        return problem_reply(
            403,
            "A frontend key may only predict, record a decision and read /models. "
            "This request needs a key from LOANMARK_API_KEY.",
        )


def _digest(key: bytes) -> bytes:
    return hashlib.sha256(key).digest()


def is_public_path(path: str) -> bool:
    """Whether a path needs no key: the probes, the pages and their files."""
    return path in PUBLIC_PATHS or path.startswith("/static/")


@lru_cache(maxsize=256)
def is_loopback(host: str) -> bool:
    """Whether an address or a host name means this machine."""
    try:
        address = ip_address(host.strip("[]"))
    except ValueError:
        return host.lower().removesuffix(".") == "localhost"
    if isinstance(address, IPv6Address) and address.ipv4_mapped:
        return address.ipv4_mapped.is_loopback
    return address.is_loopback


@lru_cache(maxsize=256)
def _is_loopback_host_header(header: bytes) -> bool:
    """Whether a Host header, with or without a port, means this machine."""
    host = header.decode("latin-1")
    name, colon, port = host.rpartition(":")
    return is_loopback(name if colon and port.isdigit() else host)


def _is_local_request(scope: Scope) -> bool:
    """Whether both ends of the connection, and the Host header, are loopback."""
    server = scope.get("server")
    # A Unix socket has no port, and is always local.
    if server and server[1] is not None and not is_loopback(server[0]):
        return False
    client = scope.get("client")
    if client and not is_loopback(client[0]):
        return False
    # The Host header counts too: a foreign web page can point its own name at 127.0.0.1.
    return _is_loopback_host_header(get_header(scope, b"host", b"localhost"))

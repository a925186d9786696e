"""Who may ask: holders of a key or, where there is none, this machine alone."""

import hashlib
import hmac
from functools import lru_cache
from ipaddress import ip_address

from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from loanmark.api.replies import problem
from loanmark.settings import Settings

OPEN = frozenset({"/", "/docs", "/health/live", "/health/ready"})


@lru_cache(maxsize=256)
def is_loopback(host: str) -> bool:
    try:
        address = ip_address(host.strip("[]"))
    except ValueError:
        return host.lower().removesuffix(".") == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


@lru_cache(maxsize=256)
def _names_loopback(header: bytes) -> bool:
    name, colon, port = header.decode("latin-1").rpartition(":")
    return is_loopback(name if colon and port.isdigit() else name + colon + port)


def is_open(path: str) -> bool:
    return path in OPEN or path.startswith("/static/")


class Gate:
    """Decides from the headers alone, before any of the body is read."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self.app, self.no_auth = app, settings.no_auth
        self.keys = [hashlib.sha256(key.encode()).digest() for key in settings.api_keys]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self.app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> Response | None:
        if self.keys:
            scheme, _, key = scope["header"].get(b"authorization", b"").partition(b" ")
            offered = hashlib.sha256(key.strip()).digest()
            matches = sum(hmac.compare_digest(offered, own) for own in self.keys)
            path = scope["path"].removeprefix(scope.get("root_path", ""))
            if (matches and scheme.lower() == b"bearer") or is_open(path):
                return None
            detail = "Send the API key as the header Authorization: Bearer KEY."
            return problem(401, detail, headers={"WWW-Authenticate": "Bearer"})
        if self.no_auth or _is_local(scope):
            return None
        return problem(
            403,
            "Without an API key this service answers only on loopback, as localhost or 127.0.0.1. "
            "Set LOANMARK_API_KEY, or LOANMARK_NO_AUTH=1 if a gateway checks callers.",
        )


def _is_local(scope: Scope) -> bool:
    """The Host header counts too: a foreign web page can point its own name at 127.0.0.1."""
    server, client = scope.get("server"), scope.get("client")
    return (
        (not server or server[1] is None or is_loopback(server[0]))  # no port: a Unix socket
        and (not client or is_loopback(client[0]))
        and _names_loopback(scope["header"].get(b"host", b"localhost"))
    )

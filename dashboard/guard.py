"""Who may reach the server. Every request passes here first: pages, WebSocket, media and uploads alike."""

import ipaddress
import secrets
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

_HEADERS = {
    # The browser itself then keeps the page from contacting another host, whatever a library or a name asks of it.
    "Content-Security-Policy": "default-src 'self' 'unsafe-inline' 'unsafe-eval' blob: data:; frame-ancestors 'self'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_SIGN_IN = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Touchline</title>
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<body style="font: 16px system-ui; max-width: 26rem; margin: 20vh auto; padding: 1rem"><h1>Touchline</h1>
<p>This server asks for its token. It was printed where Touchline was started.</p>
<form><input name="token" type="password" aria-label="Token" autofocus style="font: inherit; padding: .4rem">
<button style="font: inherit; padding: .4rem 1rem">Open</button></form></body></html>"""


@dataclass(frozen=True)
class Access:
    token: str | None = None
    host_names: frozenset[str] = frozenset()
    """In lower case. Besides these, only localhost and numeric addresses are served: those cannot be rebound."""
    loopback_only: bool = True


def is_loopback(host: str) -> bool:
    address = _address(host)
    return host == "localhost" or bool(address and address.is_loopback)


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = self._intercept(HTTPConnection(scope))
        if answer is None:
            await self._app(scope, receive, send_with_headers)
        elif scope["type"] == "websocket":
            await WebSocketClose(1008)(scope, receive, send)
        else:
            await answer(scope, receive, send_with_headers)

    def _intercept(self, request: HTTPConnection) -> Response | None:
        host = request.headers.get("host", "").lower()
        if not self._serves(host):
            return PlainTextResponse("Touchline does not answer to this name. Start it with --host-name NAME.", 403)
        if _from_another_site(request, host):
            return PlainTextResponse("Touchline does not answer requests from other sites.", 403)
        if self._access.token is None:
            return None
        # Cookies ignore the port, so two servers on one host need two names.
        cookie = f"touchline-{urlsplit(f'//{host}').port or ''}"
        if self._is_token(request.query_params.get("token")):
            url = request.url.remove_query_params("token")
            response = RedirectResponse("/" + url.path.lstrip("/\\") + (f"?{url.query}" if url.query else ""), 303)
            response.set_cookie(cookie, self._access.token, httponly=True, secure=url.scheme == "https")
            return response
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if self._is_token(request.cookies.get(cookie)) or self._is_token(bearer):
            return None
        return HTMLResponse(_SIGN_IN, 401)

    def _serves(self, host: str) -> bool:
        try:
            parts = urlsplit(f"//{host}")
            name, _port = parts.hostname or "", parts.port
        except ValueError:
            return False
        if parts.netloc != host or "@" in host:
            return False
        return (
            is_loopback(name)
            or name in self._access.host_names
            or (not self._access.loopback_only and bool(_address(name)))
        )

    def _is_token(self, offered: str | None) -> bool:
        return secrets.compare_digest((offered or "").encode(errors="replace"), (self._access.token or "").encode())


def _from_another_site(request: HTTPConnection, host: str) -> bool:
    """A link may be followed from anywhere. Anything else must come from our own page."""
    if origin := request.headers.get("origin"):
        return origin.lower() not in (f"http://{host}", f"https://{host}")
    foreign = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
    return foreign and request.headers.get("sec-fetch-dest") != "document"


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None

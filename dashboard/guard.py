"""Who may reach the server. Every request passes here first: pages, WebSocket, media and uploads alike."""

import hashlib
import ipaddress
import secrets
from dataclasses import dataclass
from html import escape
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
<p>{request} It is in the link that was printed where Touchline was started, after <code>token=</code>.</p>
<form>{kept}<input name="token" type="password" aria-label="Token" autofocus style="font: inherit; padding: .4rem">
<button style="font: inherit; padding: .4rem 1rem">Open</button></form></body></html>"""
_SIGNED_IN_SECONDS = 30 * 24 * 3600


@dataclass(frozen=True)
class Access:
    token: str
    host_names: frozenset[str] = frozenset()
    """In lower case. Besides these, only localhost and numeric addresses are served: those cannot be rebound."""
    loopback_only: bool = True


def cookie_name(token: str) -> str:
    """Cookies ignore the port, so two servers on one host need two names."""
    return f"touchline-{hashlib.sha256(token.encode()).hexdigest()[:8]}"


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
        cookie = cookie_name(self._access.token)
        if self._is_token(request.query_params.get("token")):
            url = request.url.remove_query_params("token")
            response = RedirectResponse("/" + url.path.lstrip("/\\") + (f"?{url.query}" if url.query else ""), 303)
            response.set_cookie(
                cookie, self._access.token, _SIGNED_IN_SECONDS, httponly=True, secure=url.scheme == "https"
            )
            return response
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if self._is_token(request.cookies.get(cookie)) or self._is_token(bearer):
            return None
        return _sign_in(request)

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
        return secrets.compare_digest((offered or "").encode(errors="replace"), self._access.token.encode())


def _sign_in(request: HTTPConnection) -> Response:
    """The form carries the query along, so that a link to a moment still opens that moment."""
    query = [(name, value) for name, value in request.query_params.multi_items() if name != "token"]
    kept = "".join(f'<input type="hidden" name="{escape(name)}" value="{escape(value)}">' for name, value in query)
    asked = "That is not this server's token." if "token" in request.query_params else "This server asks for its token."
    return HTMLResponse(_SIGN_IN.format(request=asked, kept=kept), 401)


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

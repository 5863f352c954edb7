"""Stands before every page, recording, upload and download."""

from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from callgauge_dashboard.visitors import ROLES, named_by_proxy

_HEALTH_CHECK = "/_stcore/health"
_HEADERS = {
    # Whatever a page comes to hold, the browser fetches nothing from anywhere else.
    "Content-Security-Policy": (
        "default-src 'self' blob: data: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Gate:
    """Streamlit checks hosts on its WebSocket only, and meets a foreign origin by asking for its own address
    on the internet. So both are checked here first, for every request."""

    def __init__(self, app: ASGIApp, hosts: Sequence[str], behind_proxy: bool) -> None:
        self._app = app
        self._hosts = {_host_name(f"//{host}") or host for host in hosts}
        self._behind_proxy = behind_proxy

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        if scope["type"] == "lifespan" or scope["path"] == _HEALTH_CHECK:
            await self._app(scope, receive, send)
        elif refusal := self._refusal(Headers(scope=scope)):
            await (refusal if scope["type"] == "http" else WebSocketClose())(scope, receive, send)
        else:
            await self._app(scope, receive, send_with_headers)

    def _refusal(self, headers: Headers) -> PlainTextResponse | None:
        host = headers.get("host", "")
        if _host_name(f"//{host}") not in self._hosts:
            return PlainTextResponse("The dashboard does not answer to this host name.", 421)
        if "origin" in headers and headers["origin"].partition("://")[2] != host:
            return PlainTextResponse("The dashboard answers only its own pages.", 403)
        if self._behind_proxy and named_by_proxy(headers) is None:
            return PlainTextResponse(
                f"Sign in through the proxy, which must name the user and a role ({', '.join(ROLES)}).", 401
            )
        return None


def _host_name(url: str) -> str | None:
    with suppress(ValueError):
        return urlsplit(url).hostname
    return None

"""Stands before every page, recording, upload and download."""

from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from callgauge.collect.web.doors import DashboardDoor
from callgauge_dashboard.permission import ROLE_CHECK, answer_role_check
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
                headers = MutableHeaders(scope=message)
                # The rating page has a stricter policy of its own.
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        if scope["type"] == "lifespan" or scope["path"] == _HEALTH_CHECK:
            await self._app(scope, receive, send)
        elif refusal := self._refusal(scope):
            await (refusal if scope["type"] == "http" else WebSocketClose())(scope, receive, send)
        else:
            await self._app(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> Response | None:
        """The response that stands in for the dashboard's, if the request is not to reach it."""
        headers, path = Headers(scope=scope), scope["path"]
        host = headers.get("host", "")
        if _host_name(f"//{host}") not in self._hosts:
            return PlainTextResponse("The dashboard does not answer to this host name.", 421)
        if "origin" in headers and headers["origin"].partition("://")[2] != host:
            return PlainTextResponse("The dashboard answers only its own pages.", 403)
        if not self._behind_proxy:
            return None
        if path.startswith(ROLE_CHECK):
            answer_role_check(path, headers)
            return Response(status_code=204)
        if (visitor := named_by_proxy(headers)) is None:
            return PlainTextResponse(
                f"Sign in through the proxy, which must name the user and a role ({', '.join(ROLES)}).", 401
            )
        if visitor.may_read or f"{path}/".startswith(f"{DashboardDoor.path}/"):
            return None
        if path == "/":
            return RedirectResponse(f"{DashboardDoor.path}?{scope['query_string'].decode('latin-1')}")
        return PlainTextResponse(f"Raters see only the rating page, which is at {DashboardDoor.path}.", 403)


def _host_name(url: str) -> str | None:
    with suppress(ValueError):
        return urlsplit(url).hostname
    return None

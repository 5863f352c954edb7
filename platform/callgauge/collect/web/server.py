"""The server of ``callgauge collect``. It answers only to secret links, and to a health check."""

from collections.abc import Callable
from contextlib import suppress

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from callgauge.addresses import free_port, host_and_port, is_loopback
from callgauge.collect.refusals import NotFound
from callgauge.collect.web.doors import WRONG_LINK, LinkDoor
from callgauge.collect.web.routes import RatingRoutes, refuse
from callgauge.home import Home
from callgauge_workers.errors import CallgaugeError

USUAL_PORTS = range(8601, 8701)
_SECONDS_TO_STOP = 5


def serve_collections(
    home: Home,
    *,
    port: int | None = None,
    host: str = "127.0.0.1",
    behind_proxy: bool = False,
    on_listening: Callable[[str], None] = print,
) -> None:
    """Serve the rating page for every open collection and personal link, until Ctrl-C.

    Args:
        port: By default, the first free one from 8601.
        host: The address to listen on.
        behind_proxy: Trust a proxy's report of the visitor's address and scheme.
        on_listening: A function that is called with the server's address.
        home: See ``help(callgauge)``.

    Example:
        >>> serve_collections(home, port=8601)  # doctest: +SKIP
    """
    if not behind_proxy and not is_loopback(host):
        raise CallgaugeError(
            f"Recordings must not cross a network unencrypted, so the rating page will not listen on {host}. "
            "Put an HTTPS proxy before it, and add --behind-proxy."
        )
    # So that a database that is away or too new is reported here, and not to workers.
    _ = home.engine
    port = free_port(host, USUAL_PORTS if port is None else [port], "--port")
    config = uvicorn.Config(
        collect_application(home),
        host=host,
        port=port,
        # An address holds the secret and a worker's id.
        access_log=False,
        log_level="warning",
        proxy_headers=behind_proxy,
        forwarded_allow_ips="*",
        server_header=False,
        ws="none",
        # Longer than a proxy keeps a connection, which it would otherwise use just as it is closed.
        timeout_keep_alive=130,
        timeout_graceful_shutdown=_SECONDS_TO_STOP,
    )
    with config.bind_socket() as listener, suppress(KeyboardInterrupt):
        listener.listen()
        on_listening(f"http://{host_and_port(host, port)}")
        uvicorn.Server(config).run([listener])


def collect_application(home: Home) -> Starlette:
    def wrong_link(request: Request, _: Exception) -> Response:
        return refuse(request, NotFound(WRONG_LINK))

    routes = [*RatingRoutes(LinkDoor(home)).routes, Route("/health", PlainTextResponse("ok"))]
    return Starlette(routes=routes, exception_handlers={404: wrong_link, 405: wrong_link})

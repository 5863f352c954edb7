"""The server that ``callgauge.serving`` starts, with the arguments HOST PORT [PUBLIC_HOST...]."""

import gc
import inspect
import os
import signal
import sys
import threading
from contextlib import suppress
from functools import partial
from typing import Any

import pyarrow
import streamlit as st
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import RedirectResponse
from starlette.routing import Route

from callgauge.ingest.uploads.staging import LARGEST_FILE_MB
from callgauge.ratings.distributions import rating_distributions
from callgauge.serving import REUSE_MEMORY
from callgauge.study.studies import study_names
from callgauge_dashboard.app import apologise, show_app
from callgauge_dashboard.gate import Gate
from callgauge_dashboard.pages.rate import rating_routes
from callgauge_dashboard.recordings import RECORDING_ROUTE
from callgauge_dashboard.theme import THEME
from callgauge_dashboard.view import the_home
from callgauge_workers.errors import CallgaugeError
from callgauge_workers.features import FEATURE_SETS

_MOST_SECONDS_TO_PREPARE = 10

# Given to Streamlit directly, so that no configuration file or variable on the machine loosens them.
_SETTINGS: dict[str, Any] = {
    "browser.gatherUsageStats": False,
    "client.disableDataExport": True,
    "client.showErrorDetails": "none",
    "client.showErrorLinks": False,
    "client.toolbarMode": "viewer",
    "global.developmentMode": False,
    # A widget that is set from the address has that value as its default too.
    "global.disableWidgetStateDuplicationWarning": True,
    "logger.hideWelcomeMessage": True,
    "logger.level": "warning",
    "runner.postScriptGC": False,
    "server.baseUrlPath": "",
    "server.enableAgentApi": False,
    "server.enableCORS": True,
    "server.enableXsrfProtection": True,
    "server.fileWatcherType": "none",
    "server.headless": True,
    "server.maxUploadSize": LARGEST_FILE_MB,
    "server.showEmailPrompt": False,
}


def _stop_with_launcher() -> None:
    while os.read(sys.stdin.fileno(), 1):
        pass
    os.kill(os.getpid(), signal.SIGTERM)


def _prepare() -> None:
    """Load what the first visitor would wait for: the feature sets, and the first study's ratings."""
    for name in FEATURE_SETS.names():
        FEATURE_SETS[name]
    # Streamlit calls this at its first element, and the first call goes through every module's file.
    inspect.stack()
    # The modules stay for good, so no page need pause while the collector goes through them.
    gc.freeze()
    with suppress(CallgaugeError):
        with the_home().reading() as connection:
            first = study_names(connection)[:1]
        for study in first:
            rating_distributions(the_home(), study=study)


def _to_first_page(request: Request) -> RedirectResponse:
    """Streamlit gives the first page no path of its own."""
    return RedirectResponse(f"/?{request.url.query}")


def _keep_allocator_settings_from_runs() -> None:
    pyarrow.default_memory_pool()  # Arrow reads its own now, if it has not yet.
    for name, _ in REUSE_MEMORY.items() & os.environ.items():
        del os.environ[name]


def main(host: str, port: str, *public_hosts: str) -> None:
    _keep_allocator_settings_from_runs()
    threading.Thread(target=_stop_with_launcher, daemon=True).start()
    (preparing := threading.Thread(target=_prepare, daemon=True)).start()
    preparing.join(_MOST_SECONDS_TO_PREPARE)
    names = public_hosts or (host, "localhost", "127.0.0.1", "::1")
    app = st.App(
        partial(show_app, bool(public_hosts)),
        on_script_error=apologise,
        routes=[*rating_routes(bool(public_hosts)), RECORDING_ROUTE, Route("/overview", _to_first_page)],
        middleware=[Middleware(Gate, hosts=names, behind_proxy=bool(public_hosts))],
    )
    app.run(config=_SETTINGS | THEME | {"server.address": host, "server.port": int(port)})


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Opens the rating page, which is served beside Streamlit so that no answer depends on its session."""

import json
from functools import partial
from urllib.parse import urlencode

import streamlit as st
from starlette.requests import Request
from starlette.routing import Route

from callgauge.collect.web.doors import DashboardDoor, LinkDoor, Login
from callgauge.collect.web.routes import RatingRoutes
from callgauge_dashboard.text import say
from callgauge_dashboard.view import View, the_home
from callgauge_dashboard.visitors import AT_THE_MACHINE, named_by_proxy


def show(view: View) -> None:
    if not view.visitor.may_rate:
        say("You are signed in as a viewer, and viewers cannot rate.", "answer")
        say("Ask whoever runs this dashboard for the rater role.", "next")
        return
    filters = view.filters
    chosen: dict[str, object] = {"study": view.study.name, "since": filters.since, "until": filters.until}
    chosen |= {"task": filters.tasks, "batch": filters.batches, "version": filters.system_versions}
    query = urlencode({key: value for key, value in chosen.items() if value}, doseq=True)
    say("Opening the rating page.", "aside")
    # In this page's place in the history, so that Back returns to the page before.
    script = f"<script>location.replace({json.dumps(f'{DashboardDoor.path}?{query}')})</script>"
    st.html(script, unsafe_allow_javascript=True)


def rating_routes(behind_proxy: bool) -> list[Route]:
    """Behind a proxy only logins rate here. On one machine, personal links and collections' work too."""
    routes = RatingRoutes(DashboardDoor(the_home(), partial(_login, behind_proxy))).routes
    return routes if behind_proxy else routes + RatingRoutes(LinkDoor(the_home())).routes


def _login(behind_proxy: bool, request: Request) -> Login:
    visitor = named_by_proxy(request.headers) if behind_proxy else AT_THE_MACHINE
    return Login(visitor.name, visitor.may_rate, visitor.may_read) if visitor else Login(None, False, False)

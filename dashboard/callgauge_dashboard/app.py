"""The frame around the pages. To add a page, copy a module of ``pages`` and add a line to ``_PAGES``."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import streamlit as st

from callgauge_dashboard import link
from callgauge_dashboard.browser import source
from callgauge_dashboard.pages import calls, compare, overview, predictions, rate, raters, ratings, runs
from callgauge_dashboard.pages.runs.upload import show_upload
from callgauge_dashboard.sidebar import choose_view, describe_view
from callgauge_dashboard.text import explained, say
from callgauge_dashboard.view import View
from callgauge_dashboard.visitors import AT_THE_MACHINE, Visitor, named_by_proxy


class _Page(NamedTuple):
    title: str
    icon: str
    show: Callable[[View], None]


_PAGES = [
    _Page("Overview", "dashboard", overview.show),
    _Page("Compare", "compare_arrows", compare.show),
    _Page("Ratings", "bar_chart", ratings.show),
    _Page("Predictions", "target", predictions.show),
    _Page("Calls", "call", calls.show),
    _Page("Rate", "rate_review", rate.show),
    _Page("Raters", "group", raters.show),
    _Page("Runs", "play_circle", runs.show),
]
_STYLE = f"<style>{source('page.css')}</style>"
_LOGO = source("logo.svg")


def show_app(behind_proxy: bool) -> None:
    st.set_page_config(page_icon=source("icon.svg"), layout="wide", initial_sidebar_state=260)
    st.html(_STYLE)
    st.logo(_LOGO, icon_image=source("icon.svg"))
    visitor = named_by_proxy(st.context.headers) if behind_proxy else AT_THE_MACHINE
    if visitor is None:
        say("Sign in through the proxy.", "problem")
        return
    pages = [
        st.Page(
            partial(_show_page, page, visitor),
            title=page.title,
            icon=f":material/{page.icon}:",
            url_path=page.title.lower(),
            default=page is _PAGES[0],
        )
        for page in _PAGES
    ]
    chosen = st.navigation(pages, expanded=True)
    link.read_address()
    with explained():
        # Outside any page, which is what keeps these widgets across pages.
        with st.sidebar:
            st.session_state["view"] = choose_view(visitor)
        chosen.run()
    link.write_address(chosen.title)


def _show_page(page: _Page, visitor: Visitor) -> None:
    view = st.session_state["view"]
    st.set_page_config(page_title=f"{page.title} \N{MIDDLE DOT} callgauge")
    with st.container(gap=None):
        st.title(page.title)
        if view:
            say(describe_view(view), "aside")
    if view:
        page.show(view)
        return
    say("There is no study here yet.", "answer")
    say(
        "Upload batch files, recordings, transcripts or call logs below, or "
        "load a study folder with `callgauge ingest FOLDER`. "
        "To look around with synthetic data first, run `callgauge demo`.",
        "next",
    )
    show_upload(visitor, None)


def apologise(error: Exception) -> bool:
    """Streamlit has already printed the traceback where the server runs."""
    say(
        "This page could not be shown, through a fault in callgauge. Try reloading it. "
        "The details are printed where the dashboard was started.",
        "problem",
    )
    return True

"""Launch and watch experiments, upload files, undo ingests, and collect ratings."""

import streamlit as st

from callgauge.runs.records import list_runs
from callgauge_dashboard.pages.runs.collections import show_collections
from callgauge_dashboard.pages.runs.ingests import show_ingests
from callgauge_dashboard.pages.runs.launch import show_launch
from callgauge_dashboard.pages.runs.upload import show_upload
from callgauge_dashboard.pages.runs.watch import show_runs
from callgauge_dashboard.text import explained, say
from callgauge_dashboard.view import View, the_home

_REFRESH_SECONDS = 2


def show(view: View) -> None:
    busy = list_runs(the_home(), study=view.study.name)["status"].isin(["queued", "running"]).any()
    st.fragment(show_runs, run_every=_REFRESH_SECONDS if busy else None)(view, busy)
    if view.visitor.may_manage:
        st.header("Launch an experiment")
        with explained():
            show_launch(view)
        st.header("Upload files")
        show_upload(view.visitor, view.study)
    else:
        say("Only an admin can launch or cancel a run, upload files, or start a collection.", "aside")
    show_ingests(view)
    show_collections(view)

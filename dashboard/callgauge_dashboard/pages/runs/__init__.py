"""Launch and watch experiments, and upload batches."""

import streamlit as st

from callgauge.runs.records import list_runs
from callgauge_dashboard.pages.runs.launch import show_launch
from callgauge_dashboard.pages.runs.upload import show_upload
from callgauge_dashboard.pages.runs.watch import show_runs
from callgauge_dashboard.text import explained, say
from callgauge_dashboard.view import View, the_home

_REFRESH_SECONDS = 2


def show(view: View) -> None:
    busy = list_runs(the_home(), study=view.study.name)["status"].isin(["queued", "running"]).any()
    st.fragment(show_runs, run_every=_REFRESH_SECONDS if busy else None)(view, busy)
    if not view.visitor.may_manage:
        say("Only an admin can launch or cancel a run, or upload a batch.", "aside")
        return
    st.header("Launch an experiment")
    with explained():
        show_launch(view)
    st.header("Upload a batch")
    show_upload(view.visitor, view.study)

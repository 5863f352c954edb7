"""What people wrote about a call."""

import streamlit as st

from callgauge.calls.comments import call_comments
from callgauge.study.calls import Call
from callgauge_dashboard.tables import show_table
from callgauge_dashboard.view import the_home
from callgauge_dashboard.wording import ROLES, capital


def show_comments(call: Call) -> None:
    written = call_comments(the_home(), call)
    if written.empty:
        return
    st.header("Comments")
    rows = written.assign(
        who=written["role"].map(ROLES),
        question=written["question"].where(written["question"].str.lower() != "comment"),
        status=written["status"].map(capital).where(~written["status"].isin(["submitted", "approved"])),
    )
    columns = {"text": "Comment", "question": "Asked", "rater": "By", "who": "Among", "status": "Their work"}
    show_table("Comments on the call", rows, columns, download=False)

"""The study's ingests, and taking the latest back."""

from pathlib import PurePath

import streamlit as st

from callgauge.ingest.report import amounts
from callgauge.privacy.undoing import list_ingests, undo_ingest
from callgauge.study.actions import record_action
from callgauge_dashboard.pages.runs.upload import LOADED
from callgauge_dashboard.permission import confirm_admin
from callgauge_dashboard.sidebar import open_study
from callgauge_dashboard.tables import Columns, show_table
from callgauge_dashboard.text import explained, say
from callgauge_dashboard.view import View, the_home

_COLUMNS: Columns = {
    "ingest": "Ingest",
    "ingested_at": ("When (UTC)", "%Y-%m-%d %H:%M"),
    "folder": "From",
    "added": "Added",
    "changed": "Changed",
    "withdrawn": "Withdrew",
}


def show_ingests(view: View) -> None:
    if (ingests := list_ingests(the_home(), study=view.study.name)).empty:
        return
    st.header("Ingests")
    counts = {
        verb: [amounts(each) or None for each in ingests[verb]] for verb in ("added", "changed", "withdrawn")
    }
    rows = ingests.assign(folder=[PurePath(folder).name for folder in ingests["folder"]], **counts)
    show_table("Ingests", rows, _COLUMNS, download=False)
    for number in ingests.loc[ingests["can_undo"], "ingest"] if view.visitor.may_manage else ():
        if st.button(f"Undo ingest {number}", icon=":material/undo:"):
            with explained():
                confirm_admin(view.visitor)
                with st.spinner("Working out what that would change"):
                    preview = undo_ingest(the_home(), ingest=number, dry_run=True)
                _confirm(view, number, "\n".join(preview.summary()))


@st.dialog("Undo this ingest?", width="medium")
def _confirm(view: View, number: int, preview: str) -> None:
    say(preview, "next")
    say("To get it back, you would have to load its files again.", "aside")
    if st.button("Take it back", type="primary"):
        with explained():
            admin = confirm_admin(view.visitor)
            with st.spinner("Undoing"):
                report = undo_ingest(the_home(), ingest=number)
                if not (is_gone := report.withdrawn.get("study")):
                    record_action(the_home(), admin, f"undid ingest {number}", study=view.study.name)
            st.session_state.pop(LOADED, None)
            open_study(None if is_gone else view.study.name)
            st.rerun()

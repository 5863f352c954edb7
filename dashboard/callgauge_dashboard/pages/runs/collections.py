"""The study's collections of ratings: setting one up, starting, watching and closing it."""

import os
from typing import Any
from urllib.parse import urljoin

import streamlit as st

from callgauge.collect.collections import close_collection, open_collection
from callgauge.collect.progress import collection_status
from callgauge.ingest.uploads.loading import add_collection
from callgauge_dashboard.permission import admin_action
from callgauge_dashboard.text import explained, say, show_facts
from callgauge_dashboard.view import View, the_home
from callgauge_dashboard.wording import title

_REFRESH_SECONDS = 5
_STATES = {"new": "has not been started", "open": "is open", "closed": "is closed"}
_KINDS = {"crowd": "Crowd workers, who rate calls", "caller": "Callers, after their own call"}
_USES = {
    "crowd": "Paste this into Prolific as the study's URL. Whoever has it can hear calls.",
    "caller": "Open this after each call, with CALL_ID and WORKER_ID filled in.",
}


def show_collections(view: View) -> None:
    status = collection_status(the_home(), study=view.study.name)
    may_add = view.visitor.may_manage and view.study.rubrics
    if status.empty and not may_add:
        return
    st.header("Collections")
    if status.empty:
        say("A collection gives crowd workers or callers a link at which they rate calls.", "aside")
    else:
        st.fragment(_watch, run_every=_REFRESH_SECONDS if (status["state"] == "open").any() else None)(view)
    if may_add:
        with st.expander("Set up a collection", key="new collection"), explained():
            _set_up(view)


def _watch(view: View) -> None:
    with explained():
        for row in collection_status(the_home(), study=view.study.name).itertuples():
            with st.container(border=True):
                _show(row)
                if view.visitor.may_manage:
                    with explained():
                        _manage(view, row)


def _show(row: Any) -> None:
    say(f"The collection {row.collection} {_STATES[row.state]}.", "question")
    has_target = row.role != "caller"
    show_facts(
        {
            "Calls done": f"{row.calls_done:,}" + (f" of {row.calls:,}" if has_target else ""),
            "Ratings": f"{row.ratings:,}" + (f" of {row.ratings_wanted:,}" if has_target else ""),
            "Sessions finished": f"{row.sessions_finished:,}",
            "Under way": f"{row.sessions_active:,}",
            "Abandoned": f"{row.sessions_abandoned:,}",
        }
    )
    if row.calls_unplayable:
        say(f"Calls that workers could not play: {row.calls_unplayable:,}.", "caution")
    if row.sessions_finished + row.sessions_active + row.sessions_abandoned >= row.max_sessions:
        say(
            f"It takes no more workers, since it has reached its limit of {row.max_sessions:,} sessions.",
            "caution",
        )


def _manage(view: View, row: Any) -> None:
    name, study = row.collection, view.study.name
    if row.state != "open":
        if st.button("Start" if row.state == "new" else "Start again, with a new link", key=f"start {name}"):
            with admin_action(view, f"opened the collection {name}"):
                open_collection(the_home(), name, study=study)
            st.rerun()
        return
    address = (os.environ.get("CALLGAUGE_PUBLIC_URL") or urljoin(st.context.url or "", "/")).rstrip("/")
    local = " Only this machine can open it: for others, add an HTTPS proxy." * address.startswith("http://")
    say(_USES[row.role] + local, "aside")
    st.code(address + row.link, language=None, wrap_lines=True)
    with st.popover("Close", key=f"closing {name}"):
        say("The link ends at once, for sessions under way too. All answers stay.")
        if st.button("Close the collection", key=f"close {name}", type="primary"):
            with admin_action(view, f"closed the collection {name}"):
                close_collection(the_home(), name, study=study)
            st.rerun()


def _set_up(view: View) -> None:
    with st.form(f"collection {view.study.id}", border=False):
        first, second, third = st.columns(3)
        name = first.text_input("The collection's name", max_chars=60).strip()
        role = second.selectbox("Who answers", _KINDS, format_func=_KINDS.__getitem__)
        rubrics = [each.name for each in view.study.rubrics]
        settings: dict[str, Any] = {
            "role": role,
            "rubrics": third.multiselect("Questions to ask", rubrics, format_func=title, placeholder="All"),
            "completion_code": first.text_input("Completion code", placeholder="Optional").strip(),
        }
        of_crowd = {
            "ratings_per_call": second.number_input("Crowd ratings for each call", 1, 1000, 3),
            "calls_per_session": third.number_input("Calls for each crowd worker", 1, 200, 10),
        }
        say("Gold items, consent and the rest are set in study.toml.", "aside")
        if st.form_submit_button("Add the collection"):
            settings |= of_crowd if role == "crowd" else {}
            with admin_action(view, "added a collection"):
                add_collection(
                    the_home(), view.study.name, name, {key: each for key, each in settings.items() if each}
                )
            st.rerun()

"""The study and the filters. They are drawn on every page and live in the URL."""

from typing import Any

import streamlit as st

from callgauge.ratings.overview import filter_choices
from callgauge.study.filters import EVERY_CALL, Filters
from callgauge.study.studies import find_study, study_names
from callgauge_dashboard.text import say
from callgauge_dashboard.view import View, the_home
from callgauge_dashboard.visitors import Visitor

IN_URL: dict[str, Any] = {"bind": "query-params"}
_FILTER_KEYS: dict[str, Any] = {"task": [], "batch": [], "version": [], "since": None, "until": None}


def choose_view(visitor: Visitor) -> View | None:
    """None while the home has no study."""
    with the_home().reading() as connection:
        names = study_names(connection)
        if not names:
            return None
        if (loaded := st.session_state.pop("study to open", None)) in names:
            st.session_state["study"] = loaded
            _clear_filters()
        name = st.selectbox("Study", names, key="study", on_change=_leave_study, **IN_URL)
        study = find_study(connection, name)
    choices = View(study, EVERY_CALL, visitor).ask_unfiltered(filter_choices)

    def several(label: str, key: str, values: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(st.multiselect(label, values, key=key, placeholder="All", **IN_URL)) if values else ()

    named = (
        several("Task", "task", choices.tasks),
        several("Batch", "batch", choices.batches),
        several("System version", "version", choices.system_versions),
    )
    days = []
    if choices.first_day:
        about = f"Calls are dated {choices.first_day} to {choices.last_day} (UTC)."
        earliest, latest = choices.first_day.replace(1970, 1, 1), choices.first_day.replace(2200, 1, 1)
        days = [
            st.date_input(label, None, earliest, latest, key, about, format="YYYY-MM-DD", **IN_URL)
            for label, key in (("From", "since"), ("Until", "until"))
        ]
    view = View(study, Filters(*named, *days), visitor)
    if view.filtered:
        st.button("Clear filters", on_click=_clear_filters, icon=":material/filter_alt_off:")
    if visitor.name:
        say(f"Signed in as {visitor.name} ({visitor.role})", "aside")
    return view


def describe_view(view: View) -> str:
    filters = view.filters
    parts = [view.study.name + (" (synthetic data)" if view.study.synthetic else "")]
    named = {"task": filters.tasks, "batch": filters.batches, "version": filters.system_versions}
    parts += [f"{name} {', '.join(values)}" for name, values in named.items() if values]
    parts += [f"{word} {day}" for word, day in (("from", filters.since), ("until", filters.until)) if day]
    return " \N{MIDDLE DOT} ".join(parts)


def _clear_filters() -> None:
    st.session_state.update(_FILTER_KEYS)


def _leave_study() -> None:
    _clear_filters()
    close_call()


def close_call() -> None:
    st.query_params.pop("call", None)

"""The study and the filters. They are drawn on every page and live in the address."""

from datetime import date

import streamlit as st

from callgauge.ratings.overview import filter_choices
from callgauge.study.filters import EVERY_CALL, FilterChoices, Filters
from callgauge.study.studies import find_study, study_names
from callgauge_dashboard import link
from callgauge_dashboard.text import say
from callgauge_dashboard.view import View, the_home
from callgauge_dashboard.visitors import Visitor
from callgauge_dashboard.widgets import draw
from callgauge_workers.errors import CallgaugeError

_EARLIEST, _LATEST = date(1970, 1, 1), date(2200, 1, 1)
_OF_A_STUDY = (*link.FILTER_KEYS, "call", "turn", "run", "against", "baseline", "candidate")


def choose_view(visitor: Visitor) -> View | None:
    """None while the home has no study. A study or filter that the address names must exist."""
    with the_home().reading() as connection:
        names = study_names(connection)
        if not names:
            return None
        name = link.asked("study") or names[0]
        known = name if name in names else None
        draw(st.selectbox, "Study", names, **link.bound("study", known, _OF_A_STUDY))
        if not known:
            link.keep("study")
            raise CallgaugeError(f"The link's study “{name}” is not here. Choose a study in the sidebar.")
        study = find_study(connection, name)
    choices = View(study, EVERY_CALL, visitor).ask_of_calls(filter_choices)
    # Above the filters, whose open lists and calendars would cover it, and always there, so that none moves.
    if st.button("Clear filters", icon=":material/filter_alt_off:", type="tertiary"):
        link.change(**dict.fromkeys([*link.FILTER_KEYS, link.PAGE_KEY]))
        st.rerun()
    view = View(study, _choose_filters(choices), visitor)
    if visitor.name:
        say(f"Signed in as {visitor.name} ({visitor.role})", "aside")
    try:
        view.filters.check_among(choices)
    except CallgaugeError as error:
        raise CallgaugeError(f"{error} Change or clear the filters in the sidebar.") from None
    return view


def _choose_filters(choices: FilterChoices) -> Filters:
    named = (
        link.select_several("Task", "task", choices.tasks),
        link.select_several("Batch", "batch", choices.batches),
        link.select_several("System version", "version", choices.system_versions),
    )
    about = f"Calls are dated {choices.first_day} to {choices.last_day} (UTC)." if choices.first_day else None
    days = []
    for label, key in (("From", "since"), ("Until", "until")):
        day = link.asked_day(key)
        days.append(day and min(max(day, _EARLIEST), _LATEST))
        if about or day:
            bound = link.bound(key, days[-1])
            draw(st.date_input, label, None, _EARLIEST, _LATEST, help=about, format="YYYY-MM-DD", **bound)
    return Filters(*named, *days)


def open_study(name: str | None) -> None:
    """With no filter, at the next rerun. None opens the first."""
    link.change(study=name, **dict.fromkeys(_OF_A_STUDY))


def describe_view(view: View) -> str:
    study = view.study.name + (" (synthetic data)" if view.study.synthetic else "")
    return f"{study} \N{MIDDLE DOT} {view.filters.describe()}" if view.filtered else study

"""An expert plays a call and rates it. Nothing here reads another person's rating, or a prediction."""

from typing import Any

import streamlit as st

from callgauge.calls.search import has_recordings
from callgauge.collect.queue import usual_level
from callgauge.collect.saving import LONGEST_NAME, expert_named
from callgauge_dashboard.choices import CHOICE_WIDTH, say_how_to_add_recordings
from callgauge_dashboard.pages.rate.answers import report_saving, send_answers
from callgauge_dashboard.pages.rate.questions import show_questions
from callgauge_dashboard.pages.rate.sitting import Sitting, find_sitting
from callgauge_dashboard.sidebar import IN_URL
from callgauge_dashboard.text import say
from callgauge_dashboard.view import View, the_home
from callgauge_dashboard.wording import LEVELS, capital, count, title

__all__ = ["send_answers", "show"]

_USUAL_GOAL = 40
_KEPT: dict[str, Any] = IN_URL | {"persist_state": "session"}


def show(view: View) -> None:
    if not view.visitor.may_rate:
        say("You are signed in as a viewer, and viewers cannot rate.", "answer")
        say("Ask whoever runs this dashboard for the rater role.", "next")
    elif not view.ask_unfiltered(has_recordings):
        say("There is nothing to play, because this study has no recordings.", "answer")
        say_how_to_add_recordings()
    elif not view.study.rubrics:
        say("This study has no questions to answer.", "answer")
        say("Add a rubric to its study.toml, and run `callgauge ingest FOLDER` again.", "next")
    elif rater := view.visitor.name or st.session_state.get("rater"):
        _show_sitting(view, rater)
    else:
        _ask_name(view)


def _ask_name(view: View) -> None:
    say(
        "Play calls and rate them as an expert, without seeing anyone else's ratings or any prediction.",
        "answer",
    )
    with st.form("name", border=False, width=CHOICE_WIDTH * 3 // 2):
        typed = st.text_input("Your name", max_chars=LONGEST_NAME, required=True)
        say("Your ratings are kept under this name. Use the same one each time.", "aside")
        if st.form_submit_button("Start rating", type="primary"):
            st.session_state["rater"] = expert_named(the_home(), typed, study=view.study.name)
            st.rerun()


def _show_sitting(view: View, rater: str) -> None:
    answer = st.container()
    bar, back, settings = st.columns([5, 2, 2], vertical_alignment="center")
    with settings.popover("What to rate", icon=":material/tune:", width="stretch"):
        rubrics, level, goal = _choose_work(view, rater)
    sitting = find_sitting(view, rater, rubrics, level)
    status = None
    if sitting.current is not None:
        st.query_params["item"] = str(sitting.current)
        status = show_questions(view, sitting, rater, rubrics, level)
    goal = min(goal, sitting.total)
    with answer:
        say(_progress(sitting, rater, goal, level), "answer")
    if goal:
        bar.progress(min(len(sitting.rated) / goal, 1))
    with back.popover("Go back", icon=":material/history:", width="stretch", disabled=not sitting.rated):
        places = {call: f"Your call {at}" for at, call in reversed(list(enumerate(sitting.rated, 1)))}
        earlier = st.selectbox("Calls that you rated", places, format_func=places.__getitem__)
        st.button("Open it", on_click=sitting.go_to, args=(earlier,))
    if sitting.current is None and sitting.total > len(sitting.rated):
        st.button("Return to the calls that you skipped", on_click=sitting.passed.clear)
    with status or st.container():
        report_saving()


def _choose_work(view: View, rater: str) -> tuple[list[str], str, int]:
    names = [rubric.name for rubric in view.study.rubrics]
    rubrics = st.multiselect("Questions", names, format_func=title, key="ask", placeholder="All", **_KEPT)
    # Fixed for the session, so that the first answers given do not change what is asked.
    known = st.session_state.setdefault("usual levels", {})
    if view.study.id not in known:
        known[view.study.id] = list(LEVELS).index(usual_level(the_home(), study=view.study.name))
    level = st.radio(
        "Answer for", LEVELS, known[view.study.id], lambda each: capital(LEVELS[each]), "level", **IN_URL
    )
    goal = st.number_input("Calls to rate", 1, 1_000_000, _USUAL_GOAL, key="goal", **_KEPT)
    say("To give other experts the same work, send them this page's address.", "aside")
    if not view.visitor.name:
        st.button("Rate as someone else", on_click=st.session_state.pop, args=("rater", None))
    return rubrics or names, level, goal


def _progress(sitting: Sitting, rater: str, goal: int, level: str) -> str:
    done = len(sitting.rated)
    if not sitting.total:
        needed = "match the filters" if level == "call" else f"have {LEVELS[level]} and match the filters"
        return f"There is nothing for you to rate: no calls with a recording {needed}."
    if sitting.current is None or done >= goal:
        more = (
            "That is all there are for now."
            if sitting.current is None
            else "That meets your goal, but you can go on."
        )
        return f"{rater}, you have rated {count(done, 'call')}. {more}"
    sentence = f"{rater}, you have rated {done} of {count(goal, 'call')}."
    if sitting.current in (shared := sitting.queue.calibration):
        place = shared.index(sitting.current) + 1
        sentence += f" This is number {place} of the {len(shared)} that every expert rates."
    return sentence

"""Choices and empty states that several pages share."""

from collections.abc import Sequence

import streamlit as st

from callgauge.study.studies import Rubric
from callgauge_dashboard.sidebar import IN_URL
from callgauge_dashboard.text import say
from callgauge_dashboard.view import View
from callgauge_dashboard.wording import title

CHOICE_WIDTH = 260


def choose_rubric(view: View, names: Sequence[str]) -> Rubric:
    name = st.selectbox("Rubric", names, format_func=title, key="rubric", width=CHOICE_WIDTH, **IN_URL)
    return view.study.rubric(name)


def say_no_ratings(view: View) -> None:
    if view.filtered:
        say("No ratings match these filters.", "answer")
        say("Widen or clear the filters in the sidebar.", "next")
    else:
        say("This study has no ratings that count yet.", "answer")
        say("Upload a batch file on the Runs page, or rate calls yourself on the Rate page.", "next")


def say_how_to_add_recordings() -> None:
    say(
        "Upload the batch file together with its recordings on the Runs page. Or run "
        "`callgauge ingest FOLDER --recordings DIR`, or add --fetch if the batch has their URLs.",
        "next",
    )

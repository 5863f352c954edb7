"""What goes with the gap between two groups, with turns to read and hear."""

from typing import Any
from urllib.parse import urlencode

import pandas as pd
import streamlit as st

from callgauge.decisions import sentences
from callgauge.decisions.examples import Example
from callgauge.decisions.explaining import Explanation, Finding
from callgauge.decisions.two_sides import Sides, explain_gap
from callgauge.study.calls import find_call
from callgauge_dashboard.browser import component
from callgauge_dashboard.marks import marked_turns
from callgauge_dashboard.recordings import recording_url
from callgauge_dashboard.text import say
from callgauge_dashboard.view import View, the_home

_EXAMPLES = component("examples")
_MOST_OPEN = 3
_SECONDS_OF_LEAD_IN = 3


def show_findings(view: View, sides: Sides, row: Any) -> None:
    """``row`` is the rubric's, if any is rated."""
    asked = (row.rubric, row.role, None if pd.isna(row.label) else row.label) if row else (None, None, None)
    with st.spinner("Looking for what differs"):
        found = view.ask_of_measures(explain_gap, sides, *asked)
    if not found.tested:
        return
    st.header("What goes with the gap" if row else "What differs most")
    of_calls = [each for each in found.findings if each.dialog_state is None]
    _show_some(view, found, of_calls, "No measure stands out.")
    st.header("Dialog states where calls go wrong")
    of_states = [each for each in found.findings if each.dialog_state is not None]
    _show_some(view, found, of_states, "No dialog state stands out.")
    if found.findings:
        say(sentences.ASSOCIATION, "aside")


def _show_some(view: View, found: Explanation, findings: list[Finding], otherwise: str) -> None:
    if not findings:
        say(otherwise, "aside")
    for finding in findings[:_MOST_OPEN]:
        _show(view, found, finding)
    if rest := findings[_MOST_OPEN:]:
        more = st.expander(f"{len(rest)} more", key=f"more-{rest[0].dialog_state is None}", on_change="rerun")
        for finding in rest if more.open else ():
            with more:
                _show(view, found, finding)


def _show(view: View, found: Explanation, finding: Finding) -> None:
    with st.container(border=True, gap="xsmall"):
        say(finding.title, "question")
        say(f"{sentences.what_differs(finding, found)} {sentences.link_to_ratings(finding, found)}")
        examples = [_for_the_browser(view, each) for each in finding.examples]
        _EXAMPLES(key=f"examples-{found.findings.index(finding)}", data={"examples": examples})


def _for_the_browser(view: View, example: Example) -> dict[str, Any]:
    """With the turn before, without which a wait or a repeat means nothing."""
    call = find_call(the_home(), example.call_id, study=view.study.name)
    turns = marked_turns(call)[max(example.turn - 2, 0) : example.turn] if example.turn else []
    audio, start, end = call.recording("audio"), 0.0, None
    if turns and turns[-1]["start"] is not None:
        first, last = turns[0], turns[-1]
        start, end = min(max(first["start"], first["end"] - _SECONDS_OF_LEAD_IN), last["start"]), last["end"]
    place = {"study": view.study.name, "call": call.name} | ({"turn": example.turn} if example.turn else {})
    return {
        "name": f"{call.name} ({example.group})" + (f", turn {example.turn}" if example.turn else ""),
        "link": f"/calls?{urlencode(place)}",
        "turns": turns,
        "sound": audio and {"url": recording_url(audio.sha256), "start": start, "end": end},
    }

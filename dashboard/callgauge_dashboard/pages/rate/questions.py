"""The player, and beside it the questions about the call or one of its turns."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from callgauge.collect.saving import Question, RatedTurn, own_answers
from callgauge.study.calls import Call, find_call
from callgauge.study.studies import Rubric
from callgauge_dashboard.pages.rate.answers import given_now, shown_answer, widget_key
from callgauge_dashboard.pages.rate.sitting import Sitting
from callgauge_dashboard.player import show_player
from callgauge_dashboard.text import say
from callgauge_dashboard.view import View, the_home
from callgauge_dashboard.wording import answer_names, literal, title
from callgauge_workers.errors import CallgaugeError
from callgauge_workers.levels import SPEAKER_OF_LEVEL

_MOST_BUTTONS = 12


def show_questions(
    view: View, sitting: Sitting, rater: str, rubrics: list[str], level: str
) -> DeltaGenerator:
    """Returns the place in which to say whether the answers are saved."""
    study = view.study
    try:
        call = find_call(the_home(), sitting.current or 0, study=study.name)
    except CallgaugeError:  # It has been removed since the queue was read.
        sitting.move_on()
        st.rerun()
    speaker = SPEAKER_OF_LEVEL[level]
    parts = [at for at, turn in enumerate(call.turns) if turn.speaker == speaker and turn.end]
    step_key = f"step {call.id} {level}"
    step = min(st.session_state.get(step_key, 0), len(parts) - 1)
    left, right = st.columns([6, 5], gap="large")
    with left.container(key="beside-questions"):
        if call.task:
            say(f"Task: {call.task}", "aside")
        show_player(call, focus=(parts[step], _end_of(call, parts[step], level)) if parts else None)
        status = st.container()
    stored = own_answers(the_home(), rater, call.id, study=study.name)
    with right:
        turn = _rated_turn(call, parts[step]) if parts else None
        if parts:
            wait = " and the wait after it" if level == "exchange" else ""
            say(f"Turn {parts[step] + 1}{wait} ({step + 1} of {len(parts)} to rate)", "finding")
        scales = any(study.rubric(name).ordered and not study.rubric(name).labels for name in rubrics)
        say(f"{'Scales run from low to high. ' * scales}Click an answer again to take it back.", "aside")
        asked = [Question(study.name, rater, call.id, name, turn) for name in rubrics]
        answers = [
            _ask(study.rubric(each.rubric), each, stored.get(each)) for each in asked if turn or not speaker
        ]
        begun = any(
            code is not None
            for each, code in (stored | given_now()).items()
            if (each.rater, each.call_id, each.turn and each.turn[0]) == (rater, call.id, speaker)
            and each.rubric in rubrics
        )
        sitting.note(call.id, begun)
        with st.container(horizontal=True, vertical_alignment="center"):
            complete = None not in answers
            more = step + 1 < len(parts)
            # Both stay at either end, so that no other button slides under the pointer.
            for label, to in (("Previous turn", step - 1), ("Next turn", step + 1)) if parts else ():
                st.button(
                    label,
                    label,
                    on_click=st.session_state.update,
                    args=({step_key: to},),
                    type="primary" if complete and to > step else "secondary",
                    disabled=not 0 <= to < len(parts),
                )
            st.button(
                "Next call" if begun else "Skip this call",
                # With the call in its key, a double click cannot skip the call after it.
                key=f"next {call.id}",
                on_click=sitting.move_on,
                type="primary" if complete and not more else "secondary",
            )
            say(f"{len(answers) - answers.count(None)} of {len(answers)} answered", "aside")
    return status


def _rated_turn(call: Call, at: int) -> RatedTurn:
    turn = call.turns[at]
    return turn.speaker, turn.start or 0.0, turn.end or 0.0


def _end_of(call: Call, at: int, level: str) -> float:
    return call.timetable.span_of_turn(at, level).end or call.duration


def _ask(rubric: Rubric, question: Question, stored: int | None) -> int | None:
    names, key = answer_names(rubric), widget_key(question)
    st.session_state.setdefault(key, shown_answer(question, stored))
    label = literal(title(rubric.name))
    with st.container(gap="xxsmall"):
        say(rubric.question or title(rubric.name), "question")
        if len(names) > _MOST_BUTTONS:
            return st.selectbox(label, names, None, names.__getitem__, key, label_visibility="collapsed")
        # Worded answers wrap onto several lines, where joined segments would look broken.
        return (st.pills if rubric.labels else st.segmented_control)(
            label,
            names,
            format_func=lambda each: literal(names[each]),
            key=key,
            label_visibility="collapsed",
            wrap=True,
        )

"""Takes each answer from its widget to the database, without ever holding up the page.

While an ingest has the database locked, answers wait here in order, and are saved even if the tab is closed.
"""

import logging
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass

import streamlit as st

from callgauge.collect.saving import Question, save_answer
from callgauge_dashboard.text import say
from callgauge_dashboard.view import the_home
from callgauge_dashboard.wording import count

_WRITER = ThreadPoolExecutor(1, "ratings")
_PATIENCE_SECONDS = 0.3


@dataclass
class _Answer:
    code: int | None
    saving: Future[list[int]] | None = None

    @property
    def waiting(self) -> bool:
        return self.saving is not None and not self.saving.done()

    @property
    def error(self) -> BaseException | None:
        return self.saving.exception() if self.saving and self.saving.done() else None


def widget_key(question: Question) -> str:
    return repr(question)


def shown_answer(question: Question, stored: int | None) -> int | None:
    """What the question's widget starts with. Call this before drawing it."""
    answer = _answers().get(question)
    fresh = widget_key(question) not in st.session_state
    if answer is None or (fresh and not answer.waiting and not answer.error):
        answer = _answers()[question] = _Answer(stored)
    return answer.code


def given_now() -> dict[Question, int | None]:
    """This session's answers, saved or on their way."""
    return {question: answer.code for question, answer in _answers().items() if answer.saving}


def send_answers() -> None:
    """Save whatever changed. This is no callback, since the next click can cut a callback short."""
    for question, answer in _answers().items():
        code = st.session_state.get(widget_key(question), answer.code)
        if code != answer.code:
            _send(question, answer, code)


def report_saving() -> None:
    """Say whether all is saved, and keep looking until it is."""
    under_way = [answer.saving for answer in _answers().values() if answer.saving]
    waiting = bool(wait(under_way, _PATIENCE_SECONDS).not_done)
    st.fragment(_report, run_every=1 if waiting else None)(waiting)


def _report(was_waiting: bool) -> None:
    failed = {question: answer for question, answer in _answers().items() if answer.error}
    if waiting := sum(answer.waiting for answer in _answers().values()):
        say(f"Saving {count(waiting, 'answer')}. The database is busy, but you can go on rating.", "next")
    elif was_waiting:
        st.rerun()  # Of the whole page, which stops the looking.
    elif failed:
        cause = next(iter(failed.values())).error
        say(f"{count(len(failed), 'answer')} could not be saved. {cause}", "problem")
        if st.button("Try saving again"):
            for question, answer in failed.items():
                _send(question, answer, answer.code)
            st.rerun()
    else:
        say("All your answers are saved." if given_now() else "Each answer is saved as you give it.", "aside")


def _answers() -> dict[Question, _Answer]:
    return st.session_state.setdefault("answers", {})


def _send(question: Question, answer: _Answer, code: int | None) -> None:
    answer.code, answer.saving = code, _WRITER.submit(save_answer, the_home(), question, code)
    answer.saving.add_done_callback(_log_failure)


def _log_failure(saving: Future[list[int]]) -> None:
    if error := saving.exception():
        logging.getLogger("callgauge").warning("A rating could not be saved: %s", error)

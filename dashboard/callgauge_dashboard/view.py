"""What every page is given: the study, the filters and the visitor."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

import streamlit as st

from callgauge.features.measure_summaries import measures_stamp
from callgauge.home import Home
from callgauge.runs.records import list_runs
from callgauge.study.filters import EVERY_CALL, Filters
from callgauge.study.studies import Study
from callgauge_dashboard.visitors import Visitor

Answer = TypeVar("Answer")


@cache
def the_home() -> Home:
    """One for the whole server, since the platform keeps a study's ratings in memory for each."""
    return Home()


@dataclass(frozen=True)
class View:
    study: Study
    filters: Filters
    visitor: Visitor

    @property
    def filtered(self) -> bool:
        return self.filters != EVERY_CALL

    @property
    def all_tasks(self) -> str:
        """The name of a row that covers every task which the filters let through."""
        return "All matching calls" if self.filtered else "All tasks"

    def ask(self, question: Callable[..., Answer], *arguments: Any, **options: Any) -> Answer:
        """Call the platform with the home, study and filters. An answer is kept until the study changes."""
        return self.ask_unfiltered(question, *arguments, filters=self.filters, **options)

    def ask_unfiltered(self, question: Callable[..., Answer], *arguments: Any, **options: Any) -> Answer:
        return self._ask(self.study.revision, question, *arguments, **options)

    def ask_of_calls(self, question: Callable[..., Answer], *arguments: Any, **options: Any) -> Answer:
        """The same for a question that reads no ratings, whose answer is kept while people rate."""
        return self._ask(self.study.base_revision, question, *arguments, **options)

    def ask_of_measures(self, question: Callable[..., Answer], *arguments: Any, **options: Any) -> Answer:
        """As ``ask``, for a question that reads stored measures. ``measuring`` says if there are any."""
        stamps = [measures_stamp(the_home(), level, study=self.study.name) for level in ("call", "turn")]
        return self._ask((self.study.revision, stamps), question, *arguments, filters=self.filters, **options)

    def _ask(
        self, revision: object, question: Callable[..., Answer], *arguments: Any, **options: Any
    ) -> Answer:
        options["study"] = self.study.name
        state = (self.study.id, revision, question.__module__, question.__name__)
        return _remembered(
            repr((state, arguments, options)), lambda: question(the_home(), *arguments, **options)
        )

    def ask_of_run(
        self, question: Callable[..., Answer], run: int, *arguments: Any, **options: Any
    ) -> Answer:
        """The same for an answer that also changes as a run goes on. Filters are passed only if given."""
        runs = list_runs(the_home(), study=self.study.name)
        state = (
            runs.loc[runs["run"] == run, ["status", "cells_done", "finished_at", "stale"]].to_numpy().tolist()
        )
        return _remembered(
            repr((self.study.id, self.study.revision, state, question.__name__, run, arguments, options)),
            lambda: question(the_home(), run, *arguments, study=self.study.name, **options),
        )


# Old answers may name people who have since been forgotten, so none stays in memory for long.
@st.cache_resource(max_entries=200, ttl="30m", show_spinner=False)
def _remembered(key: str, _answer: Callable[[], Any]) -> Any:
    return _answer()

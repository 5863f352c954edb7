"""What one column may hold, by its name and its cells: calls, raters or ratings."""

import re

import pandas as pd

from callgauge.ingest.drafting.questions import share
from callgauge.ingest.drafting.scales import guess_rubric
from callgauge.ingest.locating import names_a_recording, path_parts
from callgauge.ingest.privacy import is_personal
from callgauge.ingest.tables.spelling import name_key, words_of
from callgauge.ingest.tables.table import Table

_CALL_WORDS = {
    "call",
    "conversation",
    "dialog",
    "dialogue",
    "session",
    "clip",
    "utterance",
    "utt",
    "stimulus",
}
_CALL_WORDS |= {"sample", "item", "recording", "audio", "video", "file", "filename", "url", "code", "case"}
_CALL_WORDS |= {f"{word}s" for word in _CALL_WORDS} | {"stimuli", "anruf", "appel", "llamada"}
_PERSON_WORDS = {"rater", "user", "name", "listener", "subject", "reviewer", "coder", "labeler", "pid", "who"}
_PERSON_WORDS |= {"prolific", "mturk", "worker", "person", "respondent", "participant", "evaluator"}
# What forms record about the worker and the page, beside the ratings.
_NO_RATING = re.compile(
    r"\b(age|gender|sex|birth|country|language|tongue|consent|browser|device|headset|headphones?|attention|check"
    r"|plays?|played|finish|finished|progress|clicks?|count|seconds|sec|duration|timer|timestamp|date|id|pid"
    r"|comments?|notes?|distribution|external|recaptcha|role|turn|batch|page submit)\b"
)


class ColumnKinds:
    """``known_calls`` are the ids, in lower case, that the folder's other files hold."""

    def __init__(self, table: Table, known_calls: set[str]) -> None:
        self._table, self.known_calls = table, known_calls

    def may_name_raters(self, name: str, values: pd.Series) -> bool:
        words = set(words_of(name).split())
        if not words & _PERSON_WORDS or words & _CALL_WORDS:
            return False
        # "Listener 1" and "user_satisfaction" hold ratings. A survey has its responses' ids to fall back on.
        holds_ratings = words - _PERSON_WORDS - {"id"} and guess_rubric(values, labels=False)
        return not (holds_ratings or (self._table.is_survey and is_personal(values)))

    def is_known(self, call: str) -> bool:
        return path_parts(call)[-1].lower() in self.known_calls

    def names_rows(self, name: str, values: pd.Series) -> bool:
        """Whether the column holds ids, and no answers, times or sentences."""
        values = values.dropna()
        is_id = share(values, lambda text: not re.search(r"\s|^\d+[-/.]\d+[-/.]\d+", text)) > 0.8
        return is_id and ("id" in words_of(name).split() or not guess_rubric(values, labels=False))

    def call_likeness(self, name: str, values: pd.Series) -> float:
        """From 1 the column may name calls, and from 4 it surely does."""
        if values.isna().mean() > 0.5 or is_personal(values):
            return -1
        words = set(words_of(name).split())
        known = share(values, self.is_known)
        named = len(words & _CALL_WORDS) > 0
        # An "audio_quality" of 1 to 5 is a rating, and matches calls that happen to be numbered 1 to 5.
        if not words <= _CALL_WORDS | {"id", "ids", "input", "answer"} and values.str.len().max() <= 2:
            return 0
        if not known and values.str.count(" ").mean() > 1 and not share(values, names_a_recording):
            return 0
        spelled_out = name_key(name.rpartition(".")[2]) in ("callid", "call")
        return (
            5 * known
            + 4 * spelled_out
            + named * (1 + ("id" in words))
            + 1.5 * share(values, names_a_recording)
        )

    def rating_columns(self, candidates: dict[str, pd.Series]) -> list[str]:
        from_a_form = any(name_key(name).startswith("answer.") for name in self._table.cells)
        return [
            column
            for column, values in candidates.items()
            if (name_key(column).startswith("answer.") or not from_a_form)
            and not _NO_RATING.search(words_of(column))
            and guess_rubric(self.with_choices(column, values))
            and not is_personal(values.rename(column))
        ]

    def with_choices(self, column: str, values: pd.Series) -> pd.Series:
        """A choice that nobody ticked is on the scale too."""
        questions = (column.replace("{n}", number) for number in "012")
        choices = next(
            (list(found.values()) for each in questions if len(found := self._table.choices(each)) > 1), []
        )
        return pd.concat([pd.Series(choices, dtype="str"), values], ignore_index=True) if choices else values

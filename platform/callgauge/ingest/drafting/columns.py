"""Guesses which of a batch's columns hold the call, the ratings and the rest."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import pandas as pd

from callgauge.ingest.drafting.scales import guess_rubric
from callgauge.ingest.locating import names_a_recording, path_parts
from callgauge.ingest.privacy import is_personal
from callgauge.ingest.sources.answers import answers
from callgauge.ingest.sources.assignments import USUAL_COLUMNS, USUAL_NAMES
from callgauge.ingest.tables.cells import YES_OR_NO
from callgauge.ingest.tables.spelling import listed, name_key, words_of
from callgauge.ingest.tables.table import Table

_CALL_WORDS = {
    "call",
    "conversation",
    "dialog",
    "dialogue",
    "session",
    "clip",
    "utterance",
    "stimulus",
    "sample",
}
_CALL_WORDS |= {"item", "recording", "audio", "video", "file", "filename", "url", "code", "case"}
_PERSON_WORDS = {"rater", "user", "name", "listener", "subject", "reviewer", "coder", "labeler", "pid", "who"}
_PERSON_WORDS |= {"prolific", "mturk", "worker"}
# What forms record about the worker and the page, beside the ratings.
_NO_RATING = re.compile(
    r"\b(age|gender|sex|birth|country|language|tongue|consent|browser|device|headset|headphones?|attention|check"
    r"|plays?|played|finish|finished|progress|clicks?|count|seconds|sec|duration|timer|timestamp|date|id|pid"
    r"|comments?|notes?|distribution|external|recaptcha|role|turn|batch|page submit)\b"
)
_FACTS = {
    "task": ("task", "scenario", "task_name"),
    "system_version": ("system_version", "version", "system", "model", "condition"),
    "turn": ("turn",),
}
_LONG = {
    "rubric": ("rubric", "question", "dimension", "criterion", "metric", "aspect"),
    "value": ("value", "rating", "score", "answer", "response"),
}
USUAL_HEADINGS = [*USUAL_NAMES, "call_id", "call", *_LONG["rubric"], *_LONG["value"]]


class ColumnGuess:
    """``keys`` is the batch's section of study.toml, and ``answers`` is what was answered to each rubric."""

    def __init__(self, table: Table, known_calls: set[str]) -> None:
        self._table, self._known_calls = table, known_calls
        self._questions = _questions(table)
        self.keys: dict[str, Any] = {}
        self.answers: dict[str, pd.Series] = {}
        self.wording: dict[str, str] = {}
        self.doubts: list[str] = []
        if not self._guess_several_calls():
            self._guess_one_call()

    def _guess_several_calls(self) -> bool:
        families = _families(self._questions)
        stacks = {
            template: pd.concat(members.values(), ignore_index=True) for template, members in families.items()
        }
        likeness = {template: self._call_likeness(template, values) for template, values in stacks.items()}
        for call in sorted(
            (template for template in families if likeness[template] >= 1), key=lambda t: -likeness[t]
        ):
            alike = [
                other
                for other in families
                if other != call and families[other].keys() == families[call].keys()
            ]
            if self._take_ratings({template: stacks[template] for template in alike}):
                self.keys = {"call": call, **self.keys}
                self._guess_facts()
                self._guess_checks(stacks[call])
                return True
        return False

    def _guess_one_call(self) -> None:
        usual = set(map(name_key, USUAL_NAMES))
        free = {name: values for name, values in self._questions.items() if name_key(name) not in usual}
        likeness = {name: self._call_likeness(name, values) for name, values in free.items()}
        best = max(likeness, key=lambda name: likeness[name], default=None)
        call = best if best and likeness[best] >= 1 else self._table.find("HITId") or best
        if call is None:
            return
        if likeness.get(call, 0) < 4:
            self.doubts.append(f"is {call} the column that names the call?")
        self.keys["call"] = call
        self._guess_facts()
        for name, values in free.items():
            if name != call and _share(values, names_a_recording) > 0.5:
                self.keys.setdefault(
                    "video" if "video" in words_of(name) and "recording" in self.keys else "recording", name
                )
        rubric, value = (self._table.find(*names) for names in _LONG.values())
        if rubric and value and self._questions[rubric].nunique() <= 50:
            self.keys |= {"rubric": rubric, "value": value}
            self.answers = {
                str(name): given
                for name, given in self._questions[value].groupby(self._questions[rubric], sort=False)
            }
        else:
            self._take_ratings(
                {name: values for name, values in free.items() if name not in self.keys.values()}
            )

    def _call_likeness(self, name: str, values: pd.Series) -> float:
        """From 1 the column may name calls, and from 4 it surely does."""
        if values.isna().mean() > 0.5 or is_personal(values):
            return -1
        words = set(words_of(name).split())
        known = _share(values, lambda value: path_parts(value)[-1].lower() in self._known_calls)
        named = len(words & _CALL_WORDS) > 0
        # An "audio_quality" of 1 to 5 is a rating, and matches calls that happen to be numbered 1 to 5.
        if not words <= _CALL_WORDS | {"id", "input", "answer"} and values.str.len().max() <= 2:
            return 0
        if not known and values.str.count(" ").mean() > 1 and not _share(values, names_a_recording):
            return 0
        spelled_out = name_key(name.rpartition(".")[2]) in ("callid", "call")
        return (
            5 * known
            + 4 * spelled_out
            + named * (1 + ("id" in words))
            + 1.5 * _share(values, names_a_recording)
        )

    def _take_ratings(self, candidates: dict[str, pd.Series]) -> bool:
        from_a_form = any(name_key(name).startswith("answer.") for name in self._questions)
        ratings: dict[str, str] = {}
        passed_over = []
        for column, values in candidates.items():
            if (from_a_form and not name_key(column).startswith("answer.")) or is_personal(
                values.rename(column)
            ):
                continue
            if _NO_RATING.search(words_of(column)) or not guess_rubric(values):
                passed_over += [column] if values.notna().any() else []
                continue
            name = re.sub(r"(?i)^answer\.|\.label$|\{n\}", "", column)
            name = "_".join(words_of(name).split()[:6]) or "rating"
            name += f"_{len(ratings) + 1}" if name in ratings else ""
            ratings[name], self.answers[name] = column, values
            if (wording := self._table.wording.get(column, column)) != column:
                self.wording[name] = wording
        if ratings:
            self.keys["ratings"] = ratings
            self.doubts += [f"not taken as ratings: {listed(passed_over, 10)}."] if passed_over else []
        return bool(ratings)

    def _guess_facts(self) -> None:
        for key, names in _FACTS.items():
            spellings = [prefix + name for name in names for prefix in ("Input.", "Answer.", "")]
            if (column := self._table.find(*spellings)) and column != self.keys["call"]:
                self.keys[key] = column
        if not self._table.find(*USUAL_COLUMNS["rater"]):
            columns = [
                name
                for name in self._questions
                if _PERSON_WORDS & set(words_of(name).split()) and name not in self.keys.values()
            ]
            self.keys |= {"rater": columns[0]} if columns else {}
            self.doubts.append(
                f"is {columns[0]} the column that names the rater?"
                if columns
                else "which column names the rater?"
            )
        elif self._table.find(*USUAL_COLUMNS["rater"]) == self._table.find("ResponseId"):
            asked = [name for name, wording in self._table.wording.items() if "prolific" in wording.lower()]
            self.keys |= {"rater": asked[0]} if asked else {}
            self.doubts += (
                [] if asked else ["no column names the participant, so each response is its own rater."]
            )

    def _guess_checks(self, calls: pd.Series) -> None:
        """A column of rated calls beside one of its name with ``_ans``."""
        for name, values in self._questions.items():
            expected = self._table.find(*(f"{name}_{end}" for end in ("ans", "answer", "expected")))
            if expected and values.dropna().isin(calls).mean() > 0.9:
                rubrics = list(self.keys["ratings"])
                # A trap dictates its answer. A gold clip is judged, so careful raters miss by a point.
                low, high = (guess_rubric(self.answers[rubrics[0]]) or {}).get("scale", (0, 0))
                tolerance = int("gold" in words_of(name).split() and high - low >= 4)
                check = {"call": name, "expected": expected, "tolerance": tolerance}
                self.keys.setdefault("checks", []).append(
                    check | ({"rubric": rubrics[0]} if rubrics[1:] else {})
                )
                closeness = "within a point of" if tolerance else "exactly as"
                self.doubts.append(f"{name} is taken as a check item, to be answered {closeness} {expected}.")


def _questions(table: Table) -> dict[str, pd.Series]:
    """The columns, with those of one question's choices joined into one."""
    names = table.cells.columns.drop_duplicates(keep=False)
    ticks = [
        name for name in names if "." in name and table.cells[name].dropna().str.lower().isin(YES_OR_NO).all()
    ]
    choices = defaultdict(list)
    for name in ticks:
        choices[name.rpartition(".")[0]].append(name)
    question_of = {
        name: question
        for question, members in choices.items()
        if len(members) > 1 and name_key(question) not in ("answer", "input") and not table.find(question)
        for name in members
    }
    questions = dict.fromkeys(question_of.get(name, name) for name in names)
    return {question: values for question in questions if (values := answers(table, question)) is not None}


def _families(questions: dict[str, pd.Series]) -> dict[str, dict[str, pd.Series]]:
    """Columns whose names differ in one number: by their template, then by that number."""
    families: dict[str, dict[str, pd.Series]] = defaultdict(dict)
    for name, values in questions.items():
        for number in re.finditer(r"\d+", name):
            families[f"{name[: number.start()]}{{n}}{name[number.end() :]}"][number[0]] = values
    return {template: members for template, members in families.items() if len(members) > 1}


def _share(values: pd.Series, test: Callable[[str], bool]) -> float:
    sample = values.dropna().head(200).tolist()
    return sum(map(test, sample)) / max(len(sample), 1)

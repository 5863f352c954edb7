"""Recognises attention questions and completion codes, and works out what a careful rater answers."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from callgauge.ingest.sources.answers import questions_of
from callgauge.ingest.tables.spelling import answer_key, listed, words_of
from callgauge.ingest.tables.table import Table

CODE_COLUMNS = ("Completion code", "entered_code")
"""Of Prolific's exports."""

_NAME_OF_A_CHECK = re.compile(
    r"\b(attention|attn|imc|catch|bogus|head(phone|set)s? test|(head(phone|set)s?|audio|sound) check"
    r"|(completion|survey|confirmation|entered) ?code)\d*\b|^(answer )?(ac|att|check|trap) ?\d*$"
)
_OF_THE_WORKER = re.compile(r"(?i)head(phone|set)|check|screen|qualif|hearing|test|trap")
_PASSED, _FAILED = {"pass", "passed", "ok", "correct"}, {"fail", "failed", "wrong", "incorrect"}
_INSTRUCTION = re.compile(r"(?i)paying attention|attention check|you are (reading|listening)|aufmerksam")
# Most workers are careful, so what most of them answer is taken as right.
_MAJORITY = 0.6
# A study may have a code for each way to complete it.
_SHARE_OF_A_CODE = 0.3


class Guessed(NamedTuple):
    check: dict[str, Any]
    doubt: str


def is_asked_like_a_check(table: Table, name: str) -> bool:
    return bool(_NAME_OF_A_CHECK.search(words_of(name)) or _INSTRUCTION.search(table.wording.get(name, "")))


def expected_column(table: Table, name: str) -> str | None:
    return table.find(*(f"{name}_{end}" for end in ("ans", "answer", "expected")))


def possible_checks(table: Table, mapped: Collection[str]) -> dict[str, pd.Series]:
    """The answers to those questions of a batch that may be checks, and are not ``mapped`` to anything."""
    names = [
        name for name in table.cells if is_asked_like_a_check(table, name) or _OF_THE_WORKER.search(name)
    ]
    read = (
        {
            name
            for each in mapped
            for name in (each, table.find(each) or table.worded(each), *table.choices(each))
        }
        if names
        else set()
    )
    return questions_of(replace(table, cells=table.cells[[name for name in names if name not in read]]))


def guess_attention_checks(table: Table, questions: dict[str, pd.Series]) -> list[Guessed]:
    """A check expects what a column beside it or its own wording says, or else what most people answered."""
    answer_keys = {expected_column(table, name) for name in questions}
    guesses = []
    for name, values in questions.items():
        # Mechanical Turk's Input columns are the requester's own.
        if name in answer_keys or name.startswith("Input."):
            continue
        wording, given = table.wording.get(name, ""), values.dropna()
        words = set(given.str.lower().unique())
        is_a_verdict = bool(words & (_PASSED | _FAILED)) and words <= _PASSED | _FAILED
        # Whether the call passed is a rating.
        if not (is_asked_like_a_check(table, name) or (is_a_verdict and _OF_THE_WORKER.search(name))):
            continue
        column = expected_column(table, name)
        expected = [column] if column else sorted(words & _PASSED) if is_a_verdict else []
        expected = expected or _dictated(given, wording) or _commonest(given, "code" in name.lower())
        if expected and given.size:
            check = {"question": name, "expected": expected if expected[1:] else expected[0]}
            doubt = f"{name} is taken as a check: whoever does not answer {listed(expected)} is flagged."
            guesses.append(Guessed(check, doubt))
    return guesses


def _dictated(given: pd.Series, wording: str) -> list[str]:
    """The one answer that the question itself tells people to give."""
    told = re.search(r"(?i)\b(select|choose|pick|answer|type|enter|mark|click|wählen)\b(.*)", wording)
    named = [
        answer
        for answer in given.unique()
        if told and re.search(rf"(?i)(?<!\w){re.escape(answer)}(?!\w)", told[2])
    ]
    return (
        [max(named, key=len)]
        if named and all(each.lower() in max(named, key=len).lower() for each in named)
        else []
    )


def _commonest(given: pd.Series, is_a_code: bool) -> list[str]:
    given = given[given.str.upper() != "NOCODE"]
    keys = given.map(lambda answer: str(answer_key(answer)))
    counts = keys.value_counts()
    common = counts[(counts > 1) & (counts >= (_SHARE_OF_A_CODE if is_a_code else _MAJORITY) * len(keys))]
    return [given[keys == key].iloc[0] for key in common.index]

"""Guesses a batch's gold and trap items, attention questions, completion codes and comments."""

import re
from typing import Any, NamedTuple

import pandas as pd

from callgauge.ingest.drafting.questions import share
from callgauge.ingest.privacy import is_personal
from callgauge.ingest.sources.checks import is_named_like_a_check
from callgauge.ingest.tables.cells import without_placeholders
from callgauge.ingest.tables.spelling import answer_key, listed, words_of
from callgauge.ingest.tables.table import Table

_PASSED, _FAILED = {"pass", "passed", "ok", "correct"}, {"fail", "failed", "wrong", "incorrect"}
_INSTRUCTION = re.compile(r"(?i)paying attention|attention check|you are (reading|listening)|aufmerksam")
_COMMENT = re.compile(
    r"\b(comments?|feedback|remarks?|notes?|suggestions?|explanation|explain|why|reason|thoughts|free ?text"
    r"|anything else|kommentare?|anmerkungen|commentaires?|comentarios?)\d*\b"
)
# Most workers are careful, so what most of them answer is taken as right.
_MAJORITY = 0.6
# A study may have a code for each way to complete it.
_SHARE_OF_A_CODE = 0.3


class Guessed(NamedTuple):
    check: dict[str, Any]
    doubt: str


def guess_attention_checks(table: Table, questions: dict[str, pd.Series]) -> list[Guessed]:
    guesses = []
    for name, values in questions.items():
        wording, given = table.wording.get(name, ""), values.dropna()
        words = set(given.str.lower().unique())
        is_a_verdict = bool(words & (_PASSED | _FAILED)) and words <= _PASSED | _FAILED
        # Whether the call passed is a rating.
        is_of_the_worker = re.search(r"head(phone|set)|check|screen|qualif|hearing|test|trap", name.lower())
        if not (
            is_named_like_a_check(name) or _INSTRUCTION.search(wording) or (is_a_verdict and is_of_the_worker)
        ):
            continue
        column = table.find(*(f"{name}_{end}" for end in ("ans", "answer", "expected")))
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


def guess_gold_items(
    table: Table, questions: dict[str, pd.Series], calls: pd.Series, scale: tuple[int, int]
) -> list[Guessed]:
    """A column of rated calls beside one of its name with ``_ans``."""
    guesses = []
    for name, values in questions.items():
        expected = table.find(*(f"{name}_{end}" for end in ("ans", "answer", "expected")))
        if expected and values.dropna().isin(calls).mean() > 0.9:
            # A trap dictates its answer. A gold clip is judged, so careful raters miss by a point.
            tolerance = int("gold" in words_of(name).split() and scale[1] - scale[0] >= 4)
            closeness = "within a point of" if tolerance else "exactly as"
            check = {"call": name, "expected": expected, "tolerance": tolerance}
            guesses.append(
                Guessed(check, f"{name} is taken as a check item, to be answered {closeness} {expected}.")
            )
    return guesses


def is_comment(table: Table, name: str, values: pd.Series) -> bool:
    """By its name or its wording. A scale that is called feedback is no comment."""
    if name.startswith("Input.") or not _COMMENT.search(words_of(f"{name} {table.wording.get(name, '')}")):
        return False
    given = without_placeholders(values).dropna()
    is_free = given.empty or share(given, lambda text: isinstance(answer_key(text), float)) < 0.5
    is_a_choice = len(given) > 10 and 3 * given.nunique() < len(given) and given.str.count(" ").max() < 3
    return is_free and not is_a_choice and not is_personal(given.head(0).rename(name))

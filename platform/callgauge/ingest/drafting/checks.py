"""Guesses a batch's gold and trap items, and its comments."""

import re

import pandas as pd

from callgauge.ingest.drafting.questions import share
from callgauge.ingest.privacy import is_personal
from callgauge.ingest.sources.attention import Guessed, expected_column
from callgauge.ingest.tables.cells import without_placeholders
from callgauge.ingest.tables.spelling import answer_key, words_of
from callgauge.ingest.tables.table import Table

_COMMENT = re.compile(
    r"\b(comments?|feedback|remarks?|notes?|suggestions?|explanation|explain|why|reason|thoughts|free ?text"
    r"|anything else|kommentare?|anmerkungen|commentaires?|comentarios?)\d*\b"
)


def guess_gold_items(
    table: Table, questions: dict[str, pd.Series], calls: pd.Series, scale: tuple[int, int]
) -> list[Guessed]:
    """A column of rated calls beside one of its name with ``_ans``."""
    guesses = []
    for name, values in questions.items():
        expected = expected_column(table, name)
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

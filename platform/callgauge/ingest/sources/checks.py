"""What a careful rater answers: to gold and trap items, to attention questions, and as a completion code."""

import re

import pandas as pd

from callgauge.ingest.coding import codes, point_of
from callgauge.ingest.settings import CheckSettings, StudySettings
from callgauge.ingest.sources.answers import answers
from callgauge.ingest.tables import cells
from callgauge.ingest.tables.spelling import answer_key
from callgauge.ingest.tables.table import Table


def read_gold_items(
    table: Table, check: CheckSettings, settings: StudySettings, assignments: pd.DataFrame
) -> pd.DataFrame:
    rubric, expected_in = settings.rubrics[str(check.rubric)], check.expected[0]
    given = answers(table, expected_in)
    if given is None:
        # The answer itself, where it is the same for every row.
        given = pd.Series(expected_in, table.cells.index, dtype="str", name="expected")
        if codes(given, rubric).isna().any():
            raise table.lacks(expected_in, "checks.expected")
    given = cells.without_written_blanks(given, unless=rubric.labels)
    expected = codes(given, rubric).astype(float)
    if rubric.scale:
        # A gold item's known score may be a mean, between two points.
        points = cells.each_distinct(given, point_of, "float64")
        expected = expected.fillna(points.where(points.between(*rubric.scale)))
    table.refuse(given.notna() & expected.isna(), given, f"is not an answer to {check.rubric}. Correct it")
    if (call := answers(table, str(check.call))) is None:
        raise table.lacks(str(check.call), "checks.call")
    checks = assignments[["assignment", "file"]].assign(call=call, expected=expected)
    return checks.dropna().assign(rubric=check.rubric, tolerance=check.tolerance)


def read_attention_check(
    table: Table, check: CheckSettings, assignments: pd.DataFrame, participants: pd.DataFrame | None
) -> pd.DataFrame:
    """Whether each row that answers the question ``passed``. A blank may be a question that was not shown."""
    question = str(check.question)
    given = answers(table, question)
    if given is None and participants is not None and question in participants:
        given = participants[question].reindex(assignments["rater"]).set_axis(assignments.index)
    if given is None:
        raise table.lacks(question, "checks.question")
    given = cells.without_written_blanks(given, unless=check.expected)
    passed = pd.Series(False, given.index)
    for expected_in in check.expected:
        expected = answers(table, expected_in) if expected_in != question else None
        if expected is None:
            expected = pd.Series(expected_in, given.index, dtype="str")
        given = given.where(expected.notna())
        words = [cells.each_distinct(each, _comparable, "str") for each in (given, expected)]
        points = [cells.each_distinct(each, point_of, "float64") for each in (given, expected)]
        passed |= (words[0] == words[1]) | ((points[0] - points[1]).abs() <= check.tolerance)
    return assignments[["assignment", "file"]].assign(question=question, passed=passed)[given.notna()]


def _comparable(answer: str) -> str:
    """People type a code with a space in it, or a full stop after it."""
    return re.sub(r"\s|[.!]+$", "", str(answer_key(answer)))

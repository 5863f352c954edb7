"""From an answer as it was given to its code on a rubric."""

import re

import pandas as pd

from callgauge.ingest.settings import RubricSettings, StudySettings
from callgauge.ingest.tables.cells import each_distinct
from callgauge.ingest.tables.spelling import answer_key

OFF_THE_SCALE = "off the scale"

_POINT_WITH_WORDS = re.compile(
    r"([+-]?\d+)(?:\s*(?:[-\u2013:=.)]\s*|\()|\s+)[^\W\d]\D*|[^\W\d]\D*?(?:\(([+-]?\d+)\)|\n\s*([+-]?\d+))"
)


def point_of(answer: str) -> float | None:
    """The number in ``4.0``, ``4 - Good``, ``4 stars`` or ``Good (4)``, or on a line below its word."""
    worded = _POINT_WITH_WORDS.fullmatch(answer)
    key = answer_key(worded[1] or worded[2] or worded[3] if worded else answer)
    return key if isinstance(key, float) else None


def codes(answers: pd.Series, rubric: RubricSettings) -> pd.Series:
    """Each answer's point on the scale or position among the labels; missing for any other answer."""
    low = rubric.scale[0] if rubric.scale else 0
    by_label = {answer_key(label): code for code, label in enumerate(rubric.labels, low)}

    def code(answer: str) -> int | None:
        if (labelled := by_label.get(answer_key(answer))) is not None or not rubric.scale:
            return labelled
        point = point_of(answer)
        return (
            int(point)
            if point is not None and point.is_integer() and low <= point <= rubric.scale[1]
            else None
        )

    return each_distinct(answers, code, "Int64")


def codes_by_rubric(ratings: pd.DataFrame, settings: StudySettings) -> pd.Series:
    """The code of each row's ``value`` on its ``rubric``."""
    coded = pd.Series(None, ratings.index, dtype="Int64")
    for name, values in ratings.groupby("rubric", sort=False)["value"]:
        coded.loc[values.index] = codes(values, settings.rubrics[str(name)])
    return coded

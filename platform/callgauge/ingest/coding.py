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
_FRACTION = re.compile(r"(\d+(?:[.,]\d+)?)\s*(?:/|out of|of)\s*(\d+)")
# As spreadsheets shorten them in English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTH = (
    r"(jan|janv|jän|ene|gen|feb|févr?|fev|mar|mars|mär|märz|mrz|mrt|apr|avr|abr|may|mai|mag|mei|jun|juin|giu"
    r"|jul|juil|lug|aug|août|ago|sept?|set|oct|okt|ott|out|nov|dec|dez|déc|dic)\.?"
)
_DATE = re.compile(
    rf"(?i)\d\d?[-./ ]+{_MONTH}([-./ ]+\d{{2,4}})?|{_MONTH}[-./ ]+\d\d?|\d\d?月\d\d?日"
    r"|(\d\d?([-./])\d\d?[-./]\d{2,4}|\d{4}[-/]\d\d?[-/]\d\d?)([ T][\d:]+)?|4[3-9]\d{3}"
)


def is_date(answer: str) -> bool:
    """Whether it is what a spreadsheet makes of 4/5 or 4-5: ``5-Apr``, a whole date, or its count of days."""
    return bool(_DATE.fullmatch(answer))


def point_of(answer: str, highest: int | None = None) -> float | None:
    """The number in ``4.0``, ``4 - Good``, ``4 stars`` or ``Good (4)``, or on a line below its word.

    ``4/5`` is 4 too, unless the scale's ``highest`` point is known to be another.
    """
    if fraction := _FRACTION.fullmatch(answer):
        return float(fraction[1].replace(",", ".")) if highest in (None, int(fraction[2])) else None
    if is_date(answer) and not answer.isdigit():
        return None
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
        point = point_of(answer, rubric.scale[1])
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

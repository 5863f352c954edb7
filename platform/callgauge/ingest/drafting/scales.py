"""Guesses a rubric from the answers that were given to it."""

import re
from typing import Any

import pandas as pd

from callgauge.ingest.advice import advice
from callgauge.ingest.coding import is_date, point_of
from callgauge.ingest.tables.cells import each_distinct, without_placeholders
from callgauge.ingest.tables.spelling import answer_key

MAX_LABELS = 15

# Crowd answers always hold a few strays, which must not stretch the scale.
_STRAY_SHARE = 0.03
_USUAL_SCALES = [
    (1, 3),
    (1, 4),
    (1, 5),
    (1, 6),
    (1, 7),
    (1, 9),
    (1, 10),
    (0, 1),
    (0, 2),
    (0, 3),
    (0, 4),
    (0, 5),
]
_USUAL_SCALES += [(0, 6), (0, 10), (-1, 1), (-2, 2), (-3, 3), (-5, 5), (0, 100)]
_COMMONEST_ENDS = (5, 7, 10, 100)
_BIPOLAR = [
    ("disagree", "agree"),
    ("dissatisfied", "satisfied"),
    ("unlikely", "likely"),
    ("difficult", "easy"),
    ("unnatural", "natural"),
    ("bad", "good"),
    ("poor", "good"),
]
_WORDED_SCALES = [
    ["bad", "poor", "fair", "good", "excellent"],
    ["poor", "fair", "good", "very good", "excellent"],
    ["terrible", "poor", "average", "good", "excellent"],
    *(["low", middle, "high"] for middle in ("medium", "mid", "moderate")),
    ["negative", "neutral", "positive"],
    ["never", "rarely", "sometimes", "often", "always"],
    *(
        [
            f"{far} {low}",
            *(f"{step}{low}" for step in near),
            middle,
            *(f"{step}{high}" for step in near[::-1]),
            f"{far} {high}",
        ]
        for near in ([""], ["somewhat "], ["", "somewhat "], ["moderately ", "slightly "])
        for low, high in _BIPOLAR
        for far in ("strongly" if high == "agree" else "very", "extremely")
        for middle in ("neutral", f"neither {high} nor {low}", f"neither {low} nor {high}")
    ),
]


def guess_rubric(answers: pd.Series, *, certain: bool = False, labels: bool = True) -> dict[str, Any] | None:
    """None for what is no rating, such as free text, unless it is ``certain`` to be one.

    Without ``labels``, only a scale of numbers is a rating.
    """
    answers = without_placeholders(answers).dropna()
    # A spreadsheet makes dates of 4/5. A column of nothing but whole dates is no rating, though.
    dates = each_distinct(answers, is_date, "boolean").astype(bool)
    if dates.all() and (answers.empty or answers.str.len().max() > 7):
        return None
    fractions = answers[answers.str.fullmatch(r"\d+ ?/ ?\d{1,3}")]
    if dates.all() or (dates.any() and answers[~dates].nunique() < 3 and answers[~dates].str.isdigit().all()):
        return {"scale": [1, 5]}
    answers = answers[~dates]
    # 3/5 names the top of its scale.
    answers = pd.concat([answers, fractions.str.replace(r".*/ ?", "", regex=True)], ignore_index=True)
    points = each_distinct(answers, point_of, "float64").dropna()
    if len(points) >= 0.8 * len(answers):
        return _scale(points, certain)
    if not labels:
        return None
    keys = each_distinct(answers, lambda answer: str(answer_key(answer)), "str")
    spelling = answers.groupby(keys).first()
    shares = keys.value_counts(normalize=True).head(MAX_LABELS).to_dict()
    for words in _WORDED_SCALES:
        if sum(shares.get(word, 0) for word in words) >= 1 - _STRAY_SHARE:
            return {
                "scale": [1, len(words)],
                "labels": [spelling.get(word, word.capitalize()) for word in words],
            }
    if numbered := _numbered_choices(spelling.tolist()):
        return numbered
    repeated = len(spelling) <= min(MAX_LABELS, len(answers) / 2)
    return {"labels": spelling.tolist()} if len(spelling) > 1 and (repeated or certain) else None


def _numbered_choices(choices: list[str]) -> dict[str, Any] | None:
    """A form's option_1, option_2 and option_3 are a scale."""
    found = [
        re.fullmatch(r"(?i)(?:option|opt|choice|radio|star|score|rating)[\s_-]?(\d{1,2})", each)
        for each in choices
    ]
    by_point = {int(each[1]): each[0] for each in found if each}
    if not (
        all(found) and len(by_point) == len(choices) > 1 and max(by_point) - min(by_point) < len(by_point)
    ):
        return None
    return {
        "scale": [min(by_point), max(by_point)],
        "labels": [by_point[point] for point in sorted(by_point)],
    }


def _scale(points: pd.Series, certain: bool) -> dict[str, Any] | None:
    whole = points[points % 1 == 0]
    if whole.empty or (len(whole) < 0.8 * len(points) and not certain):
        return None
    for low, high in sorted(_USUAL_SCALES, key=lambda scale: scale[1] - scale[0]):
        within = whole.between(low, high)
        # A rare answer just past the end, as 0 is to 1-10, is more likely a point of the scale than a stray.
        adjoining = ((whole == low - 1) & (low == 1) & (high == 10)) | (
            (whole == high + 1) & (high not in _COMMONEST_ENDS)
        )
        strays = (~within).sum() <= max(_STRAY_SHARE * len(whole), len(whole) > 10) and not adjoining.any()
        # That a handful of answers hold no 5 says little, and a later 5 must not be off the scale.
        too_few = (low, high) == (1, 4) and len(whole) < 20
        if strays and not too_few and whole.max() > low and (high < 100 or whole.nunique() > 10):
            return {"scale": [low, high]}
    low, high = int(whole.min()), int(whole.max())
    if low == high == 1:
        return {"scale": [1, 5]}
    return {"scale": [min(low, 0), max(high, 1)]} if certain and high - min(low, 0) <= 1000 else None


def doubt_about(name: str, rubric: dict[str, Any], answers: pd.Series) -> str | None:
    if "scale" not in rubric:
        return (
            f"{name}: taken as unordered labels. If they have an order, put them in it, lowest first, and "
            + advice(
                f"add scale = [1, {len(rubric['labels'])}].", page="tick “They run from lowest to highest”."
            )
        )
    if "labels" in rubric:
        return None
    points = each_distinct(answers, point_of, "float64")
    low, high = rubric["scale"]
    if points.isna().all():
        return f"{name}: its answers do not show its scale. Is it {low} to {high}?"
    if (points.min(), points.max()) == (low, high):
        return None
    return f"{name}: the answers run from {points.min():g} to {points.max():g}. Is the scale {low} to {high}?"

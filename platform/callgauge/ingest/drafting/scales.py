"""Guesses a rubric from the answers that were given to it."""

from typing import Any

import pandas as pd

from callgauge.ingest.coding import point_of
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


def guess_rubric(answers: pd.Series, *, certain: bool = False) -> dict[str, Any] | None:
    """None for what is no rating, such as free text, unless it is ``certain`` to be one."""
    answers = without_placeholders(answers).dropna()
    if answers.empty:
        return None
    points = each_distinct(answers, point_of, "float64").dropna()
    if len(points) >= 0.8 * len(answers):
        return _scale(points, certain)
    keys = each_distinct(answers, lambda answer: str(answer_key(answer)), "str")
    spelling = answers.groupby(keys).first()
    shares = keys.value_counts(normalize=True).head(MAX_LABELS).to_dict()
    for words in _WORDED_SCALES:
        if sum(shares.get(word, 0) for word in words) >= 1 - _STRAY_SHARE:
            return {
                "scale": [1, len(words)],
                "labels": [spelling.get(word, word.capitalize()) for word in words],
            }
    repeated = len(spelling) <= min(MAX_LABELS, len(answers) / 2)
    return {"labels": spelling.tolist()} if len(spelling) > 1 and (repeated or certain) else None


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
        if strays and whole.max() > low and (high < 100 or whole.nunique() > 10):
            return {"scale": [low, high]}
    low, high = int(whole.min()), int(whole.max())
    if low == high == 1:
        return {"scale": [1, 5]}
    return {"scale": [min(low, 0), max(high, 1)]} if certain and high - min(low, 0) <= 1000 else None


def doubt_about(name: str, rubric: dict[str, Any], answers: pd.Series) -> str | None:
    if "scale" not in rubric:
        return (
            f"{name}: taken as unordered labels. If they have an order, put them in it, lowest first, "
            f"and add scale = [1, {len(rubric['labels'])}]."
        )
    if "labels" in rubric:
        return None
    points = each_distinct(answers, point_of, "float64")
    low, high = rubric["scale"]
    if (points.min(), points.max()) == (low, high):
        return None
    return f"{name}: the answers run from {points.min():g} to {points.max():g}. Is the scale {low} to {high}?"

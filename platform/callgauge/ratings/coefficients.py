"""How far raters agree. Tables of votes are shaped ``(items, classes)``."""

import math
from typing import Any

import krippendorff
import numpy as np
import pandas as pd

from callgauge.ratings.grouped import group_correlations, others_mean
from callgauge.ratings.labels import vote_table, winning_columns
from callgauge.study.studies import Rubric
from callgauge_workers.learning import metrics

COEFFICIENTS = ("fleiss_kappa", "krippendorff_alpha", "icc", "human_accuracy", "human_qwk", "human_pearson")
_ALPHA_SLICE_CELLS = 500_000
_RATINGS_FOR_OWN_CORRELATION = 10


def rater_agreement(frame: pd.DataFrame, rubric: Rubric) -> dict[str, float | None]:
    """The ``COEFFICIENTS`` of ratings with columns ``item``, ``rater`` and ``code``, in order of arrival.

    A rater's first rating of an item is the one used, and items with one rater say nothing.
    """
    first = frame.drop_duplicates(["item", "rater"])
    items, raters = (pd.factorize(first[name])[0] for name in ("item", "rater"))
    return coefficients(items, raters, first["code"].to_numpy(dtype=np.int64), rubric)


def coefficients(
    items: np.ndarray, raters: np.ndarray, codes: np.ndarray, rubric: Rubric
) -> dict[str, float | None]:
    """The same, for numbered items and raters with no pair of them twice.

    None stands for what is undefined: nothing rated twice, one answer throughout, or no scale.
    """
    ordered = rubric.ordered
    votes = vote_table(items, codes, rubric)
    shared = np.bincount(items) > 1
    votes = votes[shared]
    found: dict[str, float] = {}
    if len(votes):
        against_others = _against_others_label(votes, ordered)
        found["human_accuracy"] = float(metrics.accuracy(against_others))
    if np.count_nonzero(votes.sum(axis=0)) > 1:
        weights = votes.astype(float)
        with np.errstate(divide="ignore", invalid="ignore"):
            found["fleiss_kappa"] = _fleiss_kappa(weights)
            found["krippendorff_alpha"] = _krippendorff_alpha(votes, ordered)
            if ordered:
                found["icc"] = _icc(weights)
                found["human_qwk"] = float(metrics.qwk(against_others))
                found["human_pearson"] = _against_others_mean(
                    *(column[shared[items]] for column in (items, raters, codes))
                )
    defined = {name: float(value) for name, value in found.items() if math.isfinite(value)}
    return {name: defined.get(name) for name in COEFFICIENTS}


def _fleiss_kappa(votes: np.ndarray) -> float:
    """Every item weighs the same however many rated it. statsmodels refuses unequal numbers of raters."""
    raters = votes.sum(axis=1)
    observed = np.mean((votes * (votes - 1)).sum(axis=1) / (raters * (raters - 1)))
    shares = (1 / raters) @ votes / len(votes)
    return (observed - shares @ shares) / (1 - shares @ shares)


def _krippendorff_alpha(votes: np.ndarray, ordered: bool) -> float:
    """The library holds items x classes x classes numbers at once: gigabytes, on a scale of 0 to 100.

    So it gets slices of the items with the whole table's distances, and their disagreements are added up.
    """
    votes = votes[:, votes.any(axis=0)]
    totals = votes.sum(axis=0)
    ranks = totals.cumsum() - totals / 2
    distances = np.subtract.outer(ranks, ranks) ** 2 if ordered else 1 - np.eye(len(totals))

    def whole_tables_distances(*_: Any, **__: Any) -> Any:
        return distances

    def by_chance(part: np.ndarray) -> float:
        margins = part.sum(axis=0)
        return margins @ distances @ margins / (margins.sum() - 1)

    def observed(part: np.ndarray) -> float:
        expected = by_chance(part)
        if not expected:
            return 0
        alpha = krippendorff.alpha(value_counts=part, level_of_measurement=whole_tables_distances)
        return (1 - alpha) * expected

    step = max(1, _ALPHA_SLICE_CELLS // distances.size)
    slices = (votes[first : first + step] for first in range(0, len(votes), step))
    return 1 - sum(map(observed, slices)) / by_chance(votes)


def _icc(votes: np.ndarray) -> float:
    """ICC(1,1), from the one-way analysis of variance for groups of unequal size."""
    points = np.arange(votes.shape[1])
    raters, sums = votes.sum(axis=1), votes @ points
    items, total = np.float64(len(votes)), raters.sum()
    explained = sums @ (sums / raters)
    between = (explained - sums.sum() ** 2 / total) / (items - 1)
    within = (votes.sum(axis=0) @ points**2 - explained) / (total - items)
    typical_raters = (total - raters @ raters / total) / (items - 1)
    return (between - within) / (between + (typical_raters - 1) * within)


def _against_others_label(votes: np.ndarray, ordered: bool) -> np.ndarray:
    """The confusion matrix of each vote against the label of the item's other votes, leaving out ties."""
    classes = votes.shape[1]
    confusion = np.zeros((classes, classes))
    for column in range(classes):
        others = votes[votes[:, column] > 0]
        times = others[:, column].copy()
        others[:, column] -= 1
        labels = winning_columns(others, ordered)
        confusion[:, column] = np.bincount(labels + 1, weights=times, minlength=classes + 1)[1:]
    return confusion


def _against_others_mean(items: np.ndarray, raters: np.ndarray, codes: np.ndarray) -> float:
    """The mean of each rater's own correlation: as for a model, being harsh throughout costs nothing.

    Where most ratings come from raters who gave too few for that, all ratings are pooled.
    """
    others = others_mean(items, codes)
    given = np.bincount(raters)
    regular = given >= _RATINGS_FOR_OWN_CORRELATION
    own = group_correlations(raters, codes, others)
    if 2 * given[regular].sum() < len(raters) or np.isnan(own[regular]).all():
        return group_correlations(np.zeros_like(raters), codes, others)[0]
    # One answer throughout predicts nothing.
    return np.average(np.nan_to_num(own[regular]), weights=given[regular])

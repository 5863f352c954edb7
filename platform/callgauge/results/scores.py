"""Scores out-of-fold predictions: against the majority baseline, with intervals over whole callers."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, special

from callgauge.plain import plain
from callgauge.results.frozen import StoredTarget
from callgauge.results.significance import sign_flip_p_value
from callgauge_workers.learning import metrics
from callgauge_workers.learning.pooling import pooled_code

RESAMPLES = 1000
_RESAMPLES_AT_ONCE = 100
_MOST_UNITS = 1000
_RARE_CLASS_PEOPLE = 3
_FEWEST_TO_RESAMPLE = 5


def score_cell(
    spans: pd.DataFrame, target: StoredTarget, shown: np.ndarray | None = None
) -> list[dict[str, Any]]:
    """Score all tasks together, then each task.

    ``spans`` has task, person, fold, label, mean, predicted and expected. With ``shown``, only those
    rows are scored, though the baselines still come from whole training folds. Where calls have several
    turns (by call_id), the first entry also has the scores of the ``pooled`` calls.
    """
    spans = spans.assign(shown=True if shown is None else shown)
    overall = _majority_of_other_folds(spans, pd.Series(np.nan, index=spans.index))
    parts = [(None, spans.assign(baseline=overall))]
    for task, part in spans.groupby("task"):
        parts.append((task, part.assign(baseline=_majority_of_other_folds(part, overall))))
    scores = [
        {"task": task} | _score(part[part["shown"]], target) for task, part in parts if part["shown"].any()
    ]
    if scores and target.level == "turn" and spans["call_id"].duplicated().any():
        scores[0]["pooled"] = _score_pooled_calls(spans, target)
    return scores


def _score_pooled_calls(turns: pd.DataFrame, target: StoredTarget) -> dict[str, Any]:
    """Labels are pooled as predictions are, which gives the call's own where its turns inherited it."""
    code = partial(pooled_code, ordered=target.ordered)
    calls = turns.groupby("call_id", sort=False).agg(
        {"label": code, "predicted": code, "mean": "mean", "expected": "mean"}
        | dict.fromkeys(("person", "fold", "shown"), "first")
    )
    calls["baseline"] = _majority_of_other_folds(calls, pd.Series(np.nan, index=calls.index))
    return _score(calls[calls["shown"]], target)


def _majority_of_other_folds(spans: pd.DataFrame, fallback: pd.Series) -> pd.Series:
    """The commonest label (the lowest of equals) outside each span's fold; ``fallback`` with none outside."""
    fold_of = np.unique(spans["fold"].to_numpy(int), return_inverse=True)[1]
    labels, label_of = np.unique(spans["label"].to_numpy(int), return_inverse=True)
    if fold_of.max(initial=0) == 0:
        return fallback.reindex(spans.index)
    counts = np.zeros((fold_of.max() + 1, len(labels)), dtype=int)
    np.add.at(counts, (fold_of, label_of), 1)
    return pd.Series(labels[(counts.sum(axis=0) - counts).argmax(axis=1)][fold_of], index=spans.index)


def _score(spans: pd.DataFrame, target: StoredTarget) -> dict[str, Any]:
    codes, names = list(target.classes), list(target.classes.values())
    label, predicted = spans["label"].to_numpy(int), spans["predicted"].to_numpy(int)
    person = np.unique(spans["person"].to_numpy(int), return_inverse=True)[1]
    people = int(person.max()) + 1
    # Many people are resampled in bundles, which gives the same interval for a fraction of the draws.
    units = min(people, _MOST_UNITS)
    unit = person % units
    baseline_right = label == spans["baseline"].to_numpy(float)

    # Every score follows from sums, so a resample is a weighted sum of each person's own.
    pairs = np.searchsorted(codes, label) * len(codes) + np.searchsorted(codes, predicted)
    seen_pairs, pair_of = np.unique(pairs, return_inverse=True)
    pair_counts = sparse.coo_array((np.ones(len(spans)), (unit, pair_of))).tocsr()
    x, y = (_centred(spans[name].to_numpy(float)) for name in ("expected", "mean"))
    moments = np.column_stack(
        [np.bincount(unit, term) for term in (np.ones(len(x)), x, y, x * x, y * y, x * y)]
    )

    def measure(weights: np.ndarray) -> dict[str, np.ndarray]:
        flat = np.zeros((len(weights), len(codes) ** 2))
        flat[:, seen_pairs] = weights @ pair_counts
        counts = flat.reshape(-1, len(codes), len(codes))
        undefined = np.full(len(weights), np.nan)
        return {
            "accuracy": metrics.accuracy(counts),
            "harmonic_mean": metrics.harmonic_mean(counts),
            "qwk": metrics.qwk(counts) if target.ordered else undefined,
            "pearson": _pearson(weights @ moments) if target.ordered and len(spans) > 2 else undefined,
        }

    scores: dict[str, Any] = {"n": len(spans), "callers": people}
    resampled = [measure(weights) for weights in _resamples(units)]
    for name, value in measure(np.ones((1, units))).items():
        scores[name] = value[0]
        scores[f"{name}_interval"] = _interval(np.concatenate([each[name] for each in resampled]), units)

    counts = metrics.confusion(label, predicted, codes)
    people_of_class = spans.groupby("label")["person"].nunique()
    if people > 1 and scores["accuracy_interval"] is None:
        scores["accuracy_interval"] = _wilson_interval(scores["accuracy"], people)
    # Where classes are near level, each fold's majority is rare in that fold, and anything beats it.
    rivals = (baseline_right, label == codes[counts.sum(axis=1).argmax()])
    gains = (np.bincount(person, (label == predicted).astype(int) - right).astype(int) for right in rivals)
    return plain(
        scores
        | {
            "baseline": baseline_right.mean() if spans["baseline"].notna().all() else None,
            "p_uncorrected": max(map(sign_flip_p_value, gains)),
            "recalls": dict(zip(names, metrics.recalls(counts), strict=True)),
            "confusion": counts,
            "rare_classes": [
                target.classes[code] for code in people_of_class.index[people_of_class < _RARE_CLASS_PEOPLE]
            ],
        }
    )


def _centred(values: np.ndarray) -> np.ndarray:
    return values - values.mean()


def _pearson(moments: np.ndarray) -> np.ndarray:
    _, x, y, xx, yy, xy = (moments / moments[:, :1]).T
    variances = np.array([xx - x * x, yy - y * y])
    spread = np.sqrt(np.where(variances > 1e-12, variances, np.nan).prod(axis=0))
    return np.clip((xy - x * y) / spread, -1, 1)


def _resamples(people: int) -> Iterator[np.ndarray]:
    """How often each person is drawn, for a few resamples at a time."""
    random = np.random.default_rng(0)
    offsets = np.arange(_RESAMPLES_AT_ONCE)[:, None] * people
    for _ in range(RESAMPLES // _RESAMPLES_AT_ONCE):
        drawn = random.integers(people, size=(_RESAMPLES_AT_ONCE, people)) + offsets
        yield np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float)


def _interval(resampled: np.ndarray, people: int) -> np.ndarray | None:
    """Percentiles, widened as Student's t widens the normal: plain ones cover too little with few callers."""
    defined = resampled[np.isfinite(resampled)]
    if people < _FEWEST_TO_RESAMPLE or len(defined) < len(resampled) / 2 or not np.ptp(defined):
        return None
    tail = special.ndtr(np.sqrt(people / (people - 1)) * special.stdtrit(people - 1, 0.025))
    return np.quantile(defined, [tail, 1 - tail])


def _wilson_interval(rate: float, people: int) -> np.ndarray:
    """Where resampling says nothing: as if each caller were one trial, which errs on the wide side."""
    pull = special.ndtri(0.975) ** 2 / people
    half = np.sqrt(pull * rate * (1 - rate) + pull**2 / 4)
    return np.clip((rate + pull / 2 + np.array([-half, half])) / (1 + pull), 0, 1)

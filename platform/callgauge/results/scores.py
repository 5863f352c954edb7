"""Scores out-of-fold predictions beside the baselines, with intervals that count callers as the sample."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from callgauge.plain import plain
from callgauge.ratings.intervals import estimate_mean
from callgauge.results.baselines import Conditions, misses, one_hot
from callgauge.results.caller_sums import Statistic, ends_of, estimate_score
from callgauge.results.frozen import StoredTarget
from callgauge.results.skill import measure_skill
from callgauge_workers.learning import metrics
from callgauge_workers.learning.pooling import pooled_code

_RARE_CLASS_PEOPLE = 3
_NEARLY_ONE = 1 - 1e-9


def score_cell(
    spans: pd.DataFrame, target: StoredTarget, shown: np.ndarray | None = None
) -> list[dict[str, Any]]:
    """Score all tasks together, then each task. With ``shown``, only those rows are scored.

    ``spans`` has task, person, label, mean, predicted and expected, and may have system_version and call_id.
    A row of scores depends on its own spans alone, so a task's row equals the whole under that filter.
    Where calls have several turns, the first row also has the scores of the ``pooled`` calls.
    """
    spans = spans if shown is None else spans[shown]
    if spans.empty:
        return []
    whole = _score(spans, target)
    scores = [{"task": None} | whole] + [
        {"task": task} | (whole if len(part) == len(spans) else _score(part, target))
        for task, part in spans.groupby("task")
    ]
    if target.level == "turn" and spans["call_id"].duplicated().any():
        scores[0]["pooled"] = _score(_pooled_calls(spans, target), target)
    return scores


def _pooled_calls(turns: pd.DataFrame, target: StoredTarget) -> pd.DataFrame:
    """Labels are pooled as predictions are, which gives the call's own where its turns inherited it."""
    code = partial(pooled_code, ordered=target.ordered, dropped=target.dropped)
    return turns.groupby("call_id", sort=False).agg(
        {"label": code, "predicted": code, "mean": "mean", "expected": "mean"}
        | dict.fromkeys(turns.filter(["person", "task", "system_version"]), "first")
    )


def _score(spans: pd.DataFrame, target: StoredTarget) -> dict[str, Any]:
    codes, size = list(target.classes), len(target.classes)
    label, predicted = (np.searchsorted(codes, spans[name].to_numpy(int)) for name in ("label", "predicted"))
    callers = np.unique(spans["person"].to_numpy(int), return_inverse=True)[1]
    conditions = Conditions(spans)
    pairs = one_hot(label * size + predicted, size * size)
    counts = metrics.confusion(label, predicted, range(size))

    accuracy = estimate_mean((label == predicted).astype(float), callers, (0, 1))
    harmonic = estimate_score(
        lambda sums: metrics.harmonic_mean(sums.reshape(-1, size, size)), pairs, callers
    )
    qwk = pearson = None, None
    if target.ordered:
        qwk = _coefficient(lambda sums: metrics.qwk(sums.reshape(-1, size, size)), pairs, callers)
        if len(spans) > 2:
            pearson = _coefficient(_pearson, _moments(spans), callers)
    guessing = misses(label, conditions)
    people_of_class = spans.groupby("label")["person"].nunique()
    scores = {
        "n": len(spans),
        "callers": callers.max() + 1,
        "accuracy": accuracy.value,
        "accuracy_interval": accuracy.interval() if np.isfinite(accuracy.error) else None,
        "baseline": counts.sum(axis=1).max() / len(spans),
        "harmonic_mean": harmonic.value,
        "harmonic_mean_interval": None if (ends := ends_of(harmonic)) is None else ends.clip(0, 1),
        **dict(zip(("qwk", "qwk_interval", "pearson", "pearson_interval"), (*qwk, *pearson), strict=True)),
        "recalls": dict(zip(target.classes.values(), metrics.recalls(counts), strict=True)),
        "confusion": counts,
        "rare_classes": [
            target.classes[code] for code in people_of_class.index[people_of_class < _RARE_CLASS_PEOPLE]
        ],
    }
    scores["informed_baseline"] = scores["baseline"] + (guessing.plain - guessing.informed).mean()
    return plain(scores | measure_skill(spans, target, conditions, callers))


def _coefficient(statistic: Statistic, terms: Any, callers: np.ndarray) -> tuple[Any, Any]:
    """A score from -1 to 1 and its interval, which is made on Fisher's scale."""
    with np.errstate(divide="ignore", invalid="ignore"):
        value = statistic(terms.sum(axis=0)[None])[0]
    fisher = estimate_score(
        lambda sums: np.arctanh(statistic(sums).clip(-_NEARLY_ONE, _NEARLY_ONE)), terms, callers
    )
    return value, None if (ends := ends_of(fisher)) is None else np.tanh(ends)


def _moments(spans: pd.DataFrame) -> np.ndarray:
    x, y = (values - values.mean() for values in spans[["expected", "mean"]].to_numpy(float).T)
    return np.column_stack([np.ones(len(x)), x, y, x * x, y * y, x * y])


def _pearson(moments: np.ndarray) -> np.ndarray:
    _, x, y, xx, yy, xy = (moments / moments[:, :1]).T
    variances = np.array([xx - x * x, yy - y * y])
    spread = np.sqrt(np.where(variances > 1e-12, variances, np.nan).prod(axis=0))
    return np.clip((xy - x * y) / spread, -1, 1)

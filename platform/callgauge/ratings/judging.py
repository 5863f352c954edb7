"""Automatic judges, such as language models, set against the people who rated the same things.

The figures are those of RSMTool (Madnani and Loukina 2016), taken against the mean of the human ratings.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import sqlalchemy as sa

from callgauge.db.columns import read_columns
from callgauge.db.tables.ratings import ratings
from callgauge.home import Home
from callgauge.ratings.coefficients import rater_agreement
from callgauge.ratings.grouped import group_correlations
from callgauge.ratings.intervals import estimate_mean
from callgauge.ratings.labels import consensus
from callgauge.ratings.snapshot import Selection, select_ratings
from callgauge.study.columns import call_column
from callgauge.study.counted import accepted
from callgauge.study.filters import EVERY_CALL, Filters
from callgauge.study.studies import JUDGE, ROLES, Rubric

_FIGURES = [
    *("pearson", "qwk", "bias", "bias_low", "bias_high", "smd", "rmse", "prmse", "accuracy", "adjacent"),
    *("kappa", "human_pearson", "human_qwk", "human_accuracy"),
]
_SPAN = ["speaker", "start", "end", "turn"]


def judges(
    home: Home, by: str | None = None, *, study: str | None = None, filters: Filters = EVERY_CALL
) -> pd.DataFrame:
    """Compare each automatic judge's scores with people's ratings.

    Args:
        by: A column of calls, such as ``"task"``, to get a row for each ``group``.
        home, study, filters: See ``help(callgauge)``.

    Returns:
        A row for each judge (``rater``), rubric and human ``role``. ``n`` counts the calls and turns that
        both scored. ``bias`` is the judge minus the people. The columns that start with ``human_`` say how
        well one person matches the others there.

    Example:
        >>> judges(home)["n"].tolist()
        [24]
    """
    rows = []
    with home.reading() as connection:
        selection = select_ratings(home, connection, study, filters)
        snapshot = selection.snapshot
        groups = None if by is None else call_column(connection, snapshot.study.id, by)
        for rubric in snapshot.study.rubrics:
            for names, judged, given in _pairings(connection, selection, rubric):
                parts = (
                    [(None, judged)]
                    if groups is None
                    else judged.groupby(groups.reindex(judged["call_id"]).array)
                )
                for group, part in parts:
                    figures = (
                        _figures(part, given[given["item"].isin(part.index)], rubric) if len(part) else {}
                    )
                    rows.append(names | {"group": group, "n": len(part)} | figures)
    table = pd.DataFrame(rows, columns=["rater", "rubric", "role", "group", "n", *_FIGURES])
    return table.astype(dict.fromkeys(_FIGURES, float)).sort_values("rater", kind="stable", ignore_index=True)


def read_scores(
    connection: sa.Connection, selection: Selection, rubric: Rubric, role: str = JUDGE
) -> pd.DataFrame:
    """The ``rater``, ``score``, span and ``call`` (its position) of each rating that counts."""
    score = sa.cast(sa.func.coalesce(ratings.c.score, ratings.c.code), sa.Float).label("score")
    # A turn that has times is known by those, whatever number its file gave it.
    turn = sa.case((ratings.c.start.is_(None), ratings.c.turn)).label("turn")
    query = sa.select(*ratings.c["id", "call_id", "rater", "speaker", "start", "end"], turn, score).where(
        ratings.c.rubric_id == rubric.id, ratings.c.role == role, accepted(selection.snapshot.study.id)
    )
    given = read_columns(connection, query).astype({"turn": float}).sort_values("id")
    given["call"] = selection.snapshot.call_ids.get_indexer(given["call_id"])
    return given[selection.chosen[given["call"]]]


def _pairings(
    connection: sa.Connection, selection: Selection, rubric: Rubric
) -> Iterator[tuple[dict[str, str | None], pd.DataFrame, pd.DataFrame]]:
    """Each judge with each role: their names, and the scores and ratings of the items in common."""
    if (scored := read_scores(connection, selection, rubric)).empty:
        return
    parts = {JUDGE: scored} | {role: read_scores(connection, selection, rubric, role) for role in ROLES}
    everything = pd.concat(parts, names=["role"]).reset_index("role").reset_index(drop=True)
    everything["item"] = everything.groupby(["call", *_SPAN], dropna=False).ngroup()
    everything["caller"] = selection.snapshot.callers[everything["call"]]
    human = everything[everything["role"] != JUDGE].astype({"score": int}).rename(columns={"score": "code"})
    for judge, own in everything[everything["role"] == JUDGE].groupby("rater"):
        merged = "mean" if rubric.ordered else "first"
        judged = own.groupby("item").agg({"score": merged, "call_id": "first", "caller": "first"})
        shared = human[human["item"].isin(judged.index)]
        names = {"rater": str(judge), "rubric": rubric.name, "role": None}
        if shared.empty:
            yield names, judged.iloc[:0], shared
        for role, given in shared.groupby("role", sort=False):
            yield names | {"role": str(role)}, judged[judged.index.isin(given["item"])], given


def _figures(judged: pd.DataFrame, given: pd.DataFrame, rubric: Rubric) -> dict[str, float | None]:
    agreed = consensus(given, rubric).loc[judged.index]
    scores, labels = judged["score"].to_numpy(), agreed["label"].to_numpy(float, na_value=np.nan)
    figures = {name: value for name, value in rater_agreement(given, rubric).items() if name in _FIGURES}
    with np.errstate(divide="ignore", invalid="ignore"):
        if not rubric.ordered:
            return figures | _on_labels(scores[np.isfinite(labels)], labels[np.isfinite(labels)], rubric)
        means = agreed["mean"].to_numpy()
        nearest = np.clip(np.floor(scores + 0.5), rubric.low, rubric.high)
        bias = estimate_mean(scores - means, judged["caller"].to_numpy())
        covariance = np.mean((scores - scores.mean()) * (means - means.mean()))
        return figures | {
            "pearson": group_correlations(np.zeros(len(means), int), scores, means)[0],
            # The form that takes decimals. On whole numbers it is the usual one.
            "qwk": 2 * covariance / (scores.var() + means.var() + bias.value**2) if len(means) > 1 else None,
            "bias": bias.value,
            "bias_low": bias.low,
            "bias_high": bias.high,
            "smd": bias.value / means.std(ddof=1) if np.ptp(means) else None,
            "rmse": np.sqrt(np.mean((scores - means) ** 2)),
            "prmse": _prmse(
                scores, given.groupby("item")["code"].agg(["size", "mean", "var"]).loc[judged.index]
            ),
            "accuracy": np.mean(nearest == labels),
            "adjacent": np.mean(abs(nearest - labels) <= 1),
        }


def _on_labels(said: np.ndarray, labels: np.ndarray, rubric: Rubric) -> dict[str, float | None]:
    if not len(said):
        return {}
    shares = [
        np.bincount(codes.astype(int), minlength=len(rubric.labels)) / len(said) for codes in (said, labels)
    ]
    accuracy, chance = np.mean(said == labels), shares[0] @ shares[1]
    return {"accuracy": accuracy, "kappa": (accuracy - chance) / (1 - chance)}


def _prmse(scores: np.ndarray, items: pd.DataFrame) -> float | None:
    """The share of the variance of the true scores that the judge explains (Loukina et al. 2020).

    Unlike a correlation it is not lowered by the raters' noise, which takes items rated twice to know.
    """
    sizes, means = items["size"].to_numpy(), items["mean"].to_numpy()
    total, count = sizes.sum(), len(sizes)
    if count < 2 or total == count:
        return None
    noise = np.nansum((sizes - 1) * items["var"].to_numpy()) / (total - count)
    between = sizes @ (means - sizes @ means / total) ** 2
    true_variance = (between - (count - 1) * noise) / (total - sizes @ sizes / total)
    error = (sizes @ (means - scores) ** 2 - count * noise) / total
    return 1 - error / true_variance if true_variance > 0 else None

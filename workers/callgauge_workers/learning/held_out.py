"""One fold of a cross-validation."""

from typing import Any, NamedTuple

import numpy as np

from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.learning.blocks import problem_for
from callgauge_workers.learning.contract import Learner, Problem
from callgauge_workers.learning.fitting import Fitted, fit
from callgauge_workers.learning.importance import group_importance
from callgauge_workers.learning.streams import Stream

_IMPORTANCE_ROWS = 200


class HeldOut(NamedTuple):
    predicted: np.ndarray
    expected: np.ndarray
    details: dict[str, Any]


def rows_of(blocks: dict[Stream, np.ndarray], chosen: np.ndarray) -> np.ndarray:
    """The ``chosen`` rows as a learner takes them: the streams side by side."""
    return np.hstack([block[chosen] for block in blocks.values()])


def fit_fold(
    learner: Learner,
    problem: Problem,
    blocks: dict[Stream, np.ndarray],
    rows: np.ndarray,
    training: np.ndarray,
) -> Fitted:
    """Fit on the ``training`` rows. ``rows`` has label, mean and group."""
    labels, means, groups = (rows[name][training] for name in ("label", "mean", "group"))
    return fit(
        learner, problem_for(problem, blocks), rows_of(blocks, training), labels, means=means, groups=groups
    )


def predict_held_out(
    learner: Learner,
    problem: Problem,
    blocks: dict[Stream, np.ndarray],
    rows: np.ndarray,
    training: np.ndarray,
    held_out: np.ndarray,
) -> HeldOut:
    """Fit on the ``training`` rows and predict the ``held_out`` ones."""
    fitted = fit_fold(learner, problem, blocks, rows, training)
    problem, unseen = fitted.problem, rows_of(blocks, held_out)
    details = dict(fitted.details)
    families = _families(problem, list(blocks))
    if len(families) > 1:
        sample = np.random.default_rng(problem.seed).permutation(len(unseen))[:_IMPORTANCE_ROWS]
        labels = rows["label"][held_out][sample]
        details["importance"] = group_importance(fitted, unseen[sample], labels, families, problem)
    return HeldOut(*fitted.predict(unseen), details)


def _families(problem: Problem, streams: list[Stream]) -> dict[str, np.ndarray]:
    """The streams' columns, or with one stream, those of its own families."""
    if len(streams) > 1:
        return {name: np.arange(part.start, part.stop) for name, part in problem.stream_columns.items()}
    groups = () if streams[0].size else FEATURE_SETS[streams[0].sets[0]].groups
    # A pattern, which comes last, stands for all the remaining columns.
    family_of = np.array([*groups, *groups[-1:] * problem.streams[0][1]][: problem.streams[0][1]])
    return {family: np.flatnonzero(family_of == family) for family in dict.fromkeys(family_of.tolist())}

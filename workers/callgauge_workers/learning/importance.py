"""Which groups of columns a fitted model relies on."""

from collections.abc import Mapping, Sequence

import numpy as np

from callgauge_workers.learning.contract import Problem
from callgauge_workers.learning.fitting import Fitted
from callgauge_workers.learning.metrics import OBJECTIVES, confusion

# Few rows are shuffled several times over, until each group has been tried on about this many.
_ROWS_A_GROUP = 200
_MAX_SHUFFLES = 5


def group_importance(
    fitted: Fitted,
    features: np.ndarray,
    labels: np.ndarray,
    groups: Mapping[str, Sequence[int] | np.ndarray | slice],
    problem: Problem,
) -> dict[str, float]:
    """How far the objective falls on held-out rows when a group's columns are shuffled between them.

    A group that others can stand in for scores near 0, as does one that is not used. Where the
    objective is undefined on these rows, every group scores 0.
    """
    rows = len(labels)
    if rows < 2:
        return dict.fromkeys(groups, 0.0)
    shuffles = int(np.clip(_ROWS_A_GROUP // rows, 1, _MAX_SHUFFLES))
    random = np.random.default_rng(problem.seed)
    donors = np.concatenate([random.permutation(rows) for _ in range(shuffles)])
    copies = np.tile(features, (1 + len(groups) * shuffles, 1))
    shuffled = copies[rows:].reshape(len(groups), len(donors), features.shape[1])
    for copy, columns in zip(shuffled, groups.values(), strict=True):
        copy[:, columns] = features[:, columns][donors]

    predicted = fitted.predict(copies).predicted.reshape(-1, rows)
    scores = OBJECTIVES[problem.objective](
        np.array([confusion(labels, each, problem.classes) for each in predicted])
    )
    drops = np.nan_to_num(scores[0] - scores[1:]).reshape(len(groups), shuffles).mean(axis=1)
    return dict(zip(groups, drops.tolist(), strict=True))

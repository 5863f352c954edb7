"""How well a span's length alone tells the dropped labels from the others."""

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from callgauge.plain import plain
from callgauge_workers.learning import metrics
from callgauge_workers.learning.folds import assign_folds


def separation_by_duration(
    seconds: np.ndarray, dropped: np.ndarray, groups: np.ndarray | None, folds: int, seed: int
) -> dict[str, float | None] | None:
    """One threshold, cross-validated with the run's own grouping. None where a fold has only one kind."""
    fold_of = assign_folds(dropped, groups, folds, seed)
    predicted = np.zeros(len(dropped), dtype=int)
    for fold in np.unique(fold_of):
        held_out = fold_of == fold
        if len(np.unique(dropped[~held_out])) < 2:
            return None
        threshold = DecisionTreeClassifier(max_depth=1, class_weight="balanced", random_state=seed)
        threshold.fit(seconds[~held_out, None], dropped[~held_out])
        predicted[held_out] = threshold.predict(seconds[held_out, None])
    counts = metrics.confusion(dropped.astype(int), predicted, (0, 1))
    return plain(
        {
            "n": len(dropped),
            "accuracy": metrics.accuracy(counts),
            "baseline": max(dropped.mean(), 1 - dropped.mean()),
            "harmonic_mean": metrics.harmonic_mean(counts),
        }
    )

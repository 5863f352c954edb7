"""Stratified folds that keep each group, such as a caller, on one side."""

import warnings

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

# scikit-learn weighs every group against every fold in Python. Beyond the largest groups that care
# buys nothing, so the small ones are first dealt into bundles that each resemble the whole.
_GROUPS_PLACED_ALONE = 100
_BUNDLES_PER_FOLD = 5


def assign_folds(labels: np.ndarray, groups: np.ndarray | None, folds: int, seed: int) -> np.ndarray:
    """Return each row's fold, from 0. None is empty; there are fewer only when there are fewer groups."""
    labels = np.unique(labels, return_inverse=True)[1]
    groups = np.arange(len(labels)) if groups is None else np.unique(groups, return_inverse=True)[1]
    sizes = np.bincount(groups)
    order = _dealing_order(labels, groups, seed)
    dealt = np.argsort(order)[groups] % folds
    if len(sizes) <= folds or sizes.max() == 1 or np.bincount(labels).max() < folds:
        return dealt

    units = np.arange(len(sizes))
    small = order[np.argsort(-sizes[order], kind="stable")[_GROUPS_PLACED_ALONE:]]
    small = order[np.isin(order, small)]
    units[small] = len(sizes) + np.arange(len(small)) % (folds * _BUNDLES_PER_FOLD)
    placed = np.empty(len(labels), dtype=int)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # Rare classes are welcome.
        splits = StratifiedGroupKFold(folds, shuffle=True, random_state=seed)
        for fold, (_, rows) in enumerate(splits.split(labels, labels, units[groups])):
            placed[rows] = fold
    return placed if len(np.unique(placed)) == folds else dealt


def _dealing_order(labels: np.ndarray, groups: np.ndarray, seed: int) -> np.ndarray:
    """Shuffled groups, sorted by their rarest label, so that dealing them out spreads every class."""
    rarity = np.argsort(np.argsort(np.bincount(labels), kind="stable"))
    rarest = np.full(groups.max(initial=-1) + 1, len(rarity))
    np.minimum.at(rarest, groups, rarity[labels])
    return np.lexsort((np.random.default_rng(seed).random(len(rarest)), rarest))


def inner_splits(
    labels: np.ndarray, groups: np.ndarray, seed: int, folds: int = 3
) -> list[tuple[np.ndarray, np.ndarray]]:
    """The (training, held-out) rows of a search. With one group, its rows are all there is to split."""
    assigned = assign_folds(labels, groups if np.ptp(groups) else None, folds, seed)
    return [
        (np.flatnonzero(assigned != fold), np.flatnonzero(assigned == fold)) for fold in np.unique(assigned)
    ]

"""Which rows of a cross-validation train, and which are held out."""

from typing import NamedTuple

import numpy as np

ROW = np.dtype([("label", "i4"), ("mean", "f8"), ("group", "i4"), ("fold", "i4")])
"""What a cross-validation knows of a span besides its features."""
TRAINING_ONLY = -1
"""The fold of the rows outside a fixed test set, which is never held out."""


class Split(NamedTuple):
    fold: int
    share: float = 1.0
    """Of the training groups; under 1 for a learning curve."""
    seed: int = 0

    def held_out(self, rows: np.ndarray) -> np.ndarray:
        return rows["fold"] == self.fold

    def training(self, rows: np.ndarray) -> np.ndarray:
        others = ~self.held_out(rows)
        if self.share == 1:
            return others
        # The same order for every share, so that a larger share only adds groups.
        groups = np.random.default_rng([self.seed, self.fold]).permutation(np.unique(rows["group"][others]))
        return others & np.isin(rows["group"], groups[: int(np.ceil(self.share * len(groups)))])

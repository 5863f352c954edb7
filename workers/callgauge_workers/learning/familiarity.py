"""Tells a row that is unlike those which a model learned from."""

from dataclasses import dataclass, replace

import numpy as np

_FARTHEST_DEVIATIONS = 5.0
_USUAL_SHARE = 0.99
_MARGIN = 1.1


@dataclass(frozen=True)
class Familiarity:
    """Where the training rows of one stream lie. A row's distance is the mean of its squared z-scores."""

    means: np.ndarray
    deviations: np.ndarray
    always_known: np.ndarray
    """Which columns all the training rows had."""
    limit: float = np.inf

    @classmethod
    def fit(cls, block: np.ndarray) -> "Familiarity":
        known = np.ma.masked_invalid(block[np.isfinite(block).any(axis=1)].astype(float))
        means, deviations = (each.filled(np.nan).astype(np.float32) for each in (known.mean(0), known.std(0)))
        return cls(means, deviations, known.count(axis=0) == max(len(known), 1))

    def limited(self, distances: np.ndarray) -> "Familiarity":
        """``distances`` are of held-out rows, which lie further out than those that were fitted."""
        usual = distances[np.isfinite(distances)]
        return replace(self, limit=_MARGIN * float(np.quantile(usual, _USUAL_SHARE))) if len(usual) else self

    def distances(self, block: np.ndarray) -> np.ndarray:
        """NaN for a row that lacks the stream."""
        # One wild column counts as far out, and no further, so that it cannot decide alone.
        scales = np.maximum(self.deviations, 1e-4 * np.abs(self.means) + 1e-9)
        scores = np.minimum(np.abs(block - self.means), _FARTHEST_DEVIATIONS * scales) / scales
        counts = np.isfinite(scores).sum(axis=1)
        return np.nansum(scores**2, axis=1) / np.where(counts, counts, np.nan)

    def is_far(self, block: np.ndarray) -> np.ndarray:
        return self.distances(block) > self.limit

    def is_incomplete(self, block: np.ndarray) -> np.ndarray:
        unknown = np.isnan(block)
        return unknown[:, self.always_known].any(axis=1) & ~unknown.all(axis=1)

"""Columns made ready for a learner, by statistics of the training rows alone."""

from dataclasses import dataclass

import numpy as np

# Ratios and higher moments can lie hundreds of deviations out, and one such value would decide a row.
_FARTHEST_DEVIATIONS = 5.0


@dataclass(frozen=True)
class Preparation:
    """Drops constant columns, fills gaps with the mean, and optionally standardises."""

    columns: np.ndarray
    means: np.ndarray
    deviations: np.ndarray | None

    @classmethod
    def fit(
        cls, features: np.ndarray, labels: np.ndarray, *, scale: bool, max_columns: int | None = None
    ) -> "Preparation":
        known = np.isfinite(features)
        totals = features.sum(axis=0, dtype=float, where=known)
        means = (totals / np.maximum(known.sum(axis=0), 1)).astype(np.float32)
        centred = np.subtract(features, means, dtype=np.float32)
        centred[~known] = 0
        deviations = np.sqrt(np.einsum("ij,ij->j", centred, centred, dtype=float) / len(features))
        columns = np.flatnonzero(deviations > 1e-6 * np.abs(means) + 1e-30)
        if max_columns is not None and len(columns) > max_columns:
            separation = _between_classes(centred, labels)[columns] / deviations[columns]
            columns = np.sort(columns[np.argsort(-separation, kind="stable")[:max_columns]])
        return cls(columns, means[columns], deviations[columns].astype(np.float32) if scale else None)

    def apply(self, features: np.ndarray) -> np.ndarray:
        prepared = features.take(self.columns, axis=1).astype(np.float32, copy=False)
        np.copyto(prepared, self.means, where=~np.isfinite(prepared))
        if self.deviations is not None:
            prepared -= self.means
            prepared /= self.deviations
            np.clip(prepared, -_FARTHEST_DEVIATIONS, _FARTHEST_DEVIATIONS, out=prepared)
        return prepared


def _between_classes(centred: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each column's spread between class means. Over its deviation, it ranks as ANOVA's F does."""
    members = (np.unique(labels)[:, None] == labels).astype(np.float32)
    return np.sqrt(((members @ centred).astype(float) ** 2 / members.sum(axis=1, keepdims=True)).sum(axis=0))

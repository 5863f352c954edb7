"""The bag: any number of frames in, one vector out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import PCA

from callgauge_workers.extractors.contract import BagSettings
from callgauge_workers.learning.codebooks import FisherVector, Histogram
from callgauge_workers.learning.threads import one_quiet_thread

BAG_VERSION = 1
"""Raise it whenever vectors change: finished cells and trained models are keyed by it."""

_SAMPLE_FRAMES = 10_000
_SAMPLE_FRAMES_PER_WORD = 10
_FRAMES_AT_ONCE = 2048
# Each part has a total variance of 1, so frames this far out on an axis of their own get their own words.
_ABSENCE_DISTANCE = 3.0


@dataclass(frozen=True)
class Projection:
    """Centres one set's frames, and brings them to a total variance of 1 so that sets weigh the same."""

    centre: np.ndarray
    factors: np.ndarray
    """One for each column or, after PCA, columns by components."""

    @classmethod
    def fit(cls, frames: np.ndarray, settings: BagSettings) -> "Projection":
        frames = frames[np.isfinite(frames).all(axis=1)]
        if not len(frames) or not np.ptp(frames, axis=0).any():
            return cls(np.zeros(frames.shape[1]), np.zeros(frames.shape[1]))
        centre, deviations = frames.mean(axis=0), frames.std(axis=0)
        factors = np.ones_like(centre)
        if settings.standardise:
            varies = deviations > 1e-6 * np.abs(centre) + 1e-30
            factors = np.divide(1, deviations, out=np.zeros_like(centre), where=varies)
        if settings.variance_kept is None:
            return cls(centre, factors / np.linalg.norm(deviations * factors))
        solver = "covariance_eigh" if len(frames) > frames.shape[1] else "full"
        reduction = PCA(settings.variance_kept, svd_solver=solver).fit((frames - centre) * factors)
        total = np.sqrt(reduction.explained_variance_.sum())
        return cls(centre, factors[:, None] * reduction.components_.T / total)

    def apply(self, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the projected frames, and which of them are absent."""
        centred = frames - self.centre
        absent = ~np.isfinite(frames).all(axis=1)
        centred[absent] = 0
        return centred * self.factors if self.factors.ndim == 1 else centred @ self.factors, absent


class Bag(TransformerMixin, BaseEstimator):
    """Describes each span, an array of frames by ``sum(widths)``, over a codebook of ``size`` words.

    Several sets side by side share one codebook, and the first one's encoding. The last column is the
    share of frames that are NaN in every set; a histogram has ``size`` columns before it. A frame that
    is NaN in only some sets is placed apart from complete frames, and described by the rest.
    """

    def __init__(
        self, size: int, settings: tuple[BagSettings, ...], widths: tuple[int, ...], seed: int = 0
    ) -> None:
        self.size = size
        self.settings = settings
        self.widths = widths
        self.seed = seed

    def fit(self, spans: Sequence[np.ndarray], y: object = None) -> Self:
        """Each span is read at most once and not kept, so ``spans`` may load them lazily."""
        sample = self._sample(spans)
        encoding = FisherVector if self.settings[0].encoding == "fisher" else Histogram
        with one_quiet_thread():
            parts = zip(self._split(sample), self.settings, strict=True)
            self.projections_ = [Projection.fit(frames, settings) for frames, settings in parts]
            present = self._project(sample)
            present = present if len(present) else np.zeros((1, present.shape[1]))
            self.codebook_ = encoding.fit(present, self.size, self.seed)
        return self

    def transform(self, spans: Sequence[np.ndarray]) -> np.ndarray:
        with one_quiet_thread():
            vectors = [self.normalise(self.count(frames)) for frames in spans]
        return np.array(vectors, dtype=np.float32).reshape(len(vectors), self.width_)

    @property
    def width_(self) -> int:
        return len(self.normalise(self.count(np.empty((0, sum(self.widths))))))

    def count(self, frames: np.ndarray) -> np.ndarray:
        """Return a fixed-length tally. The tallies of a span's pieces add up to the span's own."""
        tally = np.zeros(())
        for start in range(0, max(len(frames), 1), _FRAMES_AT_ONCE):
            piece = frames[start : start + _FRAMES_AT_ONCE]
            present = self._project(piece)
            tally = tally + np.append(self.codebook_.count(present), [len(piece) - len(present), len(piece)])
        return tally

    def normalise(self, counts: np.ndarray) -> np.ndarray:
        """Turn a tally into the span's vector, which is all zeros before any frame."""
        frames = max(counts[-1], 1)
        return np.append(self.codebook_.normalise(counts[:-2], frames), counts[-2] / frames).astype(
            np.float32
        )

    def _sample(self, spans: Sequence[np.ndarray]) -> np.ndarray:
        """The same number of frames from each span, so that one long call cannot claim the codebook."""
        random = np.random.default_rng(self.seed)
        limit = max(_SAMPLE_FRAMES, _SAMPLE_FRAMES_PER_WORD * self.size)
        chosen = np.sort(random.permutation(len(spans))[:limit])
        pieces = [np.empty((0, sum(self.widths)))]
        for index in chosen:
            frames = spans[int(index)]
            quota = min(limit // len(chosen), len(frames))
            pieces.append(frames[random.choice(len(frames), quota, replace=False)])
        return np.concatenate(pieces)

    def _split(self, frames: np.ndarray) -> list[np.ndarray]:
        return np.split(frames, np.cumsum(self.widths)[:-1], axis=1)

    def _project(self, frames: np.ndarray) -> np.ndarray:
        """The frames in the codebook's space, less those that are absent from every set."""
        parts = zip(self.projections_, self._split(frames), strict=True)
        projected, absences = zip(*(projection.apply(part) for projection, part in parts), strict=True)
        absent = np.column_stack(absences)
        joined = np.hstack([*projected, _ABSENCE_DISTANCE * absent]) if len(projected) > 1 else projected[0]
        return joined[~absent.all(axis=1)] if absent.any() else joined

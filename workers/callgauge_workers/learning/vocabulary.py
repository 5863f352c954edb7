"""The vocabulary: any terms in, one vector out."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.extmath import randomized_svd

from callgauge_workers.extractors.contract import VocabularySettings
from callgauge_workers.extractors.terms import TERM, key_of
from callgauge_workers.learning.threads import one_quiet_thread

_MOST_COLUMNS = 20_000
_MOST_NGRAMS = 10_000
_FEWEST_SPANS_OF_NGRAM = 3
_MOST_SPANS_TO_REDUCE = 20_000


class Vocabulary(TransformerMixin, BaseEstimator):
    """Gives a column to each of ``fixed``, and then to the commonest other terms of the training spans.

    A span is an array of ``TERM``. With ``settings.components``, the columns are the leading directions of
    the TF-IDF matrix instead (latent semantic analysis).
    """

    def __init__(self, settings: VocabularySettings, fixed: tuple[str, ...] = (), seed: int = 0) -> None:
        self.settings = settings
        self.fixed = fixed
        self.seed = seed

    def fit(self, spans: Sequence[np.ndarray], y: object = None) -> Self:
        terms, rows = _joined(spans)
        keys, first, counts = np.unique(terms["key"], return_index=True, return_counts=True)
        fixed = np.array(list(map(key_of, self.fixed)), "u8")
        reduces = self.settings.components is not None
        candidates = np.flatnonzero(
            ~np.isin(keys, fixed) & (counts >= (_FEWEST_SPANS_OF_NGRAM if reduces else 1))
        )
        commonest = np.argsort(-counts[candidates], kind="stable")[
            : _MOST_NGRAMS if reduces else _MOST_COLUMNS
        ]
        kept = np.sort(candidates[commonest])
        self.keys_ = np.concatenate([fixed, keys[kept]])
        self.families_ = np.concatenate([fixed, terms["family"][first[kept]]])
        if self.settings.components:
            self.weights_ = 1 + np.log((1 + len(spans)) / (1 + counts[kept])).astype(np.float32)
            self.directions_ = self._directions(
                self._tf_idf(terms, rows, len(spans)), self.settings.components
            )
        return self

    def transform(self, spans: Sequence[np.ndarray]) -> np.ndarray:
        terms, rows = _joined(spans)
        if self.settings.components:
            return self._tf_idf(terms, rows, len(spans)) @ self.directions_
        families, family_of = np.unique(self.families_, return_inverse=True)
        has_family = np.zeros((len(spans), len(families)), bool)
        places, known = _look_up(families, terms["family"])
        has_family[rows[known], places] = True
        vectors = np.where(has_family[:, family_of], np.float32(0), np.float32(np.nan))
        places, known = _look_up(self.keys_, terms["key"])
        vectors[rows[known], places] = terms["value"][known]
        return vectors

    @property
    def width_(self) -> int:
        return self.settings.components or len(self.keys_)

    def _tf_idf(self, terms: np.ndarray, rows: np.ndarray, spans: int) -> sparse.csr_array:
        """Each family has length 1 in each span, so that the party who says more does not drown the other."""
        places, known = _look_up(self.keys_, terms["key"])
        values = np.log1p(terms["value"][known]) * self.weights_[places]
        families, family_of = np.unique(self.families_, return_inverse=True)
        parts = rows[known] * len(families) + family_of[places]
        values /= np.sqrt(np.bincount(parts, values**2))[parts]
        return sparse.csr_array((values, (rows[known], places)), (spans, len(self.keys_)))

    def _directions(self, weighted: sparse.csr_array, components: int) -> np.ndarray:
        directions = np.zeros((len(self.keys_), components), np.float32)
        sample = np.sort(
            np.random.default_rng(self.seed).permutation(weighted.shape[0])[:_MOST_SPANS_TO_REDUCE]
        )
        if weighted.nnz:
            with one_quiet_thread():
                found = randomized_svd(weighted[sample], components, n_iter=1, random_state=self.seed)[2]
            # The later directions fit the training spans better than new ones, so each counts by its spread.
            spreads = (weighted[sample] @ found.T).std(axis=0)
            directions[:, : len(found)] = found.T * spreads / (spreads.max() or 1)
        return directions


def _joined(spans: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """All the spans' terms, and the span of each."""
    loaded = list(spans)
    # Told the type, NumPy does not compare the fields of each pair of arrays.
    terms = np.concatenate([np.empty(0, TERM), *loaded], dtype=TERM)
    return terms, np.repeat(range(len(loaded)), list(map(len, loaded)))


def _look_up(keys: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The places in ``keys`` of those ``wanted`` that it has, and which those are."""
    from pandas import Index  # Its hash table is several times quicker than a binary search.

    places = Index(keys).get_indexer(wanted)
    return places[places >= 0], places >= 0

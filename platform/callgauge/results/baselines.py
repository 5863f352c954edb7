"""What can be guessed without hearing a call: from nothing, and from its task and system version."""

from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import lsqr

Values: TypeAlias = np.ndarray | sparse.csr_array
"""A row for each span: its rating in one column, or a 1 in the column of its label."""

_CALLS_FOR_EACH_PAIR = 4
_CALLS_FOR_EACH_GROUP = 2


class Losses(NamedTuple):
    """Each span's loss under the best single answer, and under the guess from task and version."""

    plain: np.ndarray
    informed: np.ndarray
    undiscounted: np.ndarray
    """The informed guess's, with the part of its lead that chance would give."""


class Conditions:
    """Sorts spans by their ``task`` and ``system_version``, and fits means to these.

    Each pair of the two has its own mean. Where calls are too few for that, the two effects are added.
    A column that nearly every call has its own value of says nothing of other calls, and is not used.
    """

    def __init__(self, spans: pd.DataFrame) -> None:
        self.calls = spans["call_id"].nunique() if "call_id" in spans else len(spans)
        columns = spans.filter(["task", "system_version"]).items()
        factors = [pd.factorize(column, use_na_sentinel=False)[0] for _, column in columns]
        factors = [codes for codes in factors if 1 < codes.max() + 1 <= self.calls / _CALLS_FOR_EACH_GROUP]
        pairs = sum((codes * len(spans) ** at for at, codes in enumerate(factors)), np.zeros(len(spans), int))
        _, first, self.of_span, self._sizes = np.unique(pairs, True, True, True)
        self.parameters = len(first)
        self._added_effects = None
        if len(factors) == 2 and len(first) > self.calls / _CALLS_FOR_EACH_PAIR:
            self._added_effects = sparse.hstack([one_hot(codes[first]) for codes in factors], format="csr")
            self.parameters = min(self._added_effects.shape[1] - 1, len(first))

    def means(self, values: Values) -> np.ndarray:
        """The least-squares fit: a row for each condition, which ``of_span`` picks from."""
        sums = one_hot(self.of_span).T @ values
        means = (sums.toarray() if sparse.issparse(sums) else sums) / self._sizes[:, None]
        if self._added_effects is None:
            return means
        weights = np.sqrt(self._sizes)
        weighted = self._added_effects * weights[:, None]
        effects = [lsqr(weighted, column * weights, atol=1e-10, btol=1e-10)[0] for column in means.T]
        return self._added_effects @ np.column_stack(effects)

    def reliability(self, values: Values) -> float:
        """The share of the differences between the conditions' means that chance would not give: 1 - 1/F."""
        means, spans = self.means(values), self._sizes.sum()
        overall = self._sizes @ means / spans
        between = self._sizes @ ((means - overall) ** 2).sum(axis=1)
        within = max((values * values).sum() - spans * overall @ overall - between, 0)
        if between < 1e-9 or self.calls <= self.parameters:
            return 0
        return max(0, 1 - within / (self.calls - self.parameters) * (self.parameters - 1) / between)


def one_hot(codes: np.ndarray, columns: int | None = None) -> sparse.csr_array:
    """A row for each code, with a 1 in the column of that number."""
    shape = (len(codes), columns or codes.max() + 1)
    return sparse.csr_array((np.ones(len(codes)), codes, np.arange(len(codes) + 1)), shape)


def squared_errors(ratings: np.ndarray, conditions: Conditions) -> Losses:
    """Of guessing the mean rating."""
    guess = conditions.means(ratings[:, None])[conditions.of_span, 0]
    plain = (ratings - ratings.mean()) ** 2
    return _discounted(plain, (ratings - guess) ** 2, conditions.reliability(ratings[:, None]))


def misses(labels: np.ndarray, conditions: Conditions, class_weights: np.ndarray | None = None) -> Losses:
    """Of guessing the commonest of ``labels``, which count from 0. ``class_weights`` level the classes."""
    marks, members = one_hot(labels), np.bincount(labels)
    if class_weights is None:
        class_weights, plain = np.ones(len(members)), labels != members.argmax()
    else:
        plain = np.full(len(labels), 1 - 1 / np.count_nonzero(members))
    guess = (conditions.means(marks) * class_weights).argmax(axis=1)[conditions.of_span]
    weights = class_weights[labels]
    return _discounted(weights * plain, weights * (labels != guess), conditions.reliability(marks))


def _discounted(plain: np.ndarray, informed: np.ndarray, reliability: float) -> Losses:
    """Means of the very spans that they are scored on do well by chance too, and that part is taken off."""
    if informed.sum() >= plain.sum():
        return Losses(plain, plain, plain)
    return Losses(plain, plain + reliability * (informed - plain), informed)

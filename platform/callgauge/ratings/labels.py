"""The label that an item's ratings add up to."""

import numpy as np
import pandas as pd

from callgauge.study.studies import Rubric


def vote_table(items: np.ndarray, codes: np.ndarray, rubric: Rubric, size: int = 0) -> np.ndarray:
    """How often each item (numbered from 0) got each of the rubric's classes, shaped ``(items, classes)``."""
    classes = len(rubric.classes)
    cells = items.astype(np.int64) * classes + codes.astype(np.int64) - (rubric.low or 0)
    return np.bincount(cells, minlength=max(int(items.max(initial=-1)) + 1, size) * classes).reshape(
        -1, classes
    )


def winning_columns(votes: np.ndarray, ordered: bool) -> np.ndarray:
    """Each row's median on a scale, with halves rounded up; otherwise its majority, or -1 for a tie."""
    if ordered:
        running = votes.cumsum(axis=1)
        total = running[:, -1:]
        lower, upper = ((running > position).argmax(axis=1) for position in ((total - 1) // 2, total // 2))
        return (lower + upper + 1) // 2
    tied = (votes == votes.max(axis=1, keepdims=True)).sum(axis=1) > 1
    return np.where(tied, -1, votes.argmax(axis=1))


def consensus(frame: pd.DataFrame, rubric: Rubric) -> pd.DataFrame:
    """The ``label`` (a code, null for a tie) and ``mean`` code of each ``item``, from all its ``code``s.

    The mean says something only on a scale.
    """
    numbers, items = pd.factorize(frame["item"], sort=True)
    votes = vote_table(numbers, frame["code"].to_numpy(), rubric)
    codes = np.array(list(rubric.classes))
    winners = winning_columns(votes, rubric.ordered)
    return pd.DataFrame(
        {
            "label": pd.arrays.IntegerArray(codes[winners], mask=winners < 0),
            "mean": votes @ codes / votes.sum(axis=1),
        },
        index=items.rename("item"),
    )

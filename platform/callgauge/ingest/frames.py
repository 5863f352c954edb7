"""Compares and joins the rows of large frames, with little memory."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray


def row_codes(columns: Iterable[str], *frames: pd.DataFrame) -> list[np.ndarray]:
    """A number for each row of each frame, shared by rows that agree in these columns, blanks included."""
    codes = np.zeros(sum(map(len, frames)), np.int64)
    for name in columns:
        positions, distinct = pd.concat([frame[name] for frame in frames], ignore_index=True).factorize()
        if len(distinct):
            codes = pd.factorize(codes * (len(distinct) + 1) + positions + 1)[0]
    return np.split(codes, np.cumsum([len(frame) for frame in frames[:-1]], dtype=int))


def is_among(rows: pd.DataFrame, others: pd.DataFrame, columns: Iterable[str]) -> pd.Series:
    """Whether each row has a counterpart that agrees with it in these columns."""
    if rows.empty or others.empty:
        return pd.Series(False, rows.index)
    ours, theirs = row_codes(columns, rows, others)
    return pd.Series(ours, rows.index).isin(theirs)


def differs(old: pd.DataFrame, new: pd.DataFrame, columns: Iterable[str]) -> pd.Series:
    """Row by row. Two missing values are the same."""
    different = np.zeros(len(new), bool)
    for name in columns if len(new) else ():
        different |= unequal(old[name].array, new[name].array)
    return pd.Series(different, new.index)


def unequal(before: ExtensionArray, after: ExtensionArray) -> np.ndarray:
    equal = pd.array(before == after, dtype="boolean").to_numpy(bool, na_value=False)
    return ~(equal | (np.asarray(before.isna()) & np.asarray(after.isna())))


def looked_up(names: pd.Series, values: pd.Series) -> pd.Series:
    """The value for each name, in the values' own type."""
    positions, distinct = names.factorize()
    found = values.reindex(distinct).array
    return pd.Series(found.take(positions, allow_fill=True), names.index)


def without(rows: pd.DataFrame, unwanted: pd.Series) -> pd.DataFrame:
    """The other rows, which are not copied if they are all."""
    return rows[~unwanted].reset_index(drop=True) if unwanted.any() else rows

"""The user's own folds, or a fixed test set, from a column of calls."""

from typing import NamedTuple

import pandas as pd
import sqlalchemy as sa

from callgauge.db.tables.studies import calls
from callgauge.runs.spec import MOST_FOLDS, Spec
from callgauge.study.columns import call_column
from callgauge_workers.errors import CallgaugeError
from callgauge_workers.learning.splits import TRAINING_ONLY

_VALUES_NAMED = 12


class OwnFolds(NamedTuple):
    column: str
    of_call: pd.Series
    """The fold by call id. Null for a call that is in none."""


def read_own_folds(connection: sa.Connection, study_id: int, spec: Spec) -> OwnFolds | None:
    """None if the run draws its own folds."""
    if spec.test_set:
        column, _, wanted = (part.strip() for part in spec.test_set.partition("="))
        values = _column(connection, study_id, column, spec)
        tested = values == wanted.casefold()
        if tested.all() or not tested.any():
            found = ", ".join(sorted(values.dropna().unique())[:_VALUES_NAMED]) or "none"
            raise CallgaugeError(
                f"The test set {spec.test_set} holds {'every' if tested.any() else 'no'} call. "
                f"The values of {column} are: {found}."
            )
        return OwnFolds(column, tested.map({True: 0, False: TRAINING_ONLY}).astype("Int64"))
    if spec.fold_column:
        values = _column(connection, study_id, spec.fold_column, spec)
        folds, names = pd.factorize(values, sort=True)
        if not 2 <= len(names) <= MOST_FOLDS:
            raise CallgaugeError(
                f"Folds need 2 to {MOST_FOLDS:,} values, and {spec.fold_column} has {len(names):,}."
            )
        return OwnFolds(spec.fold_column, pd.Series(folds, values.index, "Int64").mask(values.isna()))
    return None


def count_split_callers(people: pd.Series, folds: pd.Series) -> int:
    return int((folds.groupby(people).nunique() > 1).sum())


def _column(connection: sa.Connection, study_id: int, name: str, spec: Spec) -> pd.Series:
    """The run's calls' values by id, as text without case or padding."""
    values = call_column(connection, study_id, name)
    chosen = sa.select(calls.c.id).where(calls.c.study_id == study_id, *spec.filters.conditions())
    return values[list(connection.scalars(chosen))].astype("str").str.strip().str.casefold().replace("", None)

"""Compares frames with stored rows, and writes the difference."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import sqlalchemy as sa

from callgauge.db.frames import chunks, insert_frame, records
from callgauge.db.schema import UtcTime
from callgauge.ingest.contents import stacked
from callgauge.ingest.frames import row_codes, unequal
from callgauge.ingest.tables.times import TIME

_DTYPES = {sa.Integer: "Int64", sa.Float: "float64", sa.Boolean: "boolean", sa.String: "str", UtcTime: TIME}


class Difference(NamedTuple):
    added: pd.DataFrame
    before: pd.DataFrame
    """The stored rows that change."""
    after: pd.DataFrame
    """What each of those becomes, with its ``id``."""
    removed: pd.DataFrame


def dtypes_of(columns: Iterable[sa.ColumnElement[Any]]) -> dict[str, str]:
    return {
        str(column.key): next(
            (dtype for kind, dtype in _DTYPES.items() if isinstance(column.type, kind)), "object"
        )
        for column in columns
    }


def read_typed(
    connection: sa.Connection, query: sa.Select, types: dict[str, str] | None = None
) -> pd.DataFrame:
    """With the same types however many rows there are, and whichever are null. By default, the columns'."""
    wanted = types or dtypes_of(query.selected_columns)
    result = connection.execute(query.execution_options(yield_per=50_000))
    names = list(result.keys())
    pieces = (zip(names, zip(*rows, strict=True), strict=True) for rows in result.partitions())
    frames = (
        pd.DataFrame({name: _series(cells, wanted[name]) for name, cells in piece if name in wanted})
        for piece in pieces
    )
    return stacked(frames, wanted)


def _series(cells: tuple[Any, ...], kind: str) -> pd.Series:
    # By way of floats, which hold any id exactly: pandas checks Python's integers and Nones one by one.
    return pd.Series(np.array(cells, float) if kind == "Int64" else list(cells), dtype=kind)


def difference(stored: pd.DataFrame, wanted: pd.DataFrame, keys: Sequence[Sequence[str]]) -> Difference:
    """Pairs the rows that agree in the first key's columns, then of the rest those that agree in the next."""
    if stored.empty or wanted.empty:
        return Difference(wanted, stored.take([]), wanted.take([]).assign(id=stored["id"].take([])), stored)
    partner = np.full(len(wanted), -1)
    unpaired = np.ones(len(stored), bool)
    for key in keys:
        old, new = np.flatnonzero(unpaired), np.flatnonzero(partner < 0)
        if len(old) and len(new):
            sides = [
                rows[list(key)] if len(at) == len(rows) else rows[list(key)].iloc[at]
                for rows, at in ((stored, old), (wanted, new))
            ]
            ours, theirs = (_with_occurrence(codes, len(old) + len(new)) for codes in row_codes(key, *sides))
            found = ours.get_indexer(theirs)
            partner[new[found >= 0]] = old[found[found >= 0]]
            unpaired[old[found[found >= 0]]] = False
    paired = np.flatnonzero(partner >= 0)
    changed = np.zeros(len(paired), bool)
    # A column at a time, so that neither frame is copied whole.
    for name in stored.columns.intersection(wanted.columns):
        changed |= unequal(stored[name].array.take(partner[paired]), wanted[name].array.take(paired))
    before = stored.iloc[partner[paired[changed]]].reset_index(drop=True)
    after = wanted.iloc[paired[changed]].reset_index(drop=True).assign(id=before["id"])
    return Difference(wanted[partner < 0] if len(paired) else wanted, before, after, stored[unpaired])


def _with_occurrence(codes: np.ndarray, most: int) -> pd.Index:
    """Rows that share a key are paired in their order."""
    index = pd.Index(codes * most)
    return index if index.is_unique else index + pd.Series(codes).groupby(codes).cumcount().to_numpy()


def write_rows(connection: sa.Connection, table: sa.Table, change: Difference, **constants: object) -> None:
    """Update the rows that change, and insert those that are added."""
    if change.added.empty and change.after.empty:
        return
    columns = [name for name in change.added if name in table.c]
    statement = table.update().where(table.c.id == sa.bindparam("row_id"))
    for first in range(0, len(change.after), 50_000):
        some = change.after.iloc[first : first + 50_000]
        connection.execute(statement, records(some[columns].assign(row_id=some["id"])))
    # Columns that are blank throughout are much of the work of writing a large table.
    filled = [name for name in columns if change.added[name].notna().any()]
    insert_frame(connection, table, change.added[filled].assign(**constants))


def delete_rows(connection: sa.Connection, column: sa.Column[Any], values: Iterable[object]) -> None:
    for chunk in chunks(values):
        connection.execute(column.table.delete().where(column.in_(chunk)))


def ids_by_name(connection: sa.Connection, table: sa.Table, study_id: int) -> pd.Series:
    query = sa.select(table.c.name, table.c.id).where(table.c.study_id == study_id)
    return read_typed(connection, query).set_index("name")["id"]

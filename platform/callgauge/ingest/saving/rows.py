"""Compares frames with stored rows, and writes the difference."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import sqlalchemy as sa

from callgauge.db.frames import chunks, records
from callgauge.ingest.contents import stacked


def read_typed(connection: sa.Connection, query: sa.Select[Any], types: dict[str, str]) -> pd.DataFrame:
    """With the same types however many rows there are, and whichever are null."""
    result = connection.execute(query.execution_options(yield_per=50_000))
    names = list(result.keys())
    pieces = (zip(names, zip(*rows, strict=True), strict=True) for rows in result.partitions())
    frames = (
        pd.DataFrame({name: _series(cells, types[name]) for name, cells in piece if name in types})
        for piece in pieces
    )
    return stacked(frames, types)


def _series(cells: tuple[Any, ...], kind: str) -> pd.Series:
    # By way of floats, which hold any id exactly: pandas checks Python's integers and Nones one by one.
    return pd.Series(np.array(cells, float) if kind == "Int64" else list(cells), dtype=kind)


def differs(old: pd.DataFrame, new: pd.DataFrame, columns: Iterable[str]) -> pd.Series:
    """Row by row. Two missing values are the same."""
    different = np.zeros(len(new), bool)
    for name in columns:
        before, after = old[name].array, new[name].array
        equal = pd.array(before == after, dtype="boolean").to_numpy(bool, na_value=False)
        different |= ~(equal | (before.isna() & after.isna()))
    return pd.Series(different, new.index)


def stored_match(stored: pd.DataFrame, incoming: pd.DataFrame, key: list[str]) -> pd.DataFrame:
    """The stored row with each incoming row's key, or blanks."""
    return incoming[key].merge(stored.drop_duplicates(key), how="left", on=key).set_axis(incoming.index)


def update_rows(connection: sa.Connection, table: sa.Table, frame: pd.DataFrame) -> None:
    """Set the frame's other columns in the row with each ``id``."""
    statement = table.update().where(table.c.id == sa.bindparam("row_id"))
    for first in range(0, len(frame), 50_000):
        connection.execute(
            statement, records(frame.iloc[first : first + 50_000].rename(columns={"id": "row_id"}))
        )


def delete_rows(connection: sa.Connection, column: sa.Column[Any], values: Iterable[object]) -> None:
    for chunk in chunks(values):
        connection.execute(column.table.delete().where(column.in_(chunk)))


def ids_by_name(connection: sa.Connection, table: sa.Table, study_id: int) -> pd.Series:
    query = sa.select(table.c.name, table.c.id).where(table.c.study_id == study_id)
    return read_typed(connection, query, {"name": "str", "id": "Int64"}).set_index("name")["id"]


def looked_up(names: pd.Series, values: pd.Series) -> pd.Series:
    """The value for each name, in the values' own type."""
    positions, distinct = names.factorize()
    found = values.reindex(distinct).array
    return pd.Series(found.take(positions, allow_fill=True), names.index)

"""Whole columns out of the database, several times quicker than row by row."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import sqlalchemy as sa


def read_columns(connection: sa.Connection, query: sa.Select) -> pd.DataFrame:
    """The number and text columns of a plain query, with its rows in any order.

    The database writes each column as one JSON array, so no row is ever made.
    """
    gather = sa.func.json_group_array if connection.dialect.name == "sqlite" else sa.func.json_agg
    columns = query.selected_columns
    gathering = query.with_only_columns(*(sa.cast(gather(column), sa.Text) for column in columns))
    arrays = zip(columns.items(), connection.execute(gathering).one(), strict=True)
    return pd.DataFrame(
        {name: _parse(array or "[]", column.type.python_type) for (name, column), array in arrays}, copy=False
    )


def _parse(array: str, kind: type) -> np.ndarray | pd.api.extensions.ExtensionArray:
    if kind is str:
        return pd.array(pa.array(json.loads(array), pa.large_string()), "str")
    if kind is int and "null" not in array:
        return np.fromstring(array[1:-1], np.int64, sep=",")
    return np.array(json.loads(array), float)

"""Whole columns out of the database, without a Python object for each value."""

import pandas as pd
import pyarrow as pa
import pyarrow.json
import sqlalchemy as sa

_ARROW_TYPES = {int: pa.int64(), float: pa.float64(), str: pa.large_string()}


def read_columns(connection: sa.Connection, query: sa.Select) -> pd.DataFrame:
    """The integer, float and text columns of a plain query, with its rows in any order.

    The database writes each column as one JSON array, which Arrow parses: a few times quicker than rows.
    """
    gather = sa.func.json_group_array if connection.dialect.name == "sqlite" else sa.func.json_agg
    columns = query.selected_columns
    gathering = query.with_only_columns(*(sa.cast(gather(column), sa.Text) for column in columns))
    arrays = connection.execute(gathering).one()
    return pd.DataFrame(
        {
            name: _parse(array or "[]", _ARROW_TYPES[column.type.python_type])
            for (name, column), array in zip(columns.items(), arrays, strict=True)
        },
        copy=False,
    )


def _parse(array: str, kind: pa.DataType) -> pd.Series:
    document = f'{{"values":{array}}}'.encode()
    table = pyarrow.json.read_json(
        pa.BufferReader(document),
        pyarrow.json.ReadOptions(use_threads=False, block_size=len(document) + 1),
        pyarrow.json.ParseOptions(explicit_schema=pa.schema({"values": pa.list_(kind)})),
    )
    return table["values"][0].values.to_pandas()

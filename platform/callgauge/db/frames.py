"""Data frames in and out of the database."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

import pandas as pd
import sqlalchemy as sa

Item = TypeVar("Item")


def chunks(items: Iterable[Item], size: int = 10_000) -> Iterator[list[Item]]:
    """Pieces small enough for an IN list on any database."""
    remaining = iter(items)
    while chunk := list(islice(remaining, size)):
        yield chunk


def read_frame(connection: sa.Connection, query: sa.Executable) -> pd.DataFrame:
    result = connection.execute(query)
    # Converted piecewise, since a million rows as Python objects take several times the frame's memory.
    names = list(result.keys())
    # pandas reads plain tuples far sooner than SQLAlchemy's rows.
    pieces = [pd.DataFrame(list(map(tuple, rows)), columns=names) for rows in result.partitions(100_000)]
    return pd.concat(pieces, ignore_index=True).infer_objects() if pieces else pd.DataFrame(columns=names)


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows as plain Python values, with None for whatever is missing."""
    names = list(frame.columns)
    columns = [column.astype(object).where(column.notna(), None).tolist() for _, column in frame.items()]
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def insert_frame(connection: sa.Connection, table: sa.Table, frame: pd.DataFrame) -> None:
    for first in range(0, len(frame), 50_000):
        connection.execute(table.insert(), records(frame.iloc[first : first + 50_000]))

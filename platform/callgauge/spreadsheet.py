"""CSV in which users' text stays text."""

import csv
import io
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", "\0")


def safe_csv(frame: "pd.DataFrame", *, header: bool = True) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers do not."""
    escaped = frame.rename(columns=as_text)
    for name in escaped.select_dtypes(exclude=["number", "bool", "datetime", "datetimetz"]):
        escaped[name] = escaped[name].astype(object).map(as_text)
    return escaped.to_csv(index=False, header=header, lineterminator="\r\n")


def safe_csv_of_rows(rows: Iterable[Iterable[object]]) -> str:
    """The same, for plain values. None is a blank."""
    csv.writer(text := io.StringIO()).writerows(map(as_text, row) for row in rows)
    return text.getvalue()


def as_text(value: object) -> object:
    if isinstance(value, str) and (value.startswith(_FORMULA_STARTS) or value.lstrip().startswith("=")):
        return "'" + value
    return value

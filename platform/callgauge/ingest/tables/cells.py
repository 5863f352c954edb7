"""Columns of text as ids, numbers and words, or a message that names the row."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from callgauge.ingest.tables.spelling import answer_key, name_key
from callgauge.ingest.tables.table import Table

# PostgreSQL indexes no longer value.
MAX_ID_BYTES = 2000

YES_OR_NO = {
    **dict.fromkeys(
        ["true", "yes", "y", "t", "on", "x", "1", "1.0", "wahr", "vrai", "verdadero", "vero", "waar"], True
    ),
    **dict.fromkeys(["false", "no", "n", "f", "off", "0", "0.0", "falsch", "faux", "falso", "onwaar"], False),
}
_NO_VALUE = ["na", "n/a", "#n/a", "nan", "<na>", "nat", "null", "\\n", "none", "-", "."]

# What R, pandas, a database or a formula writes in an empty cell. A person's "None" or "n/a" says something.
_WRITTEN_BLANKS = ["NA", "<NA>", "NaN", "nan", "NULL", "#N/A"]


def each_distinct(cells: pd.Series, convert: Callable[[str], Any], dtype: Any = object) -> pd.Series:
    """Like ``map``, but once for each distinct text, and blanks stay blank."""
    positions, texts = cells.factorize()
    converted = pd.array([*map(convert, texts.tolist()), None], dtype=dtype)
    return pd.Series(converted.take(positions), cells.index, dtype=dtype, name=cells.name)


def without_placeholders(cells: pd.Series) -> pd.Series:
    """Blank where R, a database or a person wrote that there is no value."""
    return cells.mask(cells.str.lower().isin(_NO_VALUE))


def without_written_blanks(cells: pd.Series, unless: Iterable[str] = ()) -> pd.Series:
    """Blank where a program wrote its word for an empty cell, ``unless`` that word is an answer here."""
    answers = set(map(answer_key, unless))
    return cells.mask(cells.isin([word for word in _WRITTEN_BLANKS if answer_key(word) not in answers]))


def ids(table: Table, cells: pd.Series) -> pd.Series:
    table.refuse(
        cells.str.fullmatch(r"\d([.,]\d+)?[eE]\+\d\d"),
        cells,
        "is an id that was rounded as a number. Use the original file, or import the column as text",
    )
    long = cells[cells.str.len() > MAX_ID_BYTES // 4]
    table.refuse(
        each_distinct(long, lambda name: len(name.encode()), "float64") > MAX_ID_BYTES,
        long,
        f"is too long for an id. Keep to {MAX_ID_BYTES:,} bytes, of which a Chinese character takes 3",
    )
    return cells


def words(
    table: Table, cells: pd.Series, meanings: Mapping[str, Any], allowed: str, dtype: Any = "str"
) -> pd.Series:
    by_key = {name_key(word): meaning for word, meaning in meanings.items()}
    meant = each_distinct(cells, lambda word: by_key.get(name_key(word)), dtype)
    table.refuse(meant.isna() & cells.notna(), cells, f"is unknown. Use {allowed}")
    return meant


def as_numbers(table: Table, cells: pd.Series) -> pd.Series:
    """Missing where a cell is no number. The whole column decides whether 1,234 has a decimal comma."""
    text = cells.str.replace("\u2212", "-").str.replace("[ '\u00a0\u202f\u2019]", "", regex=True)
    grouped = {
        mark: text.str.fullmatch(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+([^\d{mark}]\d+)?") for mark in ",."
    }
    decimal = {mark: (text.str.contains(mark, regex=False) & ~grouped[mark]).any() for mark in ",."}
    grouping = "." if decimal[","] else ","
    if not any(decimal.values()) and table.separator != "," and grouped[","].any():
        grouping = "."
    text = text.mask(grouped[grouping], text.str.replace(grouping, "")).str.replace(",", ".")
    values = pd.to_numeric(text, errors="coerce").astype(float)
    return values.where(np.isfinite(values))


def whole_numbers(table: Table, cells: pd.Series, lowest: int) -> pd.Series:
    cells = without_placeholders(cells)
    values = pd.to_numeric(each_distinct(cells, answer_key), errors="coerce")
    fits = values.between(lowest, 10**6) & (values % 1 == 0)
    table.refuse(cells.notna() & ~fits, cells, f"is not a whole number from {lowest}. Correct it")
    return values.astype("Int64")


def seconds(table: Table, cells: pd.Series) -> pd.Series:
    """Plain seconds, or a clock's 1:02.5 or 0:01:02.5."""
    cells = without_placeholders(cells)
    values = as_numbers(table, cells.str.replace(r"^(\d+:){1,2}|\s*s$", "", regex=True))
    clocks = cells[cells.str.contains(":")].str.extract(r"^(?:(\d+):)?(\d+):").astype(float).fillna(0)
    values += (clocks[0] * 3600 + clocks[1] * 60).reindex(cells.index, fill_value=0)
    table.refuse(cells.notna() & ~(values >= 0), cells, "is not a time in seconds. Write it as 12.5")
    # Spreadsheets round the last of a float's digits, and that is no correction.
    return values.round(6)

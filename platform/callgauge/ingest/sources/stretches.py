"""Ratings of a stretch of a call, from one time to another."""

import pandas as pd

from callgauge.ingest.tables import cells
from callgauge.ingest.tables.spelling import words_of
from callgauge.ingest.tables.table import Table

_NAMES = [
    *((f"start{unit}", f"end{unit}") for unit in ("", "_s", "_sec", "_secs", "_seconds", "_ms", "_time")),
    *(("begin", "end"), ("begin_time", "end_time"), ("start", "stop"), ("from", "to")),
    *(("onset", "offset"), ("tmin", "tmax"), ("xmin", "xmax")),
]
# Not a date, and not the seconds since 1970: those say when the rater worked.
_WITHIN_A_CALL = r"(\d+:){0,2}\d{1,8}([.,]\d+)?([eE][+-]0[0-7])?\s*s?"
_DECIMALS = 3


def stretch_columns(table: Table) -> tuple[str, str] | None:
    """The columns of each row's start and end, if it has such."""
    for prefix in ("", "Input."):
        for names in _NAMES:
            start, end = (table.find(prefix + name) for name in names)
            if start and end:
                given = cells.without_placeholders(table.cells[start]).dropna()
                if len(given) and given.str.fullmatch(_WITHIN_A_CALL).mean() >= 0.5:
                    return start, end
    return None


def read_stretches(table: Table, starts: pd.Series, ends: pd.Series) -> pd.DataFrame:
    """``start`` and ``end`` in seconds. A row that has neither rates the whole call."""
    start, end = (
        cells.seconds(table, given) / (1000 if "ms" in words_of(str(given.name)).split() else 1)
        for given in (starts, ends)
    )
    table.refuse(start.isna() & end.notna(), ends, "ends a stretch that has no start. Give both")
    table.refuse(start.notna() & end.isna(), starts, "starts a stretch that has no end. Give both")
    table.refuse(end <= start, ends, "is not after the stretch's start. Correct one of them")
    return pd.DataFrame({"start": start, "end": end})


def with_speakers(ratings: pd.DataFrame, turns: pd.DataFrame) -> pd.DataFrame:
    """A stretch that names no speaker is the caller's, unless it is exactly one of the system's turns."""
    unnamed = ratings[ratings["start"].notna() & ratings["speaker"].isna()]
    if unnamed.empty:
        return ratings
    prompts = turns[turns["speaker"] == "system"]
    stretch, prompt = (
        pd.MultiIndex.from_frame(rows[["call", "start", "end"]].round(_DECIMALS))
        for rows in (unnamed, prompts)
    )
    speakers = pd.Series("caller", unnamed.index, dtype="str").mask(stretch.isin(prompt), "system")
    return ratings.assign(speaker=ratings["speaker"].fillna(speakers))

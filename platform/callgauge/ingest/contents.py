"""What a study folder holds, in the same shape whatever its sources were."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import pandas as pd

from callgauge.ingest.settings import StudySettings
from callgauge.ingest.tables.times import TIME

CALLS = {
    **dict.fromkeys(["call", "caller", "task", "system_version", "batch", "transcript"], "str"),
    **dict.fromkeys(["recording_name", "video_name", "language", "voices", "file"], "str"),
    "started_at": TIME,
    "caller_channel": "Int64",
    "extra": "object",
    # Whether the study's owner, and not a worker, wrote the names of its files.
    "trusted": "boolean",
    # Whether the call has no id but its file's name.
    "named_after_file": "boolean",
}
TURNS = {
    **dict.fromkeys(["call", "speaker", "transcript", "heard", "dialog_state", "file"], "str"),
    **dict.fromkeys(["number", "row"], "Int64"),
    **dict.fromkeys(["start", "end"], "float64"),
    "needs_understanding": "boolean",
    "extra": "object",
}
ASSIGNMENTS = {
    **dict.fromkeys(["assignment", "batch", "rater", "status", "file"], "str"),
    **dict.fromkeys(["submitted_at", "decided_at"], TIME),
    "work_seconds": "float64",
}
RATINGS = {
    **dict.fromkeys(["call", "rubric", "rater", "role", "assignment", "value", "file"], "str"),
    **dict.fromkeys(["turn", "repeat", "row"], "Int64"),
    # A rated stretch has these three, and no turn.
    "speaker": "str",
    **dict.fromkeys(["start", "end"], "float64"),
}
COMMENTS = {
    **dict.fromkeys(["call", "rater", "role", "assignment", "question", "text", "file"], "str"),
    "row": "Int64",
}
CHECKS = {
    **dict.fromkeys(["assignment", "call", "rubric", "file"], "str"),
    **dict.fromkeys(["expected", "tolerance"], "float64"),
}
ATTENTION_CHECKS = {**dict.fromkeys(["assignment", "question", "file"], "str"), "passed": "boolean"}


def stacked(pieces: Iterable[pd.DataFrame], types: dict[str, str]) -> pd.DataFrame:
    """The pieces, one below the other, with exactly these columns."""
    typed = [_typed(piece, types) for piece in pieces if len(piece)] or [_no_rows(*types.items()).copy(False)]
    return pd.concat(typed, ignore_index=True) if len(typed) > 1 else typed[0]


@cache
def _no_rows(*types: tuple[str, str]) -> pd.DataFrame:
    return pd.DataFrame({name: pd.Series(dtype=kind) for name, kind in types})


def _typed(piece: pd.DataFrame, types: dict[str, str]) -> pd.DataFrame:
    rows, wanted = piece.reset_index(drop=True), _no_rows(*types.items()).dtypes
    if rows.dtypes.equals(wanted):
        return rows
    blanks = {
        kind: pd.Series(None, rows.index, dtype=kind)
        for kind in {types[name] for name in types if name not in rows}
    }
    columns = {name: rows[name] if name in rows else blanks[kind] for name, kind in types.items()}
    typed = {
        name: columns[name] if columns[name].dtype == kind else columns[name].astype(kind)
        for name, kind in wanted.items()
    }
    return pd.DataFrame(typed, rows.index, copy=False)


def numbered(turns: pd.DataFrame) -> pd.DataFrame:
    """Number each call's turns from 1: by time. One that has no start follows the row above it."""
    timed = turns["start"].notna().groupby(turns["call"]).transform("all")
    keys = turns[["start", "end", "speaker"]].where(timed)
    keys["start"] = turns["start"].groupby(turns["call"]).ffill().fillna(-1.0)
    # Turns that start together and have no end stay in the rows' order.
    keys["speaker"] = keys["speaker"].where(keys["end"].notna())
    ordered = turns["call"].loc[keys.sort_values(list(keys), kind="stable").index]
    return turns.assign(number=ordered.groupby(ordered, sort=False).cumcount() + 1)


@dataclass
class Contents:
    folder: Path
    settings: StudySettings
    calls: pd.DataFrame
    """A row for each call and file that describes it: calls.csv's first, then logs', then recordings'."""
    claims: pd.DataFrame
    """What each assignment says of the calls that it rates, in the shape of ``calls``."""
    turns: pd.DataFrame
    assignments: pd.DataFrame
    ratings: pd.DataFrame
    """A row with no value is an answer left blank."""
    checks: pd.DataFrame
    """Gold and trap items."""
    attention_checks: pd.DataFrame
    """Each answer to an attention question, and each completion code."""
    comments: pd.DataFrame
    files: list[str]
    """The files that were read. Of two downloads of one batch, the later comes later."""
    broken: list[str] = field(default_factory=list)
    """The logs and transcripts that could not be read."""
    links: dict[str, str] = field(default_factory=dict, repr=False)
    """The whole URL behind each name that lost a password or signature. Only for downloading."""
    notes: list[str] = field(default_factory=list)

    def call_names(self) -> pd.Index:
        rated = self.ratings["call"][self.ratings["value"].notna()]
        return pd.Index(
            pd.concat([self.calls["call"], self.claims["call"], self.turns["call"], rated]).unique(),
            name="call",
        )

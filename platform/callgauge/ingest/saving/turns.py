"""Writes the turns of turns.csv, and finds the span that a turn's number means."""

import pandas as pd
import sqlalchemy as sa

from callgauge.db.frames import insert_frame
from callgauge.db.tables.studies import calls, recordings, turns
from callgauge.ingest.contents import TURNS
from callgauge.ingest.report import IngestReport
from callgauge.ingest.saving.rows import delete_rows, differs, read_typed, stored_match, update_rows
from callgauge.study.staleness import mark_calls_changed

SPAN = ["speaker", "start", "end"]

_DETAILS = ["transcript", "dialog_state", "needs_understanding", "extra", "origin"]
_STORED = {
    "id": "Int64",
    "call_id": "Int64",
    "origin": "str",
    **{name: TURNS[name] for name in TURNS if name != "call"},
}
_TIME_ORDER = ["call_id", "start", "end", "speaker"]


def _stored_turns(connection: sa.Connection, study_id: int) -> pd.DataFrame:
    return read_typed(connection, sa.select(turns).join(calls).where(calls.c.study_id == study_id), _STORED)


def save_turns(connection: sa.Connection, study_id: int, given: pd.DataFrame, report: IngestReport) -> None:
    """The turns that are given for a call take the place of all that it had."""
    if given.empty:
        return report.count("turns")
    new = given.drop(columns="call").sort_values(_TIME_ORDER).assign(origin="given")
    stored = _stored_turns(connection, study_id)
    old = stored_match(stored, new, ["call_id", *SPAN])
    new["transcript"] = new["transcript"].fillna(old["transcript"])
    is_new = old["id"].isna()
    changed = differs(old, new, _DETAILS) & ~is_new
    replaced = stored[stored["call_id"].isin(new["call_id"]) & ~stored["id"].isin(old["id"].dropna())]
    recut = {*new.loc[is_new | changed, "call_id"], *replaced["call_id"]}
    report.mark_stale(mark_calls_changed(connection, recut, "a call's turns changed"))
    delete_rows(connection, turns.c.id, replaced["id"].tolist())
    update_rows(connection, turns, new.loc[changed, _DETAILS].assign(id=old.loc[changed, "id"]))
    insert_frame(connection, turns, new[is_new])
    report.count("turns", added=is_new.sum(), changed=changed.sum() + len(replaced))


def numbered_spans(connection: sa.Connection, study_id: int) -> pd.DataFrame:
    """Each call's turns, numbered from 1 in time order. A recorded call with none is one turn."""
    stored = _stored_turns(connection, study_id)
    whole = (
        sa.select(calls.c.id.label("call_id"), recordings.c.duration.label("end"))
        .join(recordings, recordings.c.id == calls.c.recording_id)
        .where(
            calls.c.study_id == study_id,
            recordings.c.duration > 0,
            ~sa.exists().where(turns.c.call_id == calls.c.id),
        )
    )
    uncut = read_typed(connection, whole, _STORED).assign(speaker="caller", start=0.0)
    spans = pd.concat([stored, uncut], ignore_index=True).sort_values(_TIME_ORDER)
    return spans[["call_id", *SPAN]].assign(turn=(spans.groupby("call_id").cumcount() + 1).astype("Int64"))

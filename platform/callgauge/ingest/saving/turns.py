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

_DETAILS = ["number", "transcript", "heard", "dialog_state", "needs_understanding", "extra", "origin"]
_STORED = {
    "id": "Int64",
    "call_id": "Int64",
    "origin": "str",
    **{name: TURNS[name] for name in TURNS if name not in ("call", "file", "row")},
}
_IDENTITY = ["call_id", *SPAN, "repeat"]


def _stored_turns(connection: sa.Connection, study_id: int) -> pd.DataFrame:
    return read_typed(connection, sa.select(turns).join(calls).where(calls.c.study_id == study_id), _STORED)


def _counting_repeats(rows: pd.DataFrame) -> pd.DataFrame:
    """Turns without times have the same span, and are told apart by their order."""
    rows = rows.sort_values(["call_id", "number"])
    return rows.assign(repeat=rows.groupby(["call_id", *SPAN], dropna=False).cumcount())


def save_turns(connection: sa.Connection, study_id: int, given: pd.DataFrame, report: IngestReport) -> None:
    """The turns that are given for a call take the place of all that it had."""
    if given.empty:
        return report.count("turns")
    new = _counting_repeats(given.drop(columns=["call", "file", "row"])).assign(origin="given")
    stored = _counting_repeats(_stored_turns(connection, study_id))
    old = stored_match(stored, new, _IDENTITY)
    new["transcript"] = new["transcript"].fillna(old["transcript"].where(old["start"].notna()))
    is_new = old["id"].isna()
    changed = differs(old, new, _DETAILS) & ~is_new
    replaced = stored[stored["call_id"].isin(new["call_id"]) & ~stored["id"].isin(old["id"].dropna())]
    recut = {*new.loc[is_new | changed, "call_id"], *replaced["call_id"]}
    report.mark_stale(mark_calls_changed(connection, recut, "a call's turns changed"))
    delete_rows(connection, turns.c.id, replaced["id"].tolist())
    update_rows(connection, turns, new.loc[changed, _DETAILS].assign(id=old.loc[changed, "id"]))
    insert_frame(connection, turns, new[is_new].drop(columns="repeat"))
    report.count("turns", added=is_new.sum(), changed=changed.sum() + len(replaced))


def numbered_spans(connection: sa.Connection, study_id: int) -> pd.DataFrame:
    """Each call's turns, by number. A recorded call with none is one turn."""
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
    uncut = read_typed(connection, whole, _STORED).assign(speaker="caller", start=0.0, number=1)
    spans = pd.concat([stored, uncut], ignore_index=True)
    # A rating names its turn by number in a call where any turn lacks a start.
    spans.loc[~spans["start"].notna().groupby(spans["call_id"]).transform("all"), ["start", "end"]] = None
    return spans[["call_id", *SPAN]].assign(turn=spans["number"].astype("Int64"))

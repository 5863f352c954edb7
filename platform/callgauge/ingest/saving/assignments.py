"""Writes assignments and their checks."""

import pandas as pd
import sqlalchemy as sa

from callgauge.db.frames import insert_frame
from callgauge.db.tables.ratings import assignments, checks
from callgauge.db.tables.studies import batches
from callgauge.ingest.contents import ASSIGNMENTS
from callgauge.ingest.report import IngestReport
from callgauge.ingest.saving.calls import save_batches
from callgauge.ingest.saving.rows import (
    delete_rows,
    differs,
    ids_by_name,
    looked_up,
    read_typed,
    stored_match,
    update_rows,
)
from callgauge.ingest.sources.assignments import finality
from callgauge_workers.errors import CallgaugeError

_FIELDS = ["status", "decided_at", "submitted_at", "work_seconds"]
_CHECK_KEY = ["assignment_id", "call_id", "rubric_id"]


def save_assignments(
    connection: sa.Connection, study_id: int, given: pd.DataFrame, report: IngestReport
) -> pd.Series:
    """Return the ids of all the study's assignments, by name."""
    query = sa.select(
        assignments, assignments.c.name.label("assignment"), batches.c.name.label("batch")
    ).join(batches)
    stored = read_typed(
        connection, query.where(assignments.c.study_id == study_id), {"id": "Int64", **ASSIGNMENTS}
    )
    old = stored_match(stored, given, ["assignment"])
    is_new = old["id"].isna()
    if len(taken := old[~is_new & (old["rater"] != given["rater"])]):
        name, batch = taken.iloc[0][["assignment", "batch"]]
        raise CallgaugeError(
            f"The assignment {name!r} is stored with another rater. Give each assignment its own id, "
            f"or first undo the earlier ingest: callgauge remove --batch {batch!r}."
        )
    outdated = ~is_new & (
        (finality(given["status"]) < finality(old["status"]))
        | (given["decided_at"] < old["decided_at"])
        | (old["status"] == "consent revoked")
    )
    outdated &= given["status"] != "consent revoked"
    new = given.assign(**{name: given[name].mask(outdated, old[name]) for name in ("status", "decided_at")})
    new = new.assign(**{name: new[name].fillna(old[name]) for name in _FIELDS})
    changed = differs(old, new, _FIELDS) & ~is_new
    update_rows(connection, assignments, new.loc[changed, _FIELDS].assign(id=old.loc[changed, "id"]))
    added = new[is_new].rename(columns={"assignment": "name"})
    batch_ids = looked_up(added["batch"], save_batches(connection, study_id, added["batch"]))
    insert_frame(
        connection,
        assignments,
        added.drop(columns="batch").assign(study_id=study_id, batch_id=batch_ids, ingested=True),
    )
    decided = new.assign(what="status", old=old["status"], new=new["status"])
    report.correct(decided[~is_new & (old["status"] != new["status"])])
    report.count("assignments", added=is_new.sum(), changed=changed.sum())
    return ids_by_name(connection, assignments, study_id)


def save_checks(connection: sa.Connection, study_id: int, given: pd.DataFrame, report: IngestReport) -> None:
    """The checks that are given for an assignment take the place of all that it had."""
    if len(unrated := given.loc[given["call_id"].isna(), "call"]):
        report.notes.append(
            f"{len(unrated):,} checks name a call that nobody rated, such as {unrated.iloc[0]}."
        )
    values = ["expected", "tolerance"]
    new = given.dropna(subset="call_id").drop_duplicates(_CHECK_KEY, keep="last")[[*_CHECK_KEY, *values]]
    types = dict.fromkeys(["id", *_CHECK_KEY], "Int64") | dict.fromkeys(values, "float64")
    stored = read_typed(
        connection, sa.select(checks).join(assignments).where(assignments.c.study_id == study_id), types
    )
    kept = stored_match(stored, new, list(new))["id"]
    replaced = stored[stored["assignment_id"].isin(new["assignment_id"]) & ~stored["id"].isin(kept.dropna())]
    delete_rows(connection, checks.c.id, replaced["id"].tolist())
    insert_frame(connection, checks, new[kept.isna()])
    report.count("checks", added=max(kept.isna().sum() - len(replaced), 0), changed=len(replaced))

"""Who answered each row of a batch, when, and what became of their work."""

from hashlib import blake2b

import pandas as pd

from callgauge.ingest.privacy import is_personal
from callgauge.ingest.settings import BatchSettings, StudySettings
from callgauge.ingest.tables import cells
from callgauge.ingest.tables.spelling import name_key
from callgauge.ingest.tables.table import Table
from callgauge.ingest.tables.times import times
from callgauge_workers.errors import CallgaugeError

# What Mechanical Turk, Prolific, Qualtrics and plain tables call each thing. A new source adds its own.
USUAL_COLUMNS = {
    "assignment": ("AssignmentId", "ResponseId", "Submission id"),
    "rater": (
        *("WorkerId", "PROLIFIC_PID", "Prolific ID", "Participant id", "rater_id", "rater", "annotator_id"),
        *("annotator", "worker", "participant", "expert_id", "expert", "judge", "ResponseId"),
    ),
    "status": ("AssignmentStatus", "Status"),
    "submitted_at": ("SubmitTime", "Completed at", "EndDate", "RecordedDate", "submitted_at"),
    "work_seconds": ("WorkTimeInSeconds", "Time taken", "Duration (in seconds)", "work_seconds"),
}
USUAL_NAMES = [name for names in USUAL_COLUMNS.values() for name in names]

COUNTING = ("submitted", "approved")
_STATUSES = {
    **{word: word for word in (*COUNTING, "rejected", "returned", "timed out", "screened out")},
    **dict.fromkeys(["awaiting review", "active", "pending", "complete", "completed"], "submitted"),
    **dict.fromkeys(["partially approved", "accepted"], "approved"),
}
# Qualtrics says how a response came in, in words or as a number.
_RESPONSE_TYPES = {
    **dict.fromkeys(["IP Address", "Imported", "Offline", "Normal", "0", "4", "16"], "submitted"),
    **dict.fromkeys(["Survey Preview", "Survey Test", "Offline Survey Preview", "1", "2", "17"], "preview"),
    **dict.fromkeys(["Spam", "Preview Spam", "Imported Spam", "8", "9", "12"], "spam"),
}
_UNDECIDED = {"unmatched": 0, "submitted": 1}


def finality(statuses: pd.Series) -> pd.Series:
    """A status never gives way to one that is less final."""
    return statuses.map(_UNDECIDED).fillna(len(_UNDECIDED)).astype(int)


def made_up_name(rater: str, call: str) -> str:
    """The name of a rater's work on a call, where the source names no assignments."""
    return blake2b(f"{rater}\n{call}".encode(), digest_size=12).hexdigest()


def read_assignments(
    table: Table, batch: BatchSettings, settings: StudySettings, calls: pd.Series
) -> pd.DataFrame:
    """One row for each of the table's. Where the source names no assignments, a rater's ``calls`` do."""

    def column(key: str) -> pd.Series:
        named = getattr(batch, key)
        return table.required(named, key) if named else table.optional(*USUAL_COLUMNS[key])

    raters = cells.ids(table, column("rater"))
    if raters.name is None:
        raise CallgaugeError(
            f'{table.name}: no column names the rater. Add rater = "COLUMN" to its [[batches]].'
        )
    if batch.rater and is_personal(raters):
        raise CallgaugeError(
            f"{table.name}: the column {raters.name!r} holds addresses or locations, which are never stored. "
            "Give the raters ids, and name that column as rater."
        )
    # A survey's previews and anonymous responses name no participant.
    raters = table.filled(raters.fillna(table.optional("ResponseId")))
    names = cells.ids(table, column("assignment"))
    unnamed = names.index[names.isna()]
    made_up = map(made_up_name, raters[unnamed].tolist(), calls[unnamed].fillna("").tolist())
    names = names.fillna(pd.Series(made_up, unnamed, dtype="str"))
    statuses = _statuses(table, column("status"), declared=bool(batch.status))
    return pd.DataFrame(
        {
            "assignment": names,
            "rater": raters,
            "status": statuses.mask(_started_again(table, raters, calls, statuses), "started again"),
            "decided_at": _decision_times(table, settings),
            "submitted_at": times(table, column("submitted_at"), settings),
            "work_seconds": _work_seconds(table, column("work_seconds")),
        }
    )


def _statuses(table: Table, column: pd.Series, *, declared: bool) -> pd.Series:
    meanings = _STATUSES | (_RESPONSE_TYPES if table.find("ResponseId") else {})
    # A plain table's "status" may be about something else altogether.
    if not declared and set(map(name_key, meanings)).isdisjoint(map(name_key, column.dropna().unique())):
        column = column.where(pd.Series(name_key(str(column.name)) == "assignmentstatus", column.index))
    statuses = cells.words(table, column, meanings, "submitted, approved or rejected").fillna("submitted")
    if table.find("AssignmentId"):
        # A requester decides by filling in these two columns, before uploading the file again.
        undecided = statuses == "submitted"
        statuses = statuses.mask(undecided & table.optional("Approve").notna(), "approved")
        statuses = statuses.mask(undecided & table.optional("Reject").notna(), "rejected")
    return statuses


def _started_again(table: Table, raters: pd.Series, calls: pd.Series, statuses: pd.Series) -> pd.Series:
    """A survey keeps the response that someone abandoned beside the one that they then finished."""
    if not (table.find("ResponseId") and table.find("Finished")):
        return pd.Series(False, statuses.index)
    finished = table.required("Finished").str.lower().map(cells.YES_OR_NO)
    work, submitted = raters.str.lower() + "\n" + calls, statuses == "submitted"
    return submitted & finished.eq(False) & work.isin(work[submitted & finished.eq(True)].dropna())


def _work_seconds(table: Table, column: pd.Series) -> pd.Series:
    # These sources count whole seconds, so 1.300 can only be a spreadsheet's way to write 1300.
    if column.name == table.find("WorkTimeInSeconds", "Duration (in seconds)"):
        column = column.str.replace(r"^([1-9]\d{0,2})[.,](\d{3})$", r"\1\2", regex=True)
    return cells.seconds(table, column)


def _decision_times(table: Table, settings: StudySettings) -> pd.Series:
    approved = times(table, table.optional("ApprovalTime", "Reviewed at"), settings)
    rejected = times(table, table.optional("RejectionTime"), settings)
    return approved.mask(approved.isna() | (rejected > approved), rejected)


def read_participants(tables: list[Table], settings: StudySettings) -> pd.DataFrame:
    """What Prolific's exports say of each participant, by id in lower case."""
    pieces = []
    for table in tables:
        revoked = (table.cells == "CONSENT_REVOKED").any(axis=1)
        statuses = _statuses(table, table.required("Status"), declared=True)
        people = table.required("Participant id").str.lower()
        pieces.append(
            pd.DataFrame({"person": people, "status": statuses.mask(revoked, "consent revoked")}).assign(
                decided_at=times(table, table.optional("Reviewed at").mask(revoked), settings)
            )
        )
    everyone = latest_last(pd.concat(pieces, ignore_index=True).dropna(subset="person"))
    return everyone.drop_duplicates("person", keep="last").set_index("person")


def with_participants(assignments: pd.DataFrame, participants: pd.DataFrame) -> pd.DataFrame:
    """A survey's response takes the status of its participant's submission."""
    # A survey that asks for the id is often given the participant's Prolific mail address.
    people = assignments["rater"].str.lower().str.removesuffix("@email.prolific.com")
    known = participants.reindex(people).set_axis(assignments.index)
    open_to_it = assignments["status"] == "submitted"
    return assignments.assign(
        rater=assignments["rater"].mask(known["status"].notna(), people),
        status=assignments["status"].mask(open_to_it, known["status"].fillna("unmatched")),
        decided_at=known["decided_at"],
    )


def latest_last(rows: pd.DataFrame) -> pd.DataFrame:
    """Ordered so that the last of a piece of work's rows has its standing status."""
    ranked = rows.assign(revoked=rows["status"] == "consent revoked", finality=finality(rows["status"]))
    order = ranked.sort_values(["revoked", "finality", "decided_at"], kind="stable", na_position="first")
    return rows.loc[order.index]

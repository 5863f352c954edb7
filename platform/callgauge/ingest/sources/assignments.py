"""Who answered each row of a batch, when, and what became of their work."""

from hashlib import blake2b

import pandas as pd

from callgauge.ingest.advice import AS_TOML, advice
from callgauge.ingest.privacy import is_personal
from callgauge.ingest.settings import BatchSettings, StudySettings
from callgauge.ingest.tables import cells, qualtrics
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
    **dict.fromkeys(["reserved", "processing"], "submitted"),
    **dict.fromkeys(["partially approved", "accepted"], "approved"),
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
        given = table.required(named, key) if named else table.optional(*USUAL_COLUMNS[key])
        # NA may be a rater's initials, but not in a survey, where some have no id.
        return given if key == "rater" and not table.is_survey else cells.without_written_blanks(given)

    if everyone := "{rater}" if batch.marker == "{rater}" else batch.constants.rater:
        raters = pd.Series(everyone, table.cells.index, dtype="str", name="rater")
    else:
        raters = cells.ids(table, column("rater"))
    if raters.name is None:
        raise CallgaugeError(
            f'{table.name}: no column names the rater. Add rater = "COLUMN" '
            + advice("to its [[batches]].", page=f"{AS_TOML}.")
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
    statuses = read_statuses(table, column("status"), declared=bool(batch.status))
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


def read_statuses(table: Table, column: pd.Series, *, declared: bool) -> pd.Series:
    meanings = _STATUSES | (_response_types(table, column) if table.is_survey else {})
    # A plain table's "status" may be about something else altogether.
    if not declared and set(map(name_key, meanings)).isdisjoint(map(name_key, column.dropna().unique())):
        surely = bool(table.wording) or name_key(str(column.name)) == "assignmentstatus"
        column = column.where(pd.Series(surely, column.index))
    allowed = "Qualtrics' export with numeric values" if table.wording else "submitted, approved or rejected"
    statuses = cells.words(table, column, meanings, allowed).fillna("submitted")
    if table.is_survey:
        # Unlike the response's type, its channel is never translated.
        tried_out = table.optional("DistributionChannel").str.lower().isin(["preview", "test"])
        statuses = statuses.mask(tried_out & (statuses == "submitted"), "preview")
    if table.find("AssignmentId"):
        # A requester decides by filling in these two columns, before uploading the file again.
        undecided = statuses == "submitted"
        statuses = statuses.mask(undecided & _is_marked(table.optional("Approve")), "approved")
        statuses = statuses.mask(undecided & _is_marked(table.optional("Reject")), "rejected")
    return statuses


def _response_types(table: Table, column: pd.Series) -> dict[str, str]:
    """What each of a survey's words for how a response came in means, in whatever language."""
    # A word that is not known does no harm where the channel tells previews apart.
    otherwise = "submitted" if table.find("DistributionChannel") else None
    own = set(map(name_key, _STATUSES))
    types = {word: qualtrics.status_of(word) or otherwise for word in column.dropna().unique()}
    return {word: status for word, status in types.items() if status and name_key(word) not in own}


def _is_marked(column: pd.Series) -> pd.Series:
    marks = cells.without_placeholders(column).str.lower()
    return marks.notna() & marks.map(cells.YES_OR_NO).ne(False)


def _started_again(table: Table, raters: pd.Series, calls: pd.Series, statuses: pd.Series) -> pd.Series:
    """A survey keeps the response that someone abandoned beside the one that they then finished."""
    if not (table.is_survey and table.find("Finished")):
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


def latest_last(rows: pd.DataFrame, left: pd.Series | bool = False) -> pd.DataFrame:
    """Ordered so that the last of a piece of work's rows has its standing status.

    A decision in a file that has ``left`` its folder gives way to any other decision.
    """
    ranked = rows.assign(revoked=rows["status"] == "consent revoked", finality=finality(rows["status"]))
    keys = {"revoked": True, "finality": True, "left": False, "decided_at": True}
    order = ranked.assign(left=left).sort_values(
        list(keys), ascending=list(keys.values()), kind="stable", na_position="first"
    )
    return rows.loc[order.index]

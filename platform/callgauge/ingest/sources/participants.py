"""Prolific's exports, which say what became of each participant's submission."""

import pandas as pd

from callgauge.ingest.advice import AS_TOML, advice
from callgauge.ingest.settings import BatchSettings, StudySettings
from callgauge.ingest.sources.answers import with_answers_as_columns
from callgauge.ingest.sources.assignments import COUNTING, latest_last, read_statuses
from callgauge.ingest.sources.attention import CODE_COLUMNS
from callgauge.ingest.tables.table import Table
from callgauge.ingest.tables.times import times
from callgauge_workers.errors import CallgaugeError

PARTICIPANT_COLUMNS = ("Participant id", "PROLIFIC_PID", "Prolific ID", "Participant")


def read_participants(tables: list[Table], batch: BatchSettings, settings: StudySettings) -> pd.DataFrame:
    """By id in lower case: ``status``, ``decided_at``, the completion code, and their answers to checks."""
    pieces = []
    for table in tables:
        statuses = read_statuses(table, table.required("Status"), declared=True)
        # Prolific also writes the marker in rows that were rejected or returned, which says nothing more.
        revoked = (table.cells == "CONSENT_REVOKED").any(axis=1) & statuses.isin(COUNTING)
        table = with_answers_as_columns(table)
        asked = [check.question for check in batch.checks if check.question and table.find(check.question)]
        code = table.find(*CODE_COLUMNS)
        columns = {
            **({CODE_COLUMNS[0]: table.cells[code]} if code else {}),
            **{question: table.required(question) for question in asked},
            "person": _ids(table, batch).str.lower(),
            "status": statuses.mask(revoked, "consent revoked"),
            "decided_at": times(table, table.optional("Reviewed at"), settings),
        }
        pieces.append(pd.DataFrame(columns))
    everyone = latest_last(pd.concat(pieces, ignore_index=True).dropna(subset="person"))
    return everyone.drop_duplicates("person", keep="last").set_index("person")


def _ids(table: Table, batch: BatchSettings) -> pd.Series:
    if batch.participant:
        return table.required(batch.participant, "participant")
    if name := table.find(*PARTICIPANT_COLUMNS, *filter(None, [batch.rater])):
        return table.cells[name]
    raise CallgaugeError(
        f'{table.name}: no column names the participant. Add participant = "COLUMN" '
        + advice("to its [[batches]].", page=f"{AS_TOML}.")
    )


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

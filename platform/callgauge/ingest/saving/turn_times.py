"""Refuses turns that lie beyond their call's recording, and names the likely cause."""

from typing import Any

import pandas as pd
import sqlalchemy as sa

from callgauge.db.tables.studies import calls, recordings, turns
from callgauge_workers.errors import CallgaugeError

# A log's clock drifts from the recorder's, and a recording may stop while the last prompt still plays.
_SLACK_SECONDS, _SLACK_SHARE = 2.0, 0.05
_LONGEST_LAST_TURN = 60.0


def refuse_turns_beyond_recordings(connection: sa.Connection, study_id: int, given: pd.DataFrame) -> None:
    """Checks what is stored, since turns and recordings may come in different ingests.

    ``given`` are this ingest's turns, by which the message names the row.
    """
    limit = recordings.c.duration * (1 + _SLACK_SHARE) + _SLACK_SECONDS
    recorded = calls.join(
        recordings, recordings.c.id == sa.func.coalesce(calls.c.recording_id, calls.c.video_id)
    )
    beyond = (
        sa.select(calls.c.name, *turns.c["call_id", "number", "start", "end"])
        .add_columns(*recordings.c["duration", "sample_rate"])
        .select_from(recorded.join(turns))
        .where(calls.c.study_id == study_id, turns.c.origin == "given", recordings.c.problem.is_(None))
        .where(sa.or_(turns.c.start > limit, turns.c.end > limit + _LONGEST_LAST_TURN))
    )
    turn = connection.execute(beyond.order_by(calls.c.name, turns.c.number).limit(1)).first()
    if turn is None:
        return
    times = sa.select(sa.func.min(turns.c.start), sa.func.max(sa.func.coalesce(turns.c.end, turns.c.start)))
    first, last = connection.execute(times.where(turns.c.call_id == turn.call_id)).one()
    rows = given[(given["call"] == turn.name) & (given["number"] == turn.number)]
    place = "".join(f"{row.file}, row {row.row}: " for row in rows.head(1).itertuples())
    raise CallgaugeError(
        f"{place}turn {turn.number} of the call {turn.name} reaches {turn.end or turn.start:,.10g} s, and "
        f"its recording lasts {turn.duration:,.1f} s. {_likely_cause(first, last, turn)} Nothing was saved."
    )


def _likely_cause(first: float, last: float, recording: Any) -> str:
    def fits(seconds: float) -> bool:
        return recording.duration / 8 <= seconds <= recording.duration * (1 + _SLACK_SHARE) + _SLACK_SECONDS

    if first > last / 2 and fits(last - first):
        return "The times look like a clock's: count them from the start of the recording."
    if fits(last / 1000):
        return "The times look like milliseconds: divide them by 1,000."
    if recording.sample_rate and fits(last / recording.sample_rate):
        return f"The times look like samples: divide them by {recording.sample_rate:,}."
    return "Check that the times are in seconds, and that the recording is this call's and is whole."

"""Refuses turns that lie beyond their call's recording, and names the likely cause."""

from typing import Any

import pandas as pd

from callgauge.ingest.deriving.doubts import Doubts
from callgauge.ingest.frames import looked_up, without
from callgauge.ingest.ledger.ledger import INHERITED, Ledger, is_table
from callgauge.ingest.tables.spelling import listed
from callgauge_workers.errors import CallgaugeError

# A log's clock drifts from the recorder's, and a recording may stop while the last prompt still plays.
_SLACK_SECONDS, _SLACK_SHARE = 2.0, 0.05
_LONGEST_LAST_TURN = 60.0
_LONGEST_USUAL_TURN = 300.0


def within_recordings(
    ledger: Ledger, turns: pd.DataFrame, calls: pd.DataFrame, doubts: Doubts, *, refusing: bool
) -> pd.DataFrame:
    """Without the turns of a log or transcript that does not fit its recording.

    A table's times are all in one unit, so if ``refusing``, one that does not fit stops the ingest.
    """
    recorded = calls.set_index("call")[["duration", "sample_rate"]]
    limit = looked_up(turns["call"], recorded["duration"]) * (1 + _SLACK_SHARE) + _SLACK_SECONDS
    _doubt_the_unit(turns[limit.isna()], doubts)
    beyond = ledger.with_folder(turns[(turns["start"] > limit) | (turns["end"] > limit + _LONGEST_LAST_TURN)])
    beyond = beyond[beyond["folder"] != INHERITED].sort_values(["call", "number"]).drop_duplicates("call")
    if beyond.empty:
        return turns
    beyond = beyond.assign(place=ledger.place(beyond)).join(recorded, on="call")
    of_table = looked_up(beyond["source"], ledger.files["file"]).map(is_table)

    def fault(turn: Any) -> str:
        its = turns[turns["call"] == turn.call]
        cause = _likely_cause(its["start"].min(), its["end"].fillna(its["start"]).max(), turn)
        return (
            f"{turn.place}: turn {turn.number} of the call {turn.call} reaches "
            f"{turn.start if pd.isna(turn.end) else turn.end:,.10g} s, "
            f"and its recording lasts {turn.duration:,.1f} s. {cause}"
        )

    if refusing and of_table.any():
        raise CallgaugeError(f"{fault(next(beyond[of_table].itertuples()))} Nothing was saved.")
    if len(misfits := beyond[~of_table]):
        doubts.notes.append(
            f"{fault(next(misfits.itertuples()))} Left out are the turns of: {listed(misfits['call'])}."
        )
    return without(turns, turns["call"].isin(misfits["call"]))


def _doubt_the_unit(unrecorded: pd.DataFrame, doubts: Doubts) -> None:
    """With no recording to go by, turns that usually last minutes are all that gives milliseconds away."""
    lengths = (unrecorded["end"] - unrecorded["start"]).dropna().groupby(unrecorded["call"])
    if len(odd := (usual := lengths.median())[(usual > _LONGEST_USUAL_TURN) & (lengths.size() > 1)]):
        doubts.notes.append(
            f"Turns usually last {odd.median():,.0f} s in: {listed(odd.index)}. "
            "If those times are milliseconds, divide them by 1,000 and ingest again."
        )


def _likely_cause(first: float, last: float, recording: Any) -> str:
    def fits(seconds: float) -> bool:
        return recording.duration / 8 <= seconds <= recording.duration * (1 + _SLACK_SHARE) + _SLACK_SECONDS

    if first > 4 * recording.duration and fits(last - first):
        return "The times look like a clock's: count them from the start of the recording."
    if fits(last / 1000):
        return "The times look like milliseconds: divide them by 1,000."
    if pd.notna(recording.sample_rate) and recording.sample_rate and fits(last / recording.sample_rate):
        return f"The times look like samples: divide them by {recording.sample_rate:,}."
    return "Check that the times are in seconds, and that the recording is this call's and is whole."

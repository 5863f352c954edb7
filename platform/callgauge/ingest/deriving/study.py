"""The study that a ledger describes."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import pandas as pd

from callgauge.ingest.deriving.answers import (
    derive_assignments,
    derive_checks,
    derive_ratings,
    of_latest_file,
)
from callgauge.ingest.deriving.calls import derive_calls, derive_turns
from callgauge.ingest.deriving.doubts import Doubts
from callgauge.ingest.deriving.settings import derive_rubrics, derive_settings
from callgauge.ingest.deriving.spellings import with_one_spelling
from callgauge.ingest.deriving.turn_times import within_recordings
from callgauge.ingest.ledger.ledger import Ledger
from callgauge.ingest.settings import RubricSettings


@dataclass(frozen=True)
class Derived:
    """The frames refer to calls, rubrics, assignments and batches by name, and to recordings by hash."""

    settings: dict[str, Any]
    rubrics: dict[str, RubricSettings]
    calls: pd.DataFrame
    turns: pd.DataFrame
    assignments: pd.DataFrame
    ratings: pd.DataFrame
    checks: pd.DataFrame
    attention_checks: pd.DataFrame
    comments: pd.DataFrame
    doubts: Doubts


def derive_study(ledger: Ledger, entered: Collection[str] = (), *, reading: str | None = None) -> Derived:
    """``entered`` are the ids of those who rated in callgauge itself, whose spelling stands.

    ``reading`` is the folder of an ingest, which is refused if a turn or a turn's rating cannot be placed.
    """
    doubts = Doubts(ledger)
    rubrics = derive_rubrics(ledger, doubts)
    settings = derive_settings(ledger, rubrics)
    ledger = with_one_spelling(ledger, entered, rubrics, doubts)
    calls = derive_calls(ledger, settings, doubts)
    turns = within_recordings(ledger, derive_turns(ledger, doubts), calls, doubts, refusing=bool(reading))
    assignments = derive_assignments(ledger)
    attention = ledger.rows["attention_checks"]
    return Derived(
        settings,
        rubrics,
        calls,
        turns,
        assignments,
        derive_ratings(ledger, rubrics, calls, turns, doubts, reading),
        derive_checks(ledger, rubrics, calls, doubts),
        of_latest_file(
            attention[attention["assignment"].isin(assignments["assignment"])], "assignment", "question"
        ),
        of_latest_file(ledger.rows["comments"], "call", "rater", "role", "assignment", "question"),
        doubts,
    )

"""How much a study holds for each task, and what it can be filtered by."""

import numpy as np
import pandas as pd
import sqlalchemy as sa

from callgauge.db.columns import read_columns
from callgauge.db.tables.studies import calls, recordings
from callgauge.home import Home
from callgauge.ratings.snapshot import select_ratings
from callgauge.study.filters import EVERY_CALL, FilterChoices, Filters, kept_choices
from callgauge.study.studies import find_study


def filter_choices(home: Home, *, study: str | None = None) -> FilterChoices:
    """The values that the study's calls have. Reads no ratings."""
    with home.reading() as connection:
        return kept_choices(home, connection, find_study(connection, study))


def task_overview(home: Home, *, study: str | None = None, filters: Filters = EVERY_CALL) -> pd.DataFrame:
    """Count each task's calls, recorded calls, hours, raters and ratings.

    Args:
        home, study, filters: See ``help(callgauge)``.

    Returns:
        A row for all calls, whose ``task`` is null, and then one for each task.

    Example:
        >>> task_overview(home)["calls"].tolist()
        [24, 24]
    """
    with home.reading() as connection:
        selection = select_ratings(home, connection, study, filters)
        snapshot = selection.snapshot
        recording_id = sa.func.coalesce(calls.c.recording_id, calls.c.video_id)
        recorded = read_columns(
            connection,
            sa.select(calls.c.id, sa.func.coalesce(recordings.c.duration, 0).label("seconds"))
            .select_from(calls.join(recordings, recordings.c.id == recording_id))
            .where(calls.c.study_id == snapshot.study.id, recordings.c.problem.is_(None)),
        )
    tasks = snapshot.groups["task"]
    # Row 0 is for the calls with no task, and then for the total.
    row_of, size = tasks.codes.astype(int) + 1, len(tasks.categories) + 1
    seconds = recorded.set_index("id")["seconds"].reindex(snapshot.call_ids).to_numpy()
    by_call = {"calls": 1, "recorded_calls": np.isfinite(seconds), "hours": np.nan_to_num(seconds) / 3600}
    totals: dict[str, np.ndarray] = {
        name: np.bincount(row_of, selection.chosen * value, size) for name, value in by_call.items()
    }
    totals["ratings"] = np.zeros(size)
    rated = np.zeros((size, len(snapshot.raters)), bool)
    for panel in selection.panels():
        totals["ratings"] += np.bincount(row_of[panel.calls], minlength=size)
        rated[row_of[panel.calls], panel.raters] = True
    for total in totals.values():
        total[0] = total.sum()
    rated[0] = rated.any(axis=0)
    table = pd.DataFrame({"task": [None, *tasks.categories], **totals, "raters": rated.sum(axis=1)})
    table = table.astype({"calls": int, "recorded_calls": int, "ratings": int})
    return table[table["task"].isna() | (table["calls"] > 0)].reset_index(drop=True)

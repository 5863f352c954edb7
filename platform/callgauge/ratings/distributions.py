"""How often each answer was given."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from callgauge.home import Home
from callgauge.ratings.labels import vote_table
from callgauge.ratings.snapshot import Panel, select_ratings
from callgauge.study.filters import EVERY_CALL, Filters


def rating_distributions(
    home: Home, *, study: str | None = None, filters: Filters = EVERY_CALL
) -> pd.DataFrame:
    """Count the answers to each rubric.

    Args:
        home, study, filters: See ``help(callgauge)``.

    Returns:
        A row for each rubric, role and task, where a null task stands for all calls. ``counts`` says how
        often each answer was given. ``mean`` is null for unordered labels.

    Example:
        >>> sum(rating_distributions(home)["counts"].iloc[0].values())
        48
    """
    rows = []
    for panel, task, votes in _tallies(home, study, filters):
        classes = panel.rubric.classes
        mean = np.average(list(classes), weights=votes) if panel.rubric.ordered else np.nan
        given = {value: int(times) for value, times in zip(classes.values(), votes, strict=True) if times}
        rows.append((panel.rubric.name, panel.role, task, votes.sum(), mean, given))
    return pd.DataFrame(rows, columns=["rubric", "role", "task", "n", "mean", "counts"])


def rating_shares(home: Home, *, study: str | None = None, filters: Filters = EVERY_CALL) -> pd.DataFrame:
    """The same for a chart: a row for each ``value`` of the rubric, in its order, even if nobody gave it."""
    rows = [
        (panel.rubric.name, panel.role, task, value, times, times / votes.sum())
        for panel, task, votes in _tallies(home, study, filters)
        for value, times in zip(panel.rubric.classes.values(), votes, strict=True)
    ]
    return pd.DataFrame(rows, columns=["rubric", "role", "task", "value", "n", "share"])


def _tallies(
    home: Home, study: str | None, filters: Filters
) -> Iterator[tuple[Panel, str | None, np.ndarray]]:
    with home.reading() as connection:
        selection = select_ratings(home, connection, study, filters)
    tasks = selection.snapshot.groups["task"]
    for panel in selection.panels():
        # Row 0 is for the calls with no task.
        votes = vote_table(
            tasks.codes[panel.calls].astype(int) + 1, panel.codes, panel.rubric, len(tasks.categories) + 1
        )
        yield panel, None, votes.sum(axis=0)
        for task, of_task in zip(tasks.categories, votes[1:], strict=True):
            if of_task.any():
                yield panel, task, of_task

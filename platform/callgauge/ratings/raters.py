"""The quality of each rater. A flag is a reason to look: it excludes nobody."""

from itertools import compress

import numpy as np
import pandas as pd

from callgauge.db.tables.ratings import rater_exclusions
from callgauge.home import Home
from callgauge.ratings.answer_flags import against_others, same_answers
from callgauge.ratings.conduct_flags import check_results, repeated_recordings, working_times
from callgauge.ratings.snapshot import select_ratings
from callgauge.study.counted import excluded_raters
from callgauge.study.filters import EVERY_CALL, Filters
from callgauge.study.studies import ROLES

FLAGS = {
    "failed_checks": "fails checks",
    "same_answer": "gives one answer throughout",
    "too_fast": "works too fast",
    "disagrees": "disagrees with the others",
    "biased": "rates higher or lower than the others",
    "repeated_recording": "handed in a recording that came in twice",
}


def rater_quality(home: Home, *, study: str | None = None, filters: Filters = EVERY_CALL) -> pd.DataFrame:
    """Flag the raters who may have been careless.

    Filters choose who is listed. Each rater is judged on all their work, even if it was rejected or excluded.

    Args:
        home, study, filters: See ``help(callgauge)``.

    Returns:
        A row for each rater, the most flagged first, with their ``flags`` and the figures behind them.
        ``ratings`` counts all their ratings, and ``counted`` those that count.

    Example:
        >>> sorted(rater_quality(home)["rater"])
        ['ann', 'bob']
    """
    with home.reading() as connection:
        selection = select_ratings(home, connection, study, filters)
        snapshot = selection.snapshot
        conduct = [read(connection, snapshot) for read in (check_results, working_times, repeated_recordings)]
        in_force = excluded_raters(snapshot.study.id).add_columns(rater_exclusions.c.reason)
        reasons: dict[str, str] = dict(connection.execute(in_force).all())
    size = len(snapshot.raters)
    given, listed, roles = np.zeros(size, int), np.zeros(size, bool), np.zeros((size, len(ROLES)), bool)
    counted = np.zeros(size, int)
    for panel in snapshot.panels:
        counted += np.bincount(panel.raters[panel.counted], minlength=size)
        given += np.bincount(panel.raters, minlength=size)
        listed[panel.raters[selection.chosen[panel.calls]]] = True
        roles[panel.raters, ROLES.index(panel.role)] = True
    calls = snapshot.calls_of_raters(snapshot.panels)
    answers = [same_answers(snapshot.panels, calls), against_others(snapshot.panels, size)]
    figures = pd.concat([part.reset_index(drop=True) for part in conduct + answers], axis=1)
    raised = figures[list(FLAGS)].to_numpy(bool)
    table = pd.DataFrame(
        {
            "rater": snapshot.raters,
            "role": [", ".join(names) for names in _names_of_true(roles, list(ROLES))],
            "ratings": given,
            "counted": counted,
            "calls": calls,
            "flags": _names_of_true(raised, list(FLAGS)),
            "excluded": snapshot.raters.isin(list(reasons)),
            "exclusion_reason": pd.Series(reasons, dtype="str").reindex(snapshot.raters).array,
        }
    ).join(figures.drop(columns=list(FLAGS)))
    order = np.lexsort((snapshot.raters.argsort().argsort(), -raised.sum(axis=1)))
    return table.iloc[order[listed[order]]].reset_index(drop=True)


def _names_of_true(rows: np.ndarray, names: list[str]) -> list[tuple[str, ...]]:
    bits = 1 << np.arange(len(names))
    subsets = [tuple(compress(names, subset & bits)) for subset in range(1 << len(names))]
    return [subsets[subset] for subset in (rows @ bits).tolist()]

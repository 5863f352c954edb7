"""Each rubric's mean, and its differences between versions, tasks, roles or any other groups of calls.

A scale has one mean. Unordered labels have one for each ``label``: the share of ratings that gave it.
"""

from collections.abc import Iterable
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from callgauge.decisions.differences import Difference, differences
from callgauge.decisions.groups import Grouping, group_calls
from callgauge.decisions.outcomes import Outcome, Work, by_shared_rows, measure_outcomes, rating_outcomes
from callgauge.decisions.predictors import Predictor
from callgauge.decisions.roles import compare_roles
from callgauge.home import Home
from callgauge.progress import Progress, no_progress
from callgauge.ratings.intervals import Sampling
from callgauge.results.significance import SIGNIFICANCE, holm
from callgauge.study.columns import column_key
from callgauge.study.filters import EVERY_CALL, Filters, refuse_unknown
from callgauge.study.studies import ROLES
from callgauge_workers.errors import CallgaugeError

if TYPE_CHECKING:
    from distributed import Client

_MEAN_COLUMNS = ["rubric", "role", "label", "group", "n", "callers", "mean", "low", "high"]
_DIFFERENCE_COLUMNS = [
    *("rubric", "role", "label", "group", "against", "n", "n_against", "callers", "callers_against"),
    *("mean", "mean_against", "difference", "low", "high", "clear", "p_value"),
    *("measure", "n_compared", "within", "notes", "predictor", "unrated_calls", "worth_ratings"),
]


def rubric_means(
    home: Home, by: str | None = None, *, study: str | None = None, filters: Filters = EVERY_CALL
) -> pd.DataFrame:
    """Average each rubric's ratings, without adjusting for task or rater.

    Args:
        by: A column of calls, such as ``"system_version"``, to get a row for each ``group``.
        home, study, filters: See ``help(callgauge)``.

    Returns:
        A row for each rubric and role, with the ``mean`` and its 95% interval from ``low`` to ``high``.

    Example:
        >>> rubric_means(home, by="system_version")["group"].tolist()
        ['v1', 'v2']
    """
    grouping = group_calls(home, by, study, filters)
    outcomes = list(rating_outcomes(grouping.selection))
    found: list[list[tuple[object, ...]]] = [[] for _ in outcomes]
    for alike in by_shared_rows(outcomes):
        first = next(iter(alike.values()))
        assert first.raters is not None
        for group, rows in grouping.rows(first.calls).items():
            sampling = Sampling.of_mean(grouping.callers[first.calls[rows]], first.raters[rows])
            for at, outcome in alike.items():
                mean = outcome.values[rows].mean()
                estimate = sampling.estimate(mean, outcome.values[rows] - mean, bounds=outcome.bounds)
                names = outcome.rubric, outcome.role, outcome.label, group or None
                found[at].append((*names, len(rows), len(sampling.callers.names), mean, *estimate.interval()))
    return pd.DataFrame([row for rows in found for row in rows], columns=_MEAN_COLUMNS)


def compare(
    home: Home,
    by: str = "system_version",
    *,
    against: str | None = None,
    rubric: str | None = None,
    measures: bool = False,
    all_calls: bool = False,
    judge: str | None = None,
    across_tasks: bool = False,
    study: str | None = None,
    filters: Filters = EVERY_CALL,
    workers: int | None = None,
    client: "Client | None" = None,
    progress: Progress = no_progress,
) -> pd.DataFrame:
    """Compare groups of calls, such as two versions of a system.

    Differences are taken within tasks, and within the callers and raters who saw both sides. Roles are
    compared on the calls that both rated.

    Args:
        by: The column of calls that makes the groups, or ``"role"``.
        against: Compare each group with this one. By default all pairs are compared, or if there are many,
            each group with the one before.
        rubric: Compare only this one, which is quicker. Its rows are the same as without.
        measures: Also compare measures, such as reply times. Their rows name a ``measure``.
        all_calls: Narrow the intervals by predicting the ratings of unrated calls.
        judge: Use this automatic judge's scores as those predictions.
        across_tasks: Compare groups even if they share no task.
        home, study, filters, workers, client, progress: See ``help(callgauge)``.

    Returns:
        A row for each rubric, role and pair. ``difference`` is ``group`` minus ``against``, with its 95%
        interval from ``low`` to ``high``. It is ``clear`` if ``p_value``, corrected for the number of pairs,
        is under 0.05. ``mean`` and ``mean_against`` are not adjusted. ``notes`` say why an interval is
        missing.

    Example:
        >>> compare(home)[["group", "against", "clear"]].values.tolist()
        [['v2', 'v1', True]]
    """
    if column_key(by) == "role":
        if measures or all_calls or judge:
            raise CallgaugeError(
                "Roles are compared on calls that both rated: measures and other calls add nothing."
            )
        refuse_unknown("role", [against] if against is not None else [], ROLES)
        grouping = group_calls(home, None, study, filters)
        return difference_table(compare_roles(_rated(grouping, rubric), grouping.callers, against))
    grouping = group_calls(home, by, study, filters)
    if against is not None:
        grouping.check(against)
    outcomes, work = _rated(grouping, rubric), Work(workers, client, progress)
    if measures:
        outcomes += measure_outcomes(grouping, work)
    if against is not None and not any(against in grouping.rows(each.calls) for each in outcomes):
        lacking = "ratings or measures" if measures else "ratings"
        raise CallgaugeError(f"{against!r} has no {lacking} to compare the others with.")
    predictor = Predictor(grouping, judge, work) if all_calls or judge else None
    found = zip(outcomes, differences(grouping, outcomes, against, across_tasks, predictor), strict=True)
    return difference_table((outcome, each) for outcome, some in found for each in some)


def compare_first_role(home: Home, by: str, rubric: str, *, study: str, filters: Filters) -> pd.DataFrame:
    """The rubric's rows of ``compare`` for the first role that has any."""
    grouping = group_calls(home, by, study, filters)
    for _, of_role in groupby(_rated(grouping, rubric), key=lambda outcome: outcome.role):
        outcomes = list(of_role)
        found = zip(outcomes, differences(grouping, outcomes, None), strict=True)
        if rows := [(outcome, each) for outcome, some in found for each in some]:
            return difference_table(rows)
    return difference_table([])


def _rated(grouping: Grouping, rubric: str | None) -> list[Outcome]:
    """The outcomes of that rubric, or of all."""
    name = None if rubric is None else grouping.selection.snapshot.study.rubric(rubric).name
    return [each for each in rating_outcomes(grouping.selection) if name in (None, each.rubric)]


def unrated_groups(home: Home, by: str, *, study: str | None, filters: Filters) -> list[str]:
    """The groups that have chosen calls but no rating, and so are in no rubric's rows of ``compare``."""
    if column_key(by) == "role":
        return []
    grouping = group_calls(home, by, study, filters)
    rated = {name for panel in grouping.selection.panels() for name in grouping.rows(panel.calls)}
    return [name for name in grouping.rows(np.flatnonzero(grouping.selection.chosen)) if name not in rated]


def difference_table(compared: Iterable[tuple[Outcome, Difference]]) -> pd.DataFrame:
    """The table that ``compare`` returns."""
    rows = [
        outcome.names
        | vars(found)
        | dict(zip(("low", "high"), found.estimate.interval(), strict=True))
        | {"difference": found.estimate.value, "p_value": found.estimate.p_value()}
        for outcome, found in compared
    ]
    table = pd.DataFrame(rows, columns=_DIFFERENCE_COLUMNS).astype({"p_value": float})
    # Measures have no rubric, so all their rows are corrected together: nobody chose one beforehand.
    for _, tested in table[np.isfinite(table["p_value"])].groupby(["rubric", "role"], dropna=False):
        # So are a rubric's labels, unless they are two, whose rows mirror each other.
        by_label = [rows for _, rows in tested.groupby("label")]
        for rows in by_label if len(by_label) == 2 else [tested]:
            table.loc[rows.index, "p_value"] = holm(rows["p_value"].to_numpy())
    return table.assign(clear=table["p_value"] < SIGNIFICANCE)

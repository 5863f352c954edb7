"""Each rubric's mean, and its differences between tasks, system versions, batches or roles.

A scale has one mean. Unordered labels have one for each ``label``: the share of ratings that gave it.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, groupby, pairwise

import numpy as np
import pandas as pd

from callgauge.home import Home
from callgauge.ratings.grouped import group_means
from callgauge.ratings.intervals import Estimate, estimate_difference, estimate_mean
from callgauge.ratings.snapshot import GROUPINGS, Panel, Selection, Snapshot, select_ratings
from callgauge.study.filters import EVERY_CALL, Filters
from callgauge.study.studies import ROLES, Rubric
from callgauge_workers.errors import CallgaugeError

_MOST_GROUPS_FOR_ALL_PAIRS = 8
_MEAN_COLUMNS = ["rubric", "role", "label", "group", "n", "callers", "mean", "low", "high"]
_DIFFERENCE_COLUMNS = [
    *("rubric", "role", "label", "group", "against", "n", "n_against", "callers", "callers_against"),
    *("mean", "mean_against", "difference", "low", "high"),
]


def rubric_means(
    home: Home, by: str | None = None, *, study: str | None = None, filters: Filters = EVERY_CALL
) -> pd.DataFrame:
    """The ``mean`` of each rubric and role, between ``low`` and ``high``: overall, or for each ``group``."""
    if by is not None:
        _check_grouping(by, GROUPINGS)
    with home.reading() as connection:
        selection = select_ratings(home, connection, study, filters)
    rows = [
        (
            panel.rubric.name,
            panel.role,
            label,
            group,
            n,
            len(found.callers),
            found.mean,
            found.low,
            found.high,
        )
        for panel in selection.panels()
        for label, estimates in _group_estimates(selection.snapshot, panel, by)
        for group, (n, found) in estimates.items()
    ]
    return pd.DataFrame(rows, columns=_MEAN_COLUMNS)


def compare(
    home: Home,
    by: str,
    *,
    against: str | None = None,
    study: str | None = None,
    filters: Filters = EVERY_CALL,
) -> pd.DataFrame:
    """Differences, ``group`` less ``against``, between ``low`` and ``high``. ``clear`` ones leave out 0.

    Groups are compared with ``against`` if it is given; otherwise in all pairs, or if they are many, each
    with the one before. Roles are compared on the calls that both rated, and ``n`` then counts those calls.
    """
    _check_grouping(by, (*GROUPINGS, "role"))
    with home.reading() as connection:
        selection = select_ratings(home, connection, study, filters)
    names = ROLES if by == "role" else list(selection.snapshot.groups[by].categories)
    if against is not None and against not in names:
        raise CallgaugeError(
            f"There is no {by.replace('_', ' ')} {against!r} to compare against. "
            f"The study has: {', '.join(names) or 'none'}."
        )
    rows = _compare_roles(selection, against) if by == "role" else _compare_groups(selection, by, against)
    table = pd.DataFrame(rows, columns=_DIFFERENCE_COLUMNS)
    return table.assign(clear=(table["low"] > 0) | (table["high"] < 0))


def _check_grouping(by: str, known: Sequence[str]) -> None:
    if by not in known:
        raise CallgaugeError(f"Ratings cannot be grouped by {by!r}. Choose one of: {', '.join(known)}.")


def _compare_groups(selection: Selection, by: str, against: str | None) -> Iterator[tuple[object, ...]]:
    for panel in selection.panels():
        for label, estimates in _group_estimates(selection.snapshot, panel, by):
            for other, group in _pairs(list(estimates), against):
                (n, this), (n_against, that) = estimates[group], estimates[other]
                yield panel.rubric.name, panel.role, label, group, other, n, n_against, *_figures(this, that)


def _compare_roles(selection: Selection, against: str | None) -> Iterator[tuple[object, ...]]:
    callers = selection.snapshot.callers
    for rubric, of_rubric in groupby(selection.panels(), lambda panel: panel.rubric):
        # Reversed, so that differences read "caller less expert": positive when callers flatter.
        panels = {panel.role: panel for panel in reversed(list(of_rubric))}
        for label, bounds in _measures(rubric).items():
            call_means = {
                role: group_means(panel.calls, _values(panel, label), len(callers))
                for role, panel in panels.items()
            }
            for other, role in _pairs(list(panels), against):
                both = np.isfinite(call_means[role] + call_means[other])
                if n := np.count_nonzero(both):
                    this, that = (
                        estimate_mean(call_means[r][both], callers[both], bounds) for r in (role, other)
                    )
                    yield rubric.name, None, label, role, other, n, n, *_figures(this, that)


def _pairs(names: Sequence[str], against: str | None) -> list[tuple[str, str]]:
    if against is not None:
        return [(against, name) for name in names if name != against and against in names]
    return list(combinations(names, 2) if len(names) <= _MOST_GROUPS_FOR_ALL_PAIRS else pairwise(names))


def _figures(this: Estimate, other: Estimate) -> tuple[float, ...]:
    return len(this.callers), len(other.callers), this.mean, other.mean, *estimate_difference(this, other)


def _measures(rubric: Rubric) -> dict[str | None, tuple[int, int]]:
    """What has a mean (the scale, as None, or each label), with the range of that mean."""
    if rubric.ordered:
        return {None: (min(rubric.classes), max(rubric.classes))}
    return dict.fromkeys(rubric.labels, (0, 1))


def _values(panel: Panel, label: str | None) -> np.ndarray:
    return panel.codes if label is None else panel.codes == panel.rubric.labels.index(label)


def _group_estimates(
    snapshot: Snapshot, panel: Panel, by: str | None
) -> Iterator[tuple[str | None, dict[str, tuple[int, Estimate]]]]:
    """For each measure, the number of ratings and the estimate of each group that has ratings."""
    members: dict = {None: np.arange(len(panel))}
    if by is not None:
        groups = snapshot.groups[by]
        numbers = groups.codes[panel.calls]
        order = np.argsort(numbers, kind="stable")
        starts = np.searchsorted(numbers[order], np.arange(len(groups.categories)))
        # The first piece holds the calls that are in no group.
        members = dict(zip(groups.categories, np.split(order, starts)[1:], strict=True))
    callers = snapshot.callers[panel.calls]
    for label, bounds in _measures(panel.rubric).items():
        values = _values(panel, label)
        yield (
            label,
            {
                name: (len(at), estimate_mean(values[at], callers[at], bounds))
                for name, at in members.items()
                if len(at)
            },
        )

"""A study's tables as data frames. They are the exported tables, with real ids in place of pseudonyms."""

from functools import cached_property

import pandas as pd

from callgauge.export.run_tables import read_predictions
from callgauge.export.source import Source
from callgauge.export.study_tables import study_tables
from callgauge.home import Home
from callgauge.privacy.pseudonyms import Pseudonyms
from callgauge.results.stored_runs import find_run
from callgauge.study.filters import EVERY_CALL, Filters


class _RealIds(Pseudonyms):
    def of(self, name: str, kind: str = "person") -> str:
        return name


class _Unmasked(Source):
    @cached_property
    def pseudonyms(self) -> Pseudonyms:
        return _RealIds(b"", ())

    def safe_name(self, name: str, caller: str | None) -> str:
        return name


def call_table(home: Home, *, study: str | None = None, filters: Filters = EVERY_CALL) -> pd.DataFrame:
    """Return a study's calls, with their real ids.

    Args:
        home, study, filters: See ``help(callgauge)``.

    Returns:
        A row for each call: ``call_id``, ``caller_id``, ``task``, ``system_version``, ``started_at``, its
        recording, and the further columns of your own table.

    Example:
        >>> len(call_table(home, filters=Filters(system_versions="v2")))
        12
    """
    return study_tables(_Unmasked(home, study, filters))["calls"]()


def turn_table(home: Home, *, study: str | None = None, filters: Filters = EVERY_CALL) -> pd.DataFrame:
    """Return a study's turns. For a recorded call that was given none, they are detected first.

    Args:
        home, study, filters: See ``help(callgauge)``.

    Returns:
        A row for each turn: ``call_id``, ``turn`` (from 1), ``speaker``, ``start`` and ``end`` in seconds,
        ``transcript``, ``heard``, ``dialog_state``, and its ``origin``.

    Example:
        >>> turn_table(home)["speaker"].head(2).tolist()
        ['system', 'caller']
    """
    return study_tables(_Unmasked(home, study, filters))["turns"]()


def rating_table(
    home: Home, *, excluded: bool = False, study: str | None = None, filters: Filters = EVERY_CALL
) -> pd.DataFrame:
    """Return a study's ratings, with the raters' real ids.

    Args:
        excluded: Also return the ratings that do not count, with the reason in a column ``excluded``.
        home, study, filters: See ``help(callgauge)``.

    Returns:
        A row for each rating: ``call_id``, ``rater_id``, ``role``, ``rubric``, its ``value`` as text, and its
        ``code``, which is the point of a scale or the position of a label. An automatic judge's has the role
        ``model`` and a ``score``.

    Example:
        >>> rating_table(home).groupby("role").size().to_dict()
        {'expert': 48, 'model': 24}
    """
    table = study_tables(_Unmasked(home, study, filters))["ratings"]()
    return table if excluded else table[table.pop("excluded").isna()].reset_index(drop=True)


def prediction_table(
    home: Home, run: int | None = None, *, study: str | None = None, filters: Filters = EVERY_CALL
) -> pd.DataFrame:
    """Return a run's out-of-fold predictions, each from a model that did not train on that fold.

    Args:
        run: The run's number. By default, the study's latest.
        home, study, filters: See ``help(callgauge)``.

    Returns:
        A row for each call or turn under each ``features`` and ``learner``: its ``call_id`` and ``fold``, the
        raters' ``label`` and the ``predicted`` one as text, and on a scale the raters' ``mean`` and the
        model's estimate of it, ``expected``.

    Example:
        >>> len(prediction_table(home)[["call_id", "mean", "expected"]])
        24
    """
    with home.reading() as connection:
        found = find_run(connection, run, study)
    return read_predictions(_Unmasked(home, found.study, filters), found.id)

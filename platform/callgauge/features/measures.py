"""Measures of a study's calls and turns: numbers with a unit, which need no rating and no training."""

from typing import TYPE_CHECKING

import pandas as pd
import sqlalchemy as sa

from callgauge.db.columns import read_columns
from callgauge.db.tables.studies import calls
from callgauge.features.measure_names import CALL_MEASURES, TURN_MEASURES
from callgauge.features.stored_measures import Level, read_stored, stored_stamp
from callgauge.home import Home
from callgauge.progress import Progress, no_progress
from callgauge.study.filters import EVERY_CALL, Filters
from callgauge.study.studies import find_study
from callgauge_workers.errors import CallgaugeError

if TYPE_CHECKING:
    from distributed import Client

_TYPES = {"count": "Int64", "yes or no": "boolean"}


def call_measures(
    home: Home,
    *,
    level: Level = "call",
    study: str | None = None,
    filters: Filters = EVERY_CALL,
    workers: int | None = None,
    client: "Client | None" = None,
    progress: Progress = no_progress,
) -> pd.DataFrame:
    """Measure reply times, interruptions, dead air, repeats, recognition errors and sound quality.

    It needs no ratings. For a recorded call that was given no turns, they are detected first.

    Args:
        level: Whether a row is a call or a turn.
        home, study, filters, workers, client, progress: See ``help(callgauge)``.

    Returns:
        The measures, null where a call does not define one. A call's row starts with ``call_id``, ``task``
        and ``system_version``. A turn's starts with ``call_id``, ``turn`` (from 1), ``speaker``, ``start``,
        ``end``, ``dialog_state`` and ``transcript``. ``roles_guessed`` is true where nothing shows which of
        two voices on one channel is the caller's. Such a call has no measures of either party.

    Example:
        >>> call_measures(home).groupby("system_version")["system_latency_median"].median().to_dict()
        {'v1': 2.0, 'v2': 0.5}
    """
    if level not in ("call", "turn"):
        raise CallgaugeError(f"Measures are of a call or a turn, and not of {level!r}.")
    with home.reading() as connection:
        study_id = find_study(connection, study).id
        filters.check(connection, study_id)
    table = measure_table(home, study_id, level, filters, workers, client, progress, words=level == "turn")
    with home.reading() as connection:
        described = describe_measured(connection, study_id, filters)
    if level == "call":
        return typed(described.merge(table, on="id", how="left").drop(columns="id"))
    table = described[["id", "call_id"]].merge(table, on="id").drop(columns="id")
    return typed(table.astype({"speaker": "str", "dialog_state": "str"}))


def measure_table(
    home: Home,
    study_id: int,
    level: Level,
    filters: Filters,
    workers: int | None,
    client: "Client | None",
    progress: Progress,
    *,
    words: bool = False,
) -> pd.DataFrame:
    """The measures of at least the chosen calls, by ``id``: as stored, or else worked out now.

    With ``words``, turns have their ``start``, ``end`` and ``transcript``, which are not stored.
    """
    with home.reading() as connection:
        if not words and (stamp := stored_stamp(connection, study_id, level)) and stamp.complete:
            return read_stored(connection, study_id, level)
    # Imported here, since it loads the decoders, which stored measures can do without.
    from callgauge.features.measuring import measure_calls

    return measure_calls(home, study_id, level, filters, workers, client, progress)


def describe_measured(
    connection: sa.Connection, study_id: int, filters: Filters = EVERY_CALL
) -> pd.DataFrame:
    """The ``id``, ``call_id``, ``task`` and ``system_version`` of the chosen calls, by ``call_id``."""
    query = sa.select(calls.c.id, calls.c.name.label("call_id"), calls.c.task, calls.c.system_version)
    chosen = read_columns(connection, query.where(calls.c.study_id == study_id, *filters.conditions()))
    return chosen.sort_values("call_id", ignore_index=True)


def typed(table: pd.DataFrame) -> pd.DataFrame:
    """With counts as whole numbers, and yes or no as such."""
    units = {name: each.unit for name, each in (CALL_MEASURES | TURN_MEASURES).items() if name in table}
    return table.astype({name: _TYPES[unit] for name, unit in units.items() if unit in _TYPES})

"""What pages show of a study's stored measures. Nothing here works one out."""

import pandas as pd
import sqlalchemy as sa

from callgauge.db.tables.studies import calls
from callgauge.features.measure_names import CALL_MEASURES
from callgauge.features.measures import describe_measured, typed
from callgauge.features.stored_measures import Level, Stamp, read_stored, stored_stamp
from callgauge.home import Home
from callgauge.ratings.snapshot import select_ratings
from callgauge.study.calls import PLAYABLE
from callgauge.study.detected import HAS_GIVEN_TURNS
from callgauge.study.filters import EVERY_CALL, Filters
from callgauge.study.studies import find_study


def can_be_measured(home: Home, *, study: str | None = None) -> bool:
    """Whether any call has turns or a recording."""
    with home.reading() as connection:
        in_study = calls.c.study_id == find_study(connection, study).id
        query = sa.select(calls.c.id).where(in_study, HAS_GIVEN_TURNS | PLAYABLE)
        return connection.scalar(query.limit(1)) is not None


def measures_stamp(home: Home, level: Level, *, study: str | None = None) -> Stamp | None:
    """None while the study's measures are not stored."""
    with home.reading() as connection:
        return stored_stamp(connection, find_study(connection, study).id, level)


def measure_summary(home: Home, *, study: str | None = None, filters: Filters = EVERY_CALL) -> pd.DataFrame:
    """For each ``measure``: the chosen ``calls`` that have it, and ``mean``, ``median`` and ``p90``."""
    with home.reading() as connection:
        selection = select_ratings(home, connection, study, filters)
        table = read_stored(connection, selection.snapshot.study.id, "call", selection.call_ids)
    rows = [
        (name, len(values), values.mean(), *values.quantile([0.5, 0.9]))
        for name in CALL_MEASURES
        if len(values := table[name].dropna())
    ]
    return pd.DataFrame(rows, columns=["measure", "calls", "mean", "median", "p90"])


def with_measures(home: Home, listed: pd.DataFrame, *, study: str | None = None) -> pd.DataFrame:
    """Rows that have a call's ``id``, with its measures."""
    with home.reading() as connection:
        table = read_stored(connection, find_study(connection, study).id, "call", pd.Index(listed["id"]))
    return typed(listed.merge(table, on="id", how="left"))


def named_calls(home: Home, *, study: str | None = None, filters: Filters = EVERY_CALL) -> pd.DataFrame:
    """The ``id``, ``call_id``, ``task`` and ``system_version`` of the chosen calls."""
    with home.reading() as connection:
        return describe_measured(connection, find_study(connection, study).id, filters)

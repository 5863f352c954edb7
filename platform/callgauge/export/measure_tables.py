"""The tables of measures, of calls and of turns."""

from functools import partial
from typing import Literal

import pandas as pd
import sqlalchemy as sa

from callgauge.db.tables.studies import calls
from callgauge.export.source import Source, Table
from callgauge.features.measure_names import CALL_MEASURES, TURN_MEASURES
from callgauge.features.measures import call_measures


def measure_tables(source: Source) -> dict[str, Table]:
    return {
        "measures": partial(_measures, source, "call"),
        "turn-measures": partial(_measures, source, "turn"),
    }


def _measures(source: Source, level: Literal["call", "turn"]) -> pd.DataFrame:
    """Only the numbers, with the keys that join them to ``calls`` and ``turns``."""
    table = call_measures(
        source.home, level=level, study=source.study.name, filters=source.filters, workers=source.workers
    )
    with source.home.reading() as connection:
        ids = dict(connection.execute(sa.select(calls.c.name, calls.c.id).where(source.chosen)).all())
    table["call_id"] = table["call_id"].map(ids).map(source.call_names).astype("str")
    return table[["call_id", *(["turn", *TURN_MEASURES] if level == "turn" else CALL_MEASURES)]]

"""A cell's stored predictions, and the scores that are derived from them."""

from contextlib import suppress
from typing import Any

import pandas as pd
import sqlalchemy as sa

from callgauge.db.columns import read_columns
from callgauge.db.tables.runs import cells, examples, predictions
from callgauge.db.tables.studies import calls, studies
from callgauge.home import Home
from callgauge.results.frozen import StoredTarget
from callgauge.study.filters import EVERY_CALL, Filters
from callgauge.study.studies import Study
from callgauge_workers.errors import Unavailable


def cell_predictions(connection: sa.Connection, cell_id: int, filters: Filters = EVERY_CALL) -> pd.DataFrame:
    """A cell's held-out spans that pass the filters, with their labels and predictions."""
    query = sa.select(examples, calls.c.system_version, predictions.c.predicted, predictions.c.expected)
    query = query.select_from(predictions.join(examples).join(calls))
    query = query.where(predictions.c.cell_id == cell_id, *filters.conditions())
    return read_columns(connection, query).sort_values("id", ignore_index=True)


def derive_scores(
    connection: sa.Connection, cell_id: int, target: StoredTarget, filters: Filters = EVERY_CALL
) -> list[dict[str, Any]]:
    """A row over all tasks, then one for each."""
    from callgauge.results.scores import score_cell

    return score_cell(cell_predictions(connection, cell_id, filters), target)


def are_current(scores: list[dict[str, Any]] | None) -> bool:
    """Stored scores are cleared when predictions go, and those of the first release lack fields."""
    return scores is not None and all("tells_high_from_low" in row for row in scores)


def keep_scores(home: Home, study: Study, derived: dict[int, list[dict[str, Any]]]) -> None:
    """Store scores by cell, so that they are derived once. A home that cannot be written does without."""
    with suppress(Unavailable), home.writing() as connection:
        revision = sa.select(studies.c.revision).where(studies.c.id == study.id).with_for_update()
        if connection.scalar(revision) == study.revision:
            for cell_id, scores in derived.items():
                connection.execute(cells.update().where(cells.c.id == cell_id).values(scores=scores))

"""Writes a cell's ending, and finds earlier cells whose predictions it can take over."""

from typing import Any

import numpy as np
import pandas as pd
import sqlalchemy as sa

from callgauge.db.frames import chunks, insert_frame
from callgauge.db.tables.runs import cells, examples, left_out, predictions
from callgauge.plain import plain
from callgauge.results.stored_scores import derive_scores
from callgauge.runs.cell_inputs import Prepared, ReadyCell
from callgauge.runs.cross_validation import OutOfFold
from callgauge.runs.lease import Lease


def earlier_predictions(connection: sa.Connection, cell: ReadyCell) -> OutOfFold | None:
    """One fingerprint means the same spans in the same order, unless some were deleted since."""
    same = sa.select(cells.c.id, cells.c.details).where(cells.c.fingerprint == cell.fingerprint)
    if earlier := connection.execute(same.order_by(cells.c.id.desc())).first():
        query = sa.select(predictions.c.predicted, predictions.c.expected).where(
            predictions.c.cell_id == earlier.id
        )
        rows = connection.execute(query.order_by(predictions.c.example_id)).all()
        if len(rows) == cell.dataset.tested.sum():
            predicted, expected = zip(*rows, strict=True)
            return OutOfFold(np.array(predicted), np.array(expected, dtype=float), earlier.details)
    return None


def record_predictions(lease: Lease, cell: ReadyCell, found: OutOfFold) -> None:
    rows = pd.DataFrame(
        {
            "cell_id": cell.id,
            "example_id": cell.dataset.examples["id"][cell.dataset.tested],
            "predicted": found.predicted,
            "expected": found.expected,
        }
    )
    with lease.writing() as connection:
        insert_frame(connection, predictions, rows)
        _end(
            connection,
            cell,
            status="done",
            fingerprint=cell.fingerprint,
            details=plain(found.details),
            scores=derive_scores(connection, cell.id, cell.target),
        )


def record_no_predictions(lease: Lease, cell: ReadyCell, status: str, reason: str) -> None:
    with lease.writing() as connection:
        _end(connection, cell, status=status, reason=reason)


def _end(connection: sa.Connection, cell: ReadyCell, **values: Any) -> None:
    connection.execute(cells.update().where(cells.c.id == cell.id).values({"reason": None} | values))


def record_left_out(lease: Lease, prepared: Prepared) -> None:
    with lease.writing() as connection:
        for target_id, names in prepared.sets.items():
            of_target = sa.select(examples.c.id).where(examples.c.target_id == target_id)
            connection.execute(
                left_out.delete().where(
                    left_out.c.example_id.in_(of_target), left_out.c.feature_set.in_(names)
                )
            )
        for chunk in chunks(prepared.left_out):
            connection.execute(left_out.insert(), chunk)

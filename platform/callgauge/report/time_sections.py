"""Accuracy against the time observed, for the cells that `callgauge accuracy-by-time` has scored."""

from collections.abc import Iterator

import sqlalchemy as sa

from callgauge.db.tables.runs import cells, targets
from callgauge.home import Home
from callgauge.report.parts import Bar, Chart, Section, rated_by
from callgauge.results.metrics import METRICS
from callgauge.results.notes import NoteKind
from callgauge.results.reading import RunResults


def by_time_section(home: Home, found: RunResults) -> Iterator[Section]:
    """Its predictions are not stored, so a report on some of the calls has no such section."""
    if any(note.kind == NoteKind.SCORES_FILTERED for note in found.caveats):
        return
    query = sa.select(cells.c.id, cells.c.details).join(targets).where(targets.c.run_id == found.run)
    with home.reading() as connection:
        scored = {cell: (details or {}).get("by_time", []) for cell, details in connection.execute(query)}
    charts = [
        Chart(
            f"{rated_by(row.rubric, row.role)}, per {row.level}: {row.features} with {row.learner} "
            f"(baseline {METRICS['baseline'].text(row.baseline)})",
            [
                Bar(
                    f"{at['seconds']:g} s" if at["seconds"] else "all",
                    at["accuracy"],
                    at["accuracy_interval"],
                )
                for at in scored[row.cell]
            ],
        )
        for row in found.results[found.results["task"].isna()].itertuples()
        if scored[row.cell]
    ]
    if charts:
        lead = "Accuracy of a live estimate on held-out spans, by how much of each has been heard."
        yield Section("How soon is an estimate right?", lead, chart_rows=[charts])

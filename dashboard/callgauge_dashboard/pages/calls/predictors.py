"""Whose predictions the page shows: for each rubric and role, the best model of the latest run."""

from typing import Any, NamedTuple

from callgauge.calls.predicted import latest_runs
from callgauge.results.reading import leading_cells
from callgauge_dashboard.results import plain_notes, results_of
from callgauge_dashboard.view import View, the_home


class Predictor(NamedTuple):
    run: int
    result: Any
    """Its row of the run's results."""
    notes: list[str]


def predictors(view: View) -> list[Predictor]:
    """Those of whole calls come first."""
    latest = latest_runs(the_home(), study=view.study.name)
    chosen = [
        Predictor(run, row, plain_notes(found, row))
        for run in set(latest.values())
        for found in [results_of(view, run)]
        for row in leading_cells(found).itertuples()
        if latest.get((row.rubric, row.role)) == run
    ]
    return sorted(chosen, key=lambda each: each.result.level != "call")

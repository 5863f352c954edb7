"""What the reader has chosen to look at, which every section of the page is given."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from callgauge.results.reading import RunResults, leading_cells
from callgauge_dashboard.results import filtered_results, model_name, results_of, target_name
from callgauge_dashboard.view import View


@dataclass(frozen=True)
class Shown:
    view: View
    found: RunResults
    """The chosen run, with no filter."""
    rivals: pd.DataFrame
    """The chosen rubric's cells in it, best first."""
    rows: pd.DataFrame
    """The chosen cell under the filters: over all tasks, then for each."""
    run_names: dict[int, str]
    best: pd.DataFrame
    """Unfiltered, each rubric's best cell and its ``run``: the chosen one, or else the rubric's latest."""

    @property
    def overall(self) -> Any:
        return self.rows.iloc[0]

    @property
    def about(self) -> dict[str, object]:
        """For a download of the chosen model's figures."""
        return {"Run": self.found.run, "Rubric": target_name(self.overall), "Model": model_name(self.overall)}

    def filtered(self, cells: pd.DataFrame) -> pd.DataFrame:
        """The rows over all tasks of ``cells``, which have a ``run``, filtered and in their order."""
        parts = [
            filtered_results(self.view, run, part["cell"]).results.assign(run=run)
            for run in cells["run"].unique().tolist()
            for part in [cells[cells["run"] == run]]
        ]
        rows = pd.concat(parts, ignore_index=True)
        rows = cells[["cell"]].merge(rows[rows["task"].isna()], on="cell")
        return rows.assign(
            name=list(map(target_name, rows.itertuples())), model=list(map(model_name, rows.itertuples()))
        )


def best_cells(view: View, runs: Iterable[int]) -> pd.DataFrame:
    """Each rubric's best cell in each of the runs, with no filter."""
    return pd.concat(
        [leading_cells(results_of(view, run)).assign(run=run) for run in runs], ignore_index=True
    )

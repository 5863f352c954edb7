"""What the reader has chosen to look at, which every section of the page is given."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from callgauge.results.reading import RunResults
from callgauge_dashboard.text import say
from callgauge_dashboard.view import View


@dataclass(frozen=True)
class Shown:
    view: View
    found: RunResults
    rivals: pd.DataFrame
    """The chosen rubric's cells over the whole run, best first."""
    rows: pd.DataFrame
    """The chosen cell under the filters: over all tasks, then for each."""
    run_names: dict[int, str]

    @property
    def overall(self) -> Any:
        return self.rows.iloc[0]

    def say_if_unfiltered(self) -> None:
        if self.view.filtered:
            say("This tab covers all the run's calls: the filters do not narrow it.", "caution")

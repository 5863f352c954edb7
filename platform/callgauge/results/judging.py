"""Gives rows of scores their verdicts, allowing for everything that the run tried."""

import numpy as np
import pandas as pd

from callgauge.results.frozen import TARGET
from callgauge.results.significance import SIGNIFICANCE, holm
from callgauge.results.verdicts import Baseline, Verdict

_WEIGHT_OF_AUTO = 4
"""Against all of its rubric's other cells together."""


def judge(rows: pd.DataFrame, run: pd.DataFrame, objective: str) -> pd.DataFrame:
    """Give ``rows`` their verdicts, corrected for all that the unfiltered ``run`` tried, and mark the best.

    A part of a cell (a task, or what a filter leaves) is corrected for the cell's number of tasks, and
    unless the whole cell passed, for the run's cells too. So no row's verdict depends on which are shown.
    """
    whole = run[run["task"].isna()].set_index("cell")
    tasks = rows["cell"].map(run.groupby("cell")["task"].count()).clip(lower=1)
    is_part = rows["n"] < rows["cell"].map(whole["n"])

    def of_whole_cells(test: str) -> pd.Series:
        return pd.Series(holm(whole[test].to_numpy(float), _weights(whole)), whole.index)

    def corrected(test: str) -> pd.Series:
        of_cell = rows["cell"].map(of_whole_cells(test))
        looks = tasks * np.where(of_cell < SIGNIFICANCE, 1, 2 * len(whole))
        return of_cell.mask(is_part, (rows[test] * looks).clip(upper=1)).astype(float)

    p_value = corrected("p_uncorrected")
    beats, over_plain = p_value < SIGNIFICANCE, corrected("p_over_baseline") < SIGNIFICANCE
    ahead = rows["error"] < rows["informed_error"].where(over_plain, rows["baseline_error"]) - 1e-9
    verdicts = np.select([beats, ahead], [Verdict.BETTER, Verdict.UNCLEAR], Verdict.NO_BETTER)
    failed = np.where(beats, np.array(None), np.where(over_plain, Baseline.INFORMED, Baseline.PLAIN))

    ranked = whole.assign(beats=of_whole_cells("p_uncorrected") < SIGNIFICANCE)
    # Models that all give the commonest answer are equally accurate, and yet differ in how near they come.
    ranked = ranked.sort_values(["beats", objective, "gain"], ascending=False, kind="stable")
    best = ranked[ranked.duplicated(TARGET, keep=False)].drop_duplicates(TARGET)
    return rows.assign(
        p_value=p_value,
        beats_baseline=beats,
        verdict=verdicts,
        failed_baseline=pd.Series(failed, rows.index, dtype=object),
        picked_afterwards=rows["cell"].isin(best.index),
    )


def _weights(cells: pd.DataFrame) -> np.ndarray:
    """``auto`` is a run's main question, so the learners that are tried beside it cost it little power."""
    automatic = cells["learner"] == "auto"
    others = (~automatic).groupby([cells[name] for name in TARGET]).transform("sum")
    return np.where(automatic, np.maximum(_WEIGHT_OF_AUTO * others, 1), 1)

"""A run's features-by-learner grids, laid out as Tables 4 to 6 of Ramanarayanan et al. (2017)."""

from collections.abc import Iterator
from itertools import product

import pandas as pd

from callgauge.report.parts import Bar, Chart, Entry, Section, Table, interval_of, rated_by, score_entry
from callgauge.results.metrics import METRICS, NOTHING
from callgauge.results.reading import RunResults, leading_cells
from callgauge.results.tables import informative_scores

_TITLES = {
    "turn": ("Predicting from one turn", "Table 4", "Table 5. "),
    "call": ("Predicting from the whole call", "Table 6", ""),
    "exchange": ("Predicting from one exchange", "", ""),
}


def grid_sections(found: RunResults) -> Iterator[Section]:
    objective = found.spec["objective"]
    for level, (title, grid_number, task_number) in _TITLES.items():
        rows = found.results[found.results["level"] == level]
        overall = rows[rows["task"].isna()]
        if overall.empty:
            continue
        grids = list(product(dict.fromkeys(["accuracy", objective]), overall.groupby("features", sort=False)))
        tables = []
        for part, (score, (features, cells)) in enumerate(grids, 1):
            number = f"{grid_number}, part {part}. " if len(grids) > 1 else f"{grid_number}. "
            caption = f"{grid_number and number}Held-out {METRICS[score].heading}, from {features}"
            tables.append(_grid(caption, cells, score))
        best = rows[rows["cell"].isin(leading_cells(found)["cell"])]
        if best["task"].notna().any():
            tables.append(_by_task(task_number, best))
        lead = (
            "Under each score is its 95% interval. \N{DAGGER} marks a model that beats guessing, which on a "
            "scale is judged by how far off it is, and not by exact matches. Bold is a rubric's best cell, "
            "picked afterwards."
        )
        yield Section(title, lead, tables=tables)


def _grid(caption: str, cells: pd.DataFrame, score: str) -> Table:
    learners = list(cells["learner"].unique())
    references = ["baseline", "informed_baseline"] if score == "accuracy" else []
    references = informative_scores(cells, ["n", *references, *({f"human_{score}"} & set(METRICS))])
    rows = []
    for (rubric, role), part in cells.groupby(["rubric", "role"], sort=False):
        scored = {
            row.learner: score_entry(row, score, bold=row.picked_afterwards) for row in part.itertuples()
        }
        rows.append(
            [Entry(rated_by(rubric, role))]
            + [Entry(METRICS[name].text(part[name].iloc[0])) for name in references]
            + [scored.get(learner, Entry(NOTHING)) for learner in learners]
        )
    return Table(caption, ["Rubric", *(METRICS[name].heading for name in references), *learners], rows)


def _by_task(number: str, best: pd.DataFrame) -> Table:
    """``best`` has the rows of each rubric's best cell."""
    tasks = sorted(best["task"].dropna().unique())
    lines = []
    for (rubric, role, features, learner), part in best.groupby(
        ["rubric", "role", "features", "learner"], sort=False
    ):
        entries = {}
        for row in part.itertuples():
            text, interval, _ = score_entry(row)
            below = f"{interval}\nbaseline {METRICS['baseline'].text(row.baseline)}\nn = {row.n:,}".strip()
            entries[row.task if pd.notna(row.task) else None] = Entry(text, below)
        lines.append(
            [
                Entry(rated_by(rubric, role), f"{features} with {learner}"),
                *(entries.get(task, Entry(NOTHING)) for task in [*tasks, None]),
            ]
        )
    return Table(
        f"{number}Accuracy by task, of each rubric's best model", ["Rubric", *tasks, "Overall"], lines
    )


def learning_curve_section(found: RunResults) -> Iterator[Section]:
    charts = [
        Chart(
            f"{rated_by(rubric, role)}, per {level}: {features} with {learner}",
            [
                Bar(f"{row.training_spans:,.0f}", row.accuracy, interval_of(row, "accuracy"))
                for row in part.itertuples()
            ],
        )
        for (rubric, role, level, features, learner), part in found.learning_curve.groupby(
            ["rubric", "role", "level", "features", "learner"]
        )
    ]
    if charts:
        lead = (
            "Accuracy by the number of spans trained on. If it is still rising, more rated calls will help."
        )
        yield Section("Would more ratings help?", lead, chart_rows=[charts])

"""A run's features-by-learner grids, laid out as Tables 4 to 6 of Ramanarayanan et al. (2017)."""

from collections.abc import Iterator
from itertools import product

import pandas as pd

from callgauge.report.parts import (
    Bar,
    Chart,
    Entry,
    Section,
    Table,
    interval_of,
    percent,
    rated_by,
    score_entry,
)
from callgauge.results.reading import RunResults

_TITLES = {
    "turn": ("Predicting from one turn", "Table 4", "Table 5. "),
    "call": ("Predicting from the whole call", "Table 6", ""),
    "exchange": ("Predicting from one exchange", "", ""),
}
SCORE_NAMES = {
    "accuracy": "Accuracy (%)",
    "qwk": "Quadratic weighted kappa",
    "harmonic_mean": "Harmonic mean of the recalls (%)",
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
            tables.append(
                _grid(f"{grid_number and number}{SCORE_NAMES[score]} from {features}", cells, score)
            )
        if rows["task"].notna().any():
            tables.append(_by_task(task_number, rows, objective))
        beaten = overall.groupby(["rubric", "role"])["beats_baseline"].any()
        lead = (
            f"The majority baseline is beaten for {beaten.sum()} of {len(beaten)} rubrics. Under each score "
            "is its 95% interval. \N{DAGGER} beats the baseline. "
            "Bold is a rubric's best cell, picked afterwards."
        )
        yield Section(title, lead, tables=tables)


def _grid(caption: str, cells: pd.DataFrame, score: str) -> Table:
    learners = list(cells["learner"].unique())
    human = f"human_{score}"
    references = {"Baseline": "baseline"} if score == "accuracy" else {}
    references |= {"One rater": human} if human in cells and cells[human].notna().any() else {}
    rows = []
    for (rubric, role), part in cells.groupby(["rubric", "role"], sort=False):
        scored = {
            row.learner: score_entry(row, score, bold=row.picked_afterwards) for row in part.itertuples()
        }
        first = part.iloc[0]
        rows.append(
            [Entry(rated_by(rubric, role)), Entry(f"{first['n']:,}")]
            + [
                Entry(
                    f"{first[name]:.3f}" if score == "qwk" and pd.notna(first[name]) else percent(first[name])
                )
                for name in references.values()
            ]
            + [scored.get(learner, Entry("\N{EN DASH}")) for learner in learners]
        )
    return Table(caption, ["Rubric", "n", *references, *learners], rows)


def _by_task(number: str, rows: pd.DataFrame, objective: str) -> Table:
    """The features and learner that do best over the rubrics, among those that were run on most of them."""
    tried = (
        rows[rows["task"].isna()]
        .groupby(["features", "learner"], sort=False)[objective]
        .agg(["size", "mean"])
    )
    features, learner = tried.sort_values(["size", "mean"], ascending=False).index[0]
    chosen = rows[(rows["features"] == features) & (rows["learner"] == learner)]
    tasks = sorted(chosen["task"].dropna().unique())
    lines = []
    for (rubric, role), part in chosen.groupby(["rubric", "role"], sort=False):
        entries = {}
        for row in part.itertuples():
            text, interval, _ = score_entry(row)
            below = f"{interval}\nbaseline {percent(row.baseline)}\nn = {row.n:,}".strip()
            entries[row.task if pd.notna(row.task) else None] = Entry(text, below)
        lines.append(
            [
                Entry(rated_by(rubric, role)),
                *(entries.get(task, Entry("\N{EN DASH}")) for task in [*tasks, None]),
            ]
        )
    picked = ", the best pair, picked afterwards" if len(tried) > 1 else ""
    return Table(
        f"{number}Accuracy (%) by task, of {features} with {learner}{picked}",
        ["Rubric", *tasks, "Overall"],
        lines,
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

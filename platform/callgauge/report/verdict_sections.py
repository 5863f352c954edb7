"""The report's answer: for each rubric, is the model any good?"""

from callgauge.report.parts import Entry, Section, Table, rated_by, score_entry
from callgauge.results.metrics import METRICS
from callgauge.results.reading import RunResults, leading_cells
from callgauge.results.verdicts import describe_errors, standing


def verdict_section(found: RunResults) -> Section:
    leading = leading_cells(found)
    rows = [
        [
            Entry(rated_by(row.rubric, row.role), f"per {row.level}"),
            Entry(f"{row.features} with {row.learner}", "picked afterwards" * row.picked_afterwards),
            Entry(standing(row._asdict()).capitalize(), describe_errors(row._asdict())),
            Entry(METRICS["n"].text(row.n)),
            score_entry(row, "gain"),
        ]
        for row in leading.itertuples()
    ]
    headings = ["Rubric", "Best model", "Verdict", "n", "Gain"]
    return Section(
        "Is the model any good?",
        f"Rubrics whose best model beats guessing: {leading['beats_baseline'].sum()} of {len(leading)}.",
        tables=[Table("Each rubric's best model", headings, rows, text_columns=3)] if rows else [],
    )

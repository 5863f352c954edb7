"""A ``behaviors`` run, laid out as Figures 1 and 2 and Table 3 of the Bag-of-Behaviors paper."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from callgauge.report.parts import Bar, Chart, Entry, Section, Table, interval_of, rated_by, score_entry
from callgauge.results.metrics import METRICS
from callgauge.results.reading import RunResults
from callgauge.results.tables import describe_weights
from callgauge_workers.learning.streams import parse_streams

_RATE = METRICS["accuracy"].text


def behavior_sections(found: RunResults) -> Iterator[Section]:
    overall = found.results[found.results["task"].isna()]
    for target in found.targets.itertuples():
        cells = overall[
            (overall["rubric"] == target.rubric)
            & (overall["role"] == target.role)
            & (overall["level"] == target.level)
        ]
        if cells.empty:
            continue
        cells = cells.assign(condition=cells["streams"].map(_condition))
        cells = cells.assign(method=[_method(row) for row in cells.itertuples()])
        searched = cells[cells["learner"] == "rbf-svm"]
        joint = searched[searched["condition"] == 1]
        apart = searched[searched["condition"] == 2].sort_values("harmonic_mean", ascending=False)
        charts = [
            Chart(
                "Bag-of-Behaviors Figure 1. Condition 1 with rbf-svm: harmonic mean by the codebook's size",
                [_bar(row, row.streams.rpartition(":")[2]) for row in joint.itertuples()],
            ),
            Chart(
                "Bag-of-Behaviors Figure 2. Condition 2, a codebook for each stream, with rbf-svm: "
                f"harmonic mean of all {len(apart)} combinations of sizes, in descending order",
                [_bar(row, "")._replace(interval=None) for row in apart.itertuples()],
                wide=True,
            ),
        ]
        kappa = target.agreement["fleiss_kappa"]
        yield Section(
            f"Bag-of-Behaviors: {rated_by(target.rubric, target.role)}, per {target.level}",
            "Scores are the harmonic mean of the classes' recalls, with 95% intervals."
            + ("" if kappa is None else f" The raters' agreement (Fleiss' kappa) is {kappa:.2f}."),
            chart_rows=[[chart for chart in charts if chart.bars]],
            tables=[_comparison(cells)],
        )


def _condition(streams: str) -> int:
    """The paper's: 1 for one joint codebook, 2 for one each, and 0 for a baseline."""
    sizes = [stream.size for stream in parse_streams(streams)]
    return min(len(sizes), 2) if all(sizes) else 0


def _method(row: Any) -> str:
    kind = f"Condition {row.condition}" if row.condition else f"Baseline: {row.features}"
    return f"{kind} with {row.learner}"


def _bar(row: Any, label: str) -> Bar:
    tip = f"{row.streams}: {_RATE(row.harmonic_mean)}"
    return Bar(label, row.harmonic_mean, interval_of(row, "harmonic_mean"), tip)


def _comparison(cells: pd.DataFrame) -> Table:
    classes = [name for name, recall in cells["recalls"].iloc[0].items() if recall is not None]
    rows = []
    for method, part in cells.groupby("method", sort=False):
        best = next(part.sort_values(["picked_afterwards", "harmonic_mean"], ascending=False).itertuples())
        about = [f"{best.streams}, the best of {len(part)}, picked afterwards"] if len(part) > 1 else []
        if isinstance(best.stream_weights, dict):
            about.append(f"weights: {describe_weights(best.stream_weights)}")
        rows.append(
            [
                Entry(str(method), "\n".join(about)),
                Entry(f"{best.n:,}"),
                score_entry(best, "harmonic_mean", bold=best.picked_afterwards),
                Entry(_RATE(part["harmonic_mean"].median())),
                score_entry(best),
                Entry(_RATE(best.baseline)),
                *(Entry(_RATE(best.recalls[name])) for name in classes),
            ]
        )
    headings = [
        "Method",
        "n",
        "Harmonic mean",
        "Median over sizes",
        "Accuracy",
        "Baseline",
        *(f"Recall of {name}" for name in classes),
    ]
    return Table("Bag-of-Behaviors Table 3. The methods compared", headings, rows)

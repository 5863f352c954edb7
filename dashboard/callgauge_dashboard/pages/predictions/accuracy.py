"""Accuracy beside the baseline and the human level: for each task, and for each rubric."""

import pandas as pd

from callgauge.colours import MODEL, NEUTRAL
from callgauge.results.reading import leading_cells
from callgauge.results.tables import flat_results
from callgauge_dashboard import charts
from callgauge_dashboard.pages.predictions.shown import Shown
from callgauge_dashboard.results import model_name, plain_notes, target_name
from callgauge_dashboard.tables import Columns, offer_download, show_table
from callgauge_dashboard.text import say, say_each
from callgauge_dashboard.theme import INK
from callgauge_dashboard.wording import ALL_TASKS, UNITS, count

_AHEAD, _UNPROVEN = "Model beats guessing", "Model not clearly better"
_GUESSING, _HUMAN = "Guessing", "One human rater"
_RING = "M-1,0A1,1 0 1 1 1,0A1,1 0 1 1 -1,0ZM-.6,0A.6,.6 0 1 0 .6,0A.6,.6 0 1 0 -.6,0Z"
_LOOKS = {
    _AHEAD: (MODEL, "circle"),
    _UNPROVEN: (MODEL, _RING),
    _GUESSING: (f"{NEUTRAL}66", "square"),
    _HUMAN: (INK, "diamond"),
}
_ENOUGH_TESTED = 10
_HOW_TO_READ = (
    "Guessing always gives the commonest answer. Lines are 95% intervals. “Beats guessing” is stricter than "
    "the interval, since it allows for how many models the run tried."
)
_MEANINGS = {
    "human_accuracy": "A human rater's figure is how often one rater matches the others, in the whole run.",
    "harmonic_mean": "The harmonic mean of recalls is high only if every answer, however rare, is found.",
    "qwk": "Weighted kappa and correlation give credit for near misses: 0 is chance and 1 is perfect.",
}
SCORES: Columns = {
    "n": ("Tested on", ","),
    "accuracy": ("Model", ".1%"),
    "accuracy_interval": ("95% interval", ".0%"),
    "baseline": ("Guessing", ".1%"),
    "human_accuracy": ("One human rater", ".1%"),
    "verdict": "Beats guessing",
}
FINER_SCORES: Columns = {
    "harmonic_mean": ("Harmonic mean of recalls", ".1%"),
    "qwk": ("Weighted kappa", ".2f"),
    "pearson": ("Correlation", ".2f"),
}


def with_verdicts(rows: pd.DataFrame) -> pd.DataFrame:
    short_of_it = (rows["accuracy"] > rows["baseline"]).map({True: "Not clearly", False: "No"})
    return rows.assign(verdict=short_of_it.mask(rows["beats_baseline"], "Yes"))


def with_ends(rows: pd.DataFrame) -> pd.DataFrame:
    """Only what a chart needs, with the interval as ``low`` and ``high``."""
    ends = [pair if isinstance(pair, list) else (None, None) for pair in rows["accuracy_interval"]]
    kept = rows.filter(["name", "run", "training_spans", "n", "accuracy", "baseline", "human_accuracy"])
    return kept.assign(low=[low for low, _ in ends], high=[high for _, high in ends]).astype(
        {"low": float, "high": float}
    )


def accuracy_axis() -> charts.Spec:
    return charts.numbers_on_axis(
        "accuracy", "Share predicted exactly right", (0, 1), format=".0%", tickCount=5
    )


def show_tasks(shown: Shown) -> None:
    rows = shown.rows.assign(name=shown.rows["task"].fillna(ALL_TASKS))
    if rows["n"].tolist() == [shown.overall.n] * 2:  # One task, which the total would only repeat.
        rows = rows.head(1).assign(name=rows["name"].iloc[1])
    if few := (rows["n"] < _ENOUGH_TESTED).sum():
        unit = UNITS[shown.overall.level]
        say(f"Under {_ENOUGH_TESTED} {unit} are too few to judge by. Rows with so few: {few}.", "caution")
    _chart(rows, "Accuracy for each task")
    show_table("Accuracy by task", with_verdicts(rows), {"name": "Task", **SCORES, **FINER_SCORES})
    meanings = [text for column, text in _MEANINGS.items() if rows[column].notna().any()]
    tasks = ["One model serves all tasks, and guessing goes by each task's own answers."] * (len(rows) > 1)
    say(" ".join([_HOW_TO_READ, *tasks, *meanings]), "aside")


def show_rubrics(shown: Shown) -> None:
    shown.say_if_unfiltered()
    rows = leading_cells(shown.found)
    rows = rows.assign(
        name=list(map(target_name, rows.itertuples())), model=list(map(model_name, rows.itertuples()))
    ).loc[(rows["baseline"] - rows["accuracy"]).sort_values().index]
    say(rubrics_beaten(rows), "finding")
    if rows["picked_afterwards"].any():
        say("Each rubric's best model is shown. It was picked afterwards, which flatters its score.", "aside")
    said_above = plain_notes(shown.found, shown.overall)
    say_each([note for note in plain_notes(shown.found) if note not in said_above])
    _chart(rows, "Accuracy for each rubric")
    show_table(
        "Every rubric",
        with_verdicts(rows),
        {"name": "Rubric", "model": "Best model", **SCORES},
        download=False,
    )
    offer_download(
        f"Run {shown.found.run}", flat_results(shown.found), "Download every figure of the run as CSV"
    )
    say(_HOW_TO_READ, "aside")


def rubrics_beaten(leading: pd.DataFrame) -> str:
    beaten = leading["beats_baseline"].sum() or "none"
    return f"The run beats guessing on {beaten} of {count(len(leading), 'rubric')}."


def _chart(rows: pd.DataFrame, description: str) -> None:
    rows = rows.head(charts.MOST_ROWS)
    rows = with_ends(rows).assign(kind=rows["beats_baseline"].map({True: _AHEAD, False: _UNPROVEN}))
    drawn = {*rows["kind"], _GUESSING, *([_HUMAN] if rows["human_accuracy"].notna().any() else [])}
    kinds = [kind for kind in _LOOKS if kind in drawn]
    look = charts.series(
        "kind", kinds, [_LOOKS[kind][0] for kind in kinds], [_LOOKS[kind][1] for kind in kinds]
    )
    axis = accuracy_axis()

    def of_kind(kind: str, layers: list[charts.Spec]) -> charts.Spec:
        return {"transform": [{"calculate": repr(kind), "as": "kind"}], "layer": layers}

    guessing = {
        "mark": {"type": "bar", "height": 20},
        "encoding": {"x": axis | {"field": "baseline"}, "color": look["color"]},
    }
    _, human = charts.dots_with_intervals("x", axis | {"field": "human_accuracy"}, look)
    tips = charts.tooltip(
        name="For", accuracy=("Model", ".1%"), baseline=("Guessing", ".1%"), n=("Tested on", ",")
    )
    spec = {
        "encoding": {"y": charts.names_on_axis("name", rows["name"]), "tooltip": tips},
        "layer": [
            of_kind(_GUESSING, [guessing]),
            *([of_kind(_HUMAN, [human])] if _HUMAN in kinds else []),
            *charts.dots_with_intervals("x", axis, look),
        ],
    }
    charts.draw(rows, spec, description, height=32 * len(rows))

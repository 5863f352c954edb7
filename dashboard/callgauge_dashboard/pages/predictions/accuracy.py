"""A model's gain over guessing, beside its accuracy and a human's: for each task, and for each rubric."""

import pandas as pd

from callgauge.colours import MODEL, NEUTRAL
from callgauge.results.metrics import METRICS
from callgauge.results.reading import filter_results
from callgauge.results.tables import flat_results, informative_scores
from callgauge.results.verdicts import short_verdict
from callgauge_dashboard import charts
from callgauge_dashboard.pages.predictions.shown import Shown
from callgauge_dashboard.results import plain_notes, results_of
from callgauge_dashboard.tables import About, Columns, offer_download, show_table
from callgauge_dashboard.text import say, say_each
from callgauge_dashboard.view import the_home
from callgauge_dashboard.wording import UNITS, capital, count

_AHEAD, _UNPROVEN = "Model beats guessing", "Model not clearly better"
_RING = "M-1,0A1,1 0 1 1 1,0A1,1 0 1 1 -1,0ZM-.6,0A.6,.6 0 1 0 .6,0A.6,.6 0 1 0 -.6,0Z"
_SHAPES = {_AHEAD: "circle", _UNPROVEN: _RING}
_ENOUGH_TESTED = 10
HOW_TO_READ = (
    "The gain is how much less the model errs than the best guess that knows only the task and version. On a "
    "scale, a near miss is a small error. Lines are 95% intervals. “Beats guessing” is a test of whether "
    "there is any skill, which allows for how many models the run tried."
)
_MEANINGS = {
    "human_accuracy": "A human rater's figure is how often one rater matches the others.",
    "harmonic_mean": "The harmonic mean of recalls is high only if every answer, however rare, is found.",
    "qwk": "Weighted kappa (QWK) and correlation give credit for near misses: 0 is chance and 1 is perfect.",
}
_SCORES = ("n", "gain", "gain_interval", "accuracy", "baseline", "informed_baseline", "human_accuracy")
FINER_SCORES = ("harmonic_mean", "qwk", "pearson")
NO_GAIN: charts.Spec = {
    "data": {"values": [{"gain": 0}]},
    "mark": {"type": "rule", "strokeDash": [4, 3], "color": NEUTRAL},
    "encoding": {"x": {"field": "gain", "type": "quantitative"}},
}


def score_headings(rows: pd.DataFrame, *names: str) -> Columns:
    return {name: (METRICS[name].label, METRICS[name].form) for name in informative_scores(rows, names)}


def show_scores(
    name: str, rows: pd.DataFrame, names: Columns, *more: str, about: About | None = None
) -> None:
    """A table of rows of results, with their verdicts after the columns ``names``."""
    verdicts = [capital(short_verdict(row)) for row in rows.to_dict("records")]
    columns = {**names, "verdict": "Beats guessing", **score_headings(rows, *_SCORES, *more)}
    show_table(name, rows.assign(verdict=verdicts), columns, about=about)


def with_ends(rows: pd.DataFrame, score: str) -> pd.DataFrame:
    """Only what a chart needs, with the score's interval as ``low`` and ``high``."""
    ends = [pair if isinstance(pair, list) else (None, None) for pair in rows[f"{score}_interval"]]
    kept = rows.filter(["name", "run", "training_spans", "n", score])
    return kept.assign(low=[low for low, _ in ends], high=[high for _, high in ends]).astype(
        {"low": float, "high": float}
    )


def gain_axis(rows: pd.DataFrame) -> charts.Spec:
    lowest = max(rows[["gain", "low"]].fillna(0).to_numpy().min(initial=-0.1), -1)
    return charts.numbers_on_axis("gain", "Gain over guessing", (lowest, 1), format="+.0%", tickCount=5)


def show_tasks(shown: Shown) -> None:
    rows = shown.rows.assign(name=shown.rows["task"].fillna(shown.view.all_tasks))
    if rows["n"].tolist() == [shown.overall.n] * 2:  # One task, which the total would only repeat.
        rows = rows.tail(1)
    if few := (rows["n"] < _ENOUGH_TESTED).sum():
        unit = UNITS[shown.overall.level]
        say(f"Under {_ENOUGH_TESTED} {unit} are too few to judge by. Rows with so few: {few}.", "caution")
    _chart(rows, "Gain for each task")
    show_scores("Accuracy by task", rows, {"name": "Task"}, *FINER_SCORES, about=shown.about)
    meanings = [text for column, text in _MEANINGS.items() if rows[column].notna().any()]
    tasks = ["One model serves all tasks, and guessing goes by each task's own answers."] * (len(rows) > 1)
    say(" ".join([HOW_TO_READ, *tasks, *meanings]), "aside")


def show_rubrics(shown: Shown) -> None:
    view, rows = shown.view, shown.filtered(shown.best).sort_values("gain", ascending=False)
    say(rubrics_beaten(rows), "finding")
    if rows["picked_afterwards"].any():
        say("Each rubric's best model is shown. It was picked afterwards, which flatters its score.", "aside")
    said_above = plain_notes(shown.found, shown.overall)
    say_each(
        list(
            dict.fromkeys(
                f"Run {row.run}: " * (row.run != shown.found.run) + note
                for row in rows.itertuples()
                for note in plain_notes(results_of(view, row.run), row)
                if note not in said_above
            )
        )
    )
    _chart(rows, "Gain for each rubric")
    show_scores("Every rubric", rows, {"name": "Rubric", "run": ("Run", "d"), "model": "Best model"})
    offer_download(
        f"Run {shown.found.run}",
        lambda: flat_results(filter_results(the_home(), shown.found, view.filters)),
        "Download every figure of the run as CSV",
    )
    say(HOW_TO_READ, "aside")


def rubrics_beaten(leading: pd.DataFrame) -> str:
    beaten = leading["beats_baseline"].sum() or "none"
    return f"The best model beats guessing on {beaten} of {count(len(leading), 'rubric')}."


def _chart(rows: pd.DataFrame, description: str) -> None:
    rows = rows.head(charts.MOST_ROWS)
    rows = with_ends(rows, "gain").assign(kind=rows["beats_baseline"].map({True: _AHEAD, False: _UNPROVEN}))
    kinds = [kind for kind in _SHAPES if kind in set(rows["kind"])]
    look = charts.series("kind", kinds, [MODEL] * len(kinds), [_SHAPES[kind] for kind in kinds])
    tips = charts.tooltip(name="For", gain=("Gain", "+.0%"), n=("Tested on", ","))
    dots = {
        "encoding": {"y": charts.names_on_axis("name", rows["name"]), "tooltip": tips},
        "layer": charts.dots_with_intervals("x", gain_axis(rows), look),
    }
    charts.draw(rows, {"layer": [dots, NO_GAIN]}, description, height=32 * len(rows))

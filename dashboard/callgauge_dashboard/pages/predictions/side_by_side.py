"""Two runs, rubric by rubric."""

import pandas as pd
import streamlit as st

from callgauge.colours import MODEL
from callgauge.results.reading import leading_cells
from callgauge_dashboard import charts
from callgauge_dashboard.choices import CHOICE_WIDTH
from callgauge_dashboard.pages.predictions.accuracy import SCORES, accuracy_axis, with_ends, with_verdicts
from callgauge_dashboard.pages.predictions.shown import Shown
from callgauge_dashboard.results import model_name, plain_notes, results_of, settings_in_words, target_name
from callgauge_dashboard.sidebar import IN_URL
from callgauge_dashboard.tables import show_table
from callgauge_dashboard.text import say, say_each
from callgauge_dashboard.theme import INK
from callgauge_dashboard.wording import count


def show_two_runs(shown: Shown) -> None:
    others = {run: name for run, name in shown.run_names.items() if run != shown.found.run}
    if not others:
        say("There is only one run so far. Launch another on the Runs page, and compare them here.", "next")
        return
    shown.say_if_unfiltered()
    finding = st.container()
    other = st.selectbox(
        "Compare with", others, 0, others.__getitem__, "against", width=CHOICE_WIDTH, **IN_URL
    )
    both = [shown.found, results_of(shown.view, other)]
    names = [f"Run {found.run}" for found in both]
    rows = pd.concat([leading_cells(found).assign(run=name) for found, name in zip(both, names, strict=True)])
    rows = rows.assign(
        name=list(map(target_name, rows.itertuples())), model=list(map(model_name, rows.itertuples()))
    ).sort_values("name", kind="stable", ignore_index=True)
    plotted = with_ends(rows)
    with finding:
        say(_finding(plotted, names), "finding")
    say_each(
        [f"Run {found.run} has the settings: {settings_in_words(found.spec)}." for found in both]
        + [f"Run {other}: {note}" for note in plain_notes(both[1])]
    )
    order = rows["name"].unique()[: charts.MOST_ROWS]
    look = charts.series("run", names, [MODEL, MODEL], ["circle", "triangle-up"])
    guessing = {
        "mark": {"type": "bar", "opacity": 0.18, "color": INK},
        "encoding": {"x": accuracy_axis() | {"field": "baseline"}},
    }
    spec = {
        "encoding": {
            "y": charts.names_on_axis("name", order, grid=True, tickBand="extent"),
            "yOffset": look["offset"],
            "tooltip": charts.tooltip(name="Rubric", run="Run", accuracy=("Model", ".1%")),
        },
        "layer": [guessing, *charts.dots_with_intervals("x", accuracy_axis(), look)],
    }
    charts.draw(plotted[plotted["name"].isin(order)], spec, "Accuracy in two runs", height=42 * len(order))
    say(
        "Grey bars are guessing. Each run's best model is shown: picked afterwards, which flatters it.",
        "aside",
    )
    scores = {name: heading for name, heading in SCORES.items() if name != "human_accuracy"}
    show_table(
        "Two runs", with_verdicts(rows), {"name": "Rubric", "run": "Run", "model": "Best model", **scores}
    )


def _finding(rows: pd.DataFrame, names: list[str]) -> str:
    this, other = (rows[rows["run"] == name].set_index("name") for name in names)
    this, other = this.align(other, join="inner", axis=0)
    if this.empty:
        return "These two runs have no rubric in common."
    ahead, behind = (this["low"] > other["high"]).sum(), (this["high"] < other["low"]).sum()
    shared = f"{count(len(this), 'rubric')} in common"
    if not ahead and not behind:
        return f"Neither run is clearly ahead: on the {shared}, their intervals overlap."
    return (
        f"Of the {shared}, {names[0].lower()} is clearly ahead on {ahead} and {names[1].lower()} on {behind}."
    )

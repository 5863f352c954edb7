"""Two runs, rubric by rubric."""

import pandas as pd
import streamlit as st

from callgauge.colours import MODEL
from callgauge_dashboard import charts, link
from callgauge_dashboard.choices import CHOICE_WIDTH
from callgauge_dashboard.pages.predictions.accuracy import NO_GAIN, gain_axis, show_scores, with_ends
from callgauge_dashboard.pages.predictions.shown import Shown, best_cells
from callgauge_dashboard.results import plain_notes, results_of, settings_in_words
from callgauge_dashboard.text import say, say_each
from callgauge_dashboard.wording import count


def show_two_runs(shown: Shown) -> None:
    others = {run: name for run, name in shown.run_names.items() if run != shown.found.run}
    if not others:
        say("There is only one run so far. Launch another on the Runs page, and compare them here.", "next")
        return
    finding = st.container()
    other = link.select("Compare with", "against", others, width=CHOICE_WIDTH)
    both = [shown.found, results_of(shown.view, other)]
    names = [f"Run {found.run}" for found in both]
    rows = shown.filtered(best_cells(shown.view, [shown.found.run, other]))
    rows = rows.assign(run=rows["run"].map("Run {}".format)).sort_values("name", kind="stable")
    plotted = with_ends(rows, "gain")
    with finding:
        say(_finding(plotted, names), "finding")
    say_each(
        [f"Run {found.run} has the settings: {settings_in_words(found.spec)}." for found in both]
        + [f"Run {other}: {note}" for note in plain_notes(both[1])]
    )
    order = rows["name"].unique()[: charts.MOST_ROWS]
    look = charts.series("run", names, [MODEL, MODEL], ["circle", "triangle-up"])
    dots = {
        "encoding": {
            "y": charts.names_on_axis("name", order, grid=True, tickBand="extent"),
            "yOffset": look["offset"],
            "tooltip": charts.tooltip(name="Rubric", run="Run", gain=("Gain", "+.0%")),
        },
        "layer": charts.dots_with_intervals("x", gain_axis(plotted), look),
    }
    plotted = plotted[plotted["name"].isin(order)]
    charts.draw(plotted, {"layer": [dots, NO_GAIN]}, "Gain in two runs", height=42 * len(order))
    say("Each run's best model is shown: picked afterwards, which flatters it.", "aside")
    show_scores("Two runs", rows, {"name": "Rubric", "run": "Run", "model": "Best model"})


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

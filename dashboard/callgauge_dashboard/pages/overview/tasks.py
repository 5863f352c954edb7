"""Which task goes worst, by a rubric or a measure."""

from typing import Any

import pandas as pd
import streamlit as st

from callgauge.colours import NEUTRAL, ROLE_COLOURS
from callgauge.decisions import sentences
from callgauge.decisions.outcomes import labels_for_success
from callgauge.decisions.ranking import Ranking, rank_tasks
from callgauge.features.measure_names import CALL_MEASURES, HEADLINE_MEASURES, Measure
from callgauge_dashboard import charts, link
from callgauge_dashboard.choices import CHOICE_WIDTH
from callgauge_dashboard.tables import offer_download
from callgauge_dashboard.text import say
from callgauge_dashboard.view import View

_ENDS = {"lower": "Lower", "higher": "Higher"}


def show_worst_task(view: View, means: pd.DataFrame, measured: list[str] | None) -> None:
    """``measured`` are the measures that the calls have, or None while that is not known."""
    # The rubric that opens is the first scale, by the role that gave it most ratings.
    ranks = means.assign(labels=means["label"].notna(), at=pd.factorize(means["rubric"])[0], few=-means["n"])
    rows = ranks.sort_values(["labels", "at", "few"], kind="stable").itertuples()
    rated = {sentences.rated_name(row): row for row in rows}
    measures = [
        name for name in dict.fromkeys([*HEADLINE_MEASURES, *CALL_MEASURES]) if name in (measured or ())
    ]
    options = {name: name for name in rated} | {name: CALL_MEASURES[name].title for name in measures}
    if not options or (measured is None and link.asked("rank") in CALL_MEASURES):
        link.keep("rank", "worse")
        return
    finding = st.container()
    with st.container(horizontal=True):
        chosen = link.select("Rank tasks by", "rank", options, clears=["worse"], width=CHOICE_WIDTH + 60)
        row = rated.get(chosen)
        unit = sentences.rating_unit(row)._replace(title=chosen, worse=None) if row else CALL_MEASURES[chosen]
        # Only the reader knows which end of a rubric is bad: the least frustration is not the worst.
        worse: str = unit.worse or link.select(
            "Worse is", "worse", _ENDS, _likely_worse(view, row), width=160
        )
    order = {"highest_first": worse == "higher"}
    if row:
        label = None if pd.isna(row.label) else row.label
        ranking = view.ask(rank_tasks, rubric=row.rubric, role=row.role, label=label, **order)
    else:
        ranking = view.ask_of_measures(rank_tasks, measure=chosen, **order)
    with finding:
        say(_sentence(ranking, unit, worse), "finding")
    if len(ranking.tasks) > 1:
        _chart(ranking.tasks.head(charts.MOST_ROWS), unit, ROLE_COLOURS[row.role] if row else NEUTRAL)
        offer_download("Tasks ranked", lambda: ranking.tasks, "Download the ranking", {"Ranked by": chosen})


def _likely_worse(view: View, row: Any) -> str:
    """Lower for ratings, unless they are a label's share and another label means success."""
    if row is None:
        return "higher"
    successes = [] if pd.isna(row.label) else labels_for_success(view.study.rubric(row.rubric))
    return "higher" if successes and row.label not in successes else "lower"


def _sentence(ranking: Ranking, unit: Measure, worse: str) -> str:
    def figure(row: Any) -> str:
        interval = "" if pd.isna(row.low) else f", 95% interval {unit.text(row.low)} to {unit.text(row.high)}"
        return f"{row.task} ({unit.text(row.mean)}{interval})"

    subject = unit.title[:1].lower() + unit.title[1:]
    if len(ranking.tasks) < 2:
        return f"Fewer than two tasks have a figure for {subject}, so they cannot be ranked."
    first, second = ranking.tasks.head(2).itertuples()
    assumed = "" if unit.worse else f"if {worse} is worse, "
    gap = "That is clearly apart from" if ranking.is_clear else "That is not clearly apart from"
    found = f"On {subject}, {assumed}the worst task is {figure(first)}. {gap} the next, {figure(second)}."
    if len(ranking.tasks) > 2:
        found += f" At the other end is {figure(next(ranking.tasks.tail(1).itertuples()))}."
    return found


def _chart(tasks: pd.DataFrame, unit: Measure, colour: str) -> None:
    form = ".0%" if unit.unit == "share" else ".2~f"
    axis = charts.numbers_on_axis("mean", "Average", format=form, tickCount=5) | {"scale": {"zero": False}}
    spec = {
        "encoding": {
            "y": charts.names_on_axis("task", tasks["task"], grid=True, tickBand="extent"),
            "tooltip": charts.tooltip(task="Task", mean=("Average", form), n=("Based on", ",")),
        },
        "layer": charts.dots_with_intervals(
            "x", axis, {"color": {"value": colour}, "shape": {"value": "circle"}}
        ),
    }
    charts.draw(tasks, spec, "Each task's average", height=30 * len(tasks))

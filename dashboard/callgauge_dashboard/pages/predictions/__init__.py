"""How well recordings predict the ratings."""

from typing import Any

import pandas as pd
import streamlit as st

from callgauge.calls.search import has_recordings
from callgauge.results.reading import TARGET, RunResults, leading_cells
from callgauge.runs.records import list_runs
from callgauge_dashboard.choices import say_how_to_add_recordings
from callgauge_dashboard.pages.predictions import accuracy, details, grid, side_by_side
from callgauge_dashboard.pages.predictions.shown import Shown
from callgauge_dashboard.results import (
    filtered_cell,
    model_name,
    plain_notes,
    results_of,
    target_name,
    tells_high_from_low,
)
from callgauge_dashboard.sidebar import IN_URL
from callgauge_dashboard.text import say, say_each
from callgauge_dashboard.view import View, the_home
from callgauge_dashboard.wording import UNITS, count, who, words

_SECTIONS = {
    "By task": accuracy.show_tasks,
    "Every rubric": accuracy.show_rubrics,
    "Every model": grid.show_grid,
    "Mistakes": details.show_mistakes,
    "What matters": details.show_importance,
    "More data": details.show_learning_curve,
    "Compare runs": side_by_side.show_two_runs,
    "Left out": details.show_left_out,
}


def show(view: View) -> None:
    runs = list_runs(the_home(), study=view.study.name)
    ready = runs[(runs["cells_done"] > 0) | (runs["status"] == "finished")].set_index("run")
    if ready.empty:
        _say_no_run(view, runs)
        return
    answer, choices = st.container(gap="xsmall"), st.columns([3, 3, 2])
    names = {int(run): f"Run {run}, {row.created_at:%Y-%m-%d}" for run, row in ready.iterrows()}
    found = results_of(view, choices[2].selectbox("Run", names, 0, names.__getitem__, "run", **IN_URL))
    if found.results.empty:
        with answer:
            say(f"Run {found.run} could not score any rubric.", "answer")
        say_each([*plain_notes(found), *(f"{each['what']}: {each['reason']}" for each in found.skipped)])
        return
    rivals, cell = _choose_model(found, choices)
    rows = filtered_cell(view, found.run, cell)
    with answer:
        if rows.empty:
            say("None of the calls that this model was tested on match the filters.", "answer")
            say("Widen or clear the filters in the sidebar.", "next")
            return
        say(_verdict(rows.iloc[0]), "answer")
        say(_context(found, rows.iloc[0], len(rivals)), "aside")
    say_each(plain_notes(found, rows.iloc[0]))
    shown = Shown(view, found, rivals, rows, names)
    for tab, section in zip(
        st.tabs(list(_SECTIONS), key="section", on_change="rerun", **IN_URL), _SECTIONS.values(), strict=True
    ):
        if tab.open:
            with tab:
                section(shown)


def _say_no_run(view: View, runs: pd.DataFrame) -> None:
    if runs["status"].isin(["queued", "running"]).any():
        say("The first run is under way, and has no results yet.", "answer")
        say("Watch it on the Runs page.", "next")
    elif view.ask_unfiltered(has_recordings) or view.study.attributes:
        say("Nothing has been predicted yet: this study has no run with results.", "answer")
        say("Launch one on the Runs page, or with `callgauge run`.", "next")
    else:
        say("Ratings are predicted from recordings, and this study has none.", "answer")
        say_how_to_add_recordings()


def _choose_model(found: RunResults, places: list[Any]) -> tuple[pd.DataFrame, int]:
    """The cells for one rubric, best first, and the chosen one of them."""
    leading = {target_name(row): row for row in leading_cells(found).itertuples()}
    target = leading[places[0].selectbox("Rubric", leading, key="target", **IN_URL)]
    overall = found.results[found.results["task"].isna()]
    rivals = overall[(overall[TARGET] == [getattr(target, name) for name in TARGET]).all(axis=1)]
    rivals = rivals.sort_values(
        ["picked_afterwards", found.spec["objective"]], ascending=False, kind="stable"
    )
    cells = {model_name(row): row.cell for row in rivals.itertuples()}
    if len(cells) == 1:
        places[1].selectbox("Model", cells, disabled=True)
        return rivals, int(target.cell)
    # The best differs between rubrics, so it is a choice of its own that stays when the rubric changes.
    best = f"The best of {len(cells)}"
    model = places[1].selectbox("Model", [best, *cells], key="model", **IN_URL)
    return rivals, int(cells.get(model, target.cell))


def _verdict(row: Any) -> str:
    what = f"how {who(row.role)} rate {words(row.rubric)}"
    right = f"It is exactly right for {row.accuracy:.0%} of {UNITS[row.level]}"
    if pd.notna(row.baseline):
        right += f", against {row.baseline:.0%} for always guessing the commonest answer"
    if pd.notna(row.human_accuracy):
        right += f" and {row.human_accuracy:.0%} for a human rater"
    if row.beats_baseline:
        return f"The model is better than guessing at predicting {what}. {right}."
    if tells_high_from_low(row):
        return (
            f"The model tells high from low in {what}, but is not clearly better than guessing at the exact "
            f"rating. {right}."
        )
    if row.accuracy > row.baseline:
        return (
            f"The model is not clearly better than guessing at predicting {what}. {right}. "
            "Its lead could be chance."
        )
    return f"The model is no better than guessing at predicting {what}. {right}."


def _context(found: RunResults, row: Any, rivals: int) -> str:
    unheard = {"caller": "callers", "call": "calls", "none": "recordings"}[row.group_by]
    tested = count(row.n, UNITS[row.level].removesuffix("s"))
    source = "" if unheard == UNITS[row.level] else f" from {unheard}"
    sentences = [f"{model_name(row)}, tested on {tested}{source} that were new to it."]
    if pd.notna(row.pearson):
        human = f", and a human rater's is {row.human_pearson:.2f}" if pd.notna(row.human_pearson) else ""
        sentences.append(
            f"Counting near misses, its correlation with the ratings is {row.pearson:.2f}{human}."
        )
    if row.picked_afterwards:
        sentences.append(f"It was picked afterwards as the best of {rivals}, which flatters its score.")
    leading = leading_cells(found)
    if len(leading) > 1:
        sentences.append(accuracy.rubrics_beaten(leading))
    return " ".join(sentences)

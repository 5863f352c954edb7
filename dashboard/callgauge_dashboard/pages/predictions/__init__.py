"""How well recordings predict the ratings."""

from typing import Any

import pandas as pd
import streamlit as st

from callgauge.results.frozen import TARGET, TargetName
from callgauge.results.left_out import why_nothing_scored
from callgauge.results.metrics import METRICS
from callgauge.results.reading import RunResults
from callgauge.results.stored_runs import scored_runs
from callgauge.results.verdicts import describe_errors, standing
from callgauge.runs.inventory import usable_features
from callgauge.runs.records import list_runs
from callgauge_dashboard import link
from callgauge_dashboard.choices import say_how_to_add_recordings
from callgauge_dashboard.pages.predictions import accuracy, details, grid, side_by_side
from callgauge_dashboard.pages.predictions.shown import Shown, best_cells
from callgauge_dashboard.results import filtered_results, model_name, plain_notes, results_of, target_name
from callgauge_dashboard.text import say, say_each
from callgauge_dashboard.view import View, the_home
from callgauge_dashboard.widgets import draw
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
    runs, of_target = (
        list_runs(the_home(), study=view.study.name),
        scored_runs(the_home(), study=view.study.name),
    )
    if not of_target:
        _say_no_run(view, runs)
        return
    answer, choices = st.container(gap="xsmall"), st.columns([3, 3, 2])
    scored = runs[runs["cells_scored"] > 0]
    names = {row.run: f"Run {row.run}, {row.created_at:%Y-%m-%d}" for row in scored.itertuples()}
    target, run = _choose_rubric_and_run(of_target, names, choices)
    found = results_of(view, run)
    rivals, cell = _choose_model(found, target, choices[1])
    rows = filtered_results(view, run, [cell]).results
    rows = rows[rows["cell"] == cell]
    shown_runs = dict.fromkeys([run, *sorted({numbers[0] for numbers in of_target.values()}, reverse=True)])
    shown = Shown(view, found, rivals, rows, names, best_cells(view, shown_runs).drop_duplicates(TARGET))
    with answer:
        if rows.empty:
            say("None of the calls that this model was tested on match the filters.", "answer")
            say("Widen or clear the filters in the sidebar.", "next")
            return
        say(_verdict(shown.overall), "answer")
        say(_context(shown), "aside")
    say_each(plain_notes(found, shown.overall))
    opened = link.pick("section", {name: name for name in _SECTIONS}, "tab")
    tabs = draw(st.tabs, list(_SECTIONS), **link.bound("section", opened))
    for tab, section in zip(tabs, _SECTIONS.values(), strict=True):
        if tab.open:
            with tab:
                section(shown)


def _say_no_run(view: View, runs: pd.DataFrame) -> None:
    if runs["status"].isin(["queued", "running"]).any():
        say("The first run is under way, and has no results yet.", "answer")
        say("Watch it on the Runs page.", "next")
    elif len(runs) and runs["cells_done"].iloc[0] == runs["cells"].iloc[0]:
        found = results_of(view, int(runs["run"].iloc[0]))
        say(f"Run {found.run} could not score any rubric.", "answer")
        say_each(why_nothing_scored(found.skipped, found.left_out))
    elif view.ask_of_calls(usable_features):
        say("Nothing has been predicted yet: this study has no run with results.", "answer")
        say("Launch one on the Runs page.", "next")
    else:
        say("Ratings are predicted from recordings, turns or transcripts, and this study has none.", "answer")
        say_how_to_add_recordings()


def _choose_rubric_and_run(
    of_target: dict[TargetName, list[int]], names: dict[int, str], places: list[Any]
) -> tuple[TargetName, int]:
    """Any run's rubrics are offered, so that a run of one rubric hides no other."""
    targets = {target_name(each): each for each in of_target}
    in_run = (
        name for name, each in targets.items() if (link.asked("run") or "") in map(str, of_target[each])
    )
    with places[0]:
        target = targets[link.select("Rubric", "target", list(targets), next(in_run, None))]
    with places[2]:
        return target, link.select("Run", "run", {run: names[run] for run in of_target[target]})


def _choose_model(found: RunResults, target: TargetName, place: Any) -> tuple[pd.DataFrame, int]:
    """The cells for one rubric, best first, and the chosen one of them."""
    overall = found.results[found.results["task"].isna()]
    rivals = overall[(overall[TARGET] == list(target)).all(axis=1)].assign(run=found.run)
    rivals = rivals.sort_values(
        ["picked_afterwards", found.spec["objective"]], ascending=False, kind="stable"
    )
    cells = {model_name(row): row.cell for row in rivals.itertuples()}
    if len(cells) == 1:
        return rivals, cells[place.selectbox("Model", cells, disabled=True)]
    # The best differs between rubrics, so it is a choice of its own that stays when the rubric changes.
    with place:
        model = link.select(
            "Model", "model", {"best": f"The best of {len(cells)}"} | {name: name for name in cells}
        )
    return rivals, int(cells.get(model, rivals["cell"].iloc[0]))


def _verdict(row: Any) -> str:
    what = f"how {who(row.role)} rate {words(row.rubric)}"
    return f"The model is {standing(row)} at predicting {what}. {describe_errors(row)}"


def _context(shown: Shown) -> str:
    row, rate, coefficient = shown.overall, METRICS["accuracy"].text, METRICS["pearson"].text
    unheard = {"caller": "callers", "call": "calls", "none": "recordings"}[row.group_by]
    tested = count(row.n, UNITS[row.level].removesuffix("s"))
    source = "" if unheard == UNITS[row.level] else f" from {unheard}"
    human = f" and {rate(row.human_accuracy)} for a human rater" if pd.notna(row.human_accuracy) else ""
    sentences = [
        f"{model_name(row)}, tested on {tested}{source} that were new to it.",
        f"It is exactly right for {rate(row.accuracy)}, against {rate(row.baseline)} for the commonest "
        f"answer{human}.",
    ]
    if pd.notna(row.pearson):
        human = f", and a human rater's is {coefficient(row.human_pearson)}" * pd.notna(row.human_pearson)
        sentences.append(f"Its correlation with the ratings is {coefficient(row.pearson)}{human}.")
    if row.picked_afterwards:
        sentences.append(f"It was picked afterwards as the best of {len(shown.rivals)}, which flatters it.")
    if len(shown.best) > 1 and not shown.view.filtered:
        sentences.append(accuracy.rubrics_beaten(shown.best))
    if shown.found.skipped:
        sentences.append("Parts of the run were skipped: “Left out” says which, and why.")
    return " ".join(sentences)

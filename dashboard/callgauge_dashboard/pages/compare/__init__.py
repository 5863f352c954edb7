"""Which of two versions, tasks or other groups is better, and what goes with that."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from callgauge.decisions import sentences
from callgauge.decisions.differences import NOTES
from callgauge.decisions.two_sides import Sides, group_sizes, leading_gap, measure_gaps, rating_gaps
from callgauge.features.measure_names import CALL_MEASURES
from callgauge.features.measure_summaries import can_be_measured
from callgauge.phrases import joined
from callgauge.ratings.overview import filter_choices
from callgauge.study.columns import further_columns
from callgauge_dashboard import link
from callgauge_dashboard.measuring import await_measures, measures_are_ready
from callgauge_dashboard.pages.compare.findings import show_findings
from callgauge_dashboard.pages.compare.gaps import chart_ratings, tabulate_measures, tabulate_ratings
from callgauge_dashboard.text import say
from callgauge_dashboard.view import View
from callgauge_dashboard.wording import count, title, words

_MOST_NAMED = 3


def show(view: View) -> None:
    answer, places = st.container(), st.columns(4)
    if not (sides := _choose_sides(view, answer, places)):
        return
    gaps, row = view.ask(rating_gaps, sides), None
    if len(gaps):
        rows = {sentences.rated_name(each): each for each in gaps.itertuples()}
        with places[3]:
            row = rows[link.select("Rubric", "rated", list(rows), list(rows)[leading_gap(gaps)])]
    with answer:
        say(sentences.verdict(row) if row else _without_ratings(view, sides), "answer")
        if row:
            say(sentences.basis(row))
    if row:
        chart_ratings(gaps, sides)
        tabulate_ratings(gaps, sides)
        say(sentences.LIKE_WITH_LIKE, "aside")
    if not view.ask_of_calls(can_be_measured):
        say(
            "With turns, transcripts or recordings, this page would also show what differs in the calls.",
            "aside",
        )
        return
    st.header("Measures")
    if await_measures(view) and len(measures := view.ask_of_measures(measure_gaps, sides)):
        if row:
            say(_clear_measures(measures, sides), "finding")
        tabulate_measures(measures, sides)
        say(sentences.MANY_MEASURES, "aside")
        if await_measures(view, "turn"):
            show_findings(view, sides, row)


def _choose_sides(view: View, answer: Any, places: Sequence[Any]) -> Sides | None:
    known = view.ask_of_calls(filter_choices)
    values = {"system_version": known.system_versions, "task": known.tasks, "batch": known.batches}
    columns = [name for name, each in values.items() if len(each) > 1] + view.ask_of_calls(further_columns)
    if not columns:
        with answer:
            say(
                "There is nothing to compare yet: the calls do not differ in version, task or batch.",
                "answer",
            )
            say("Give the calls a column such as system_version, and upload them on the Runs page.", "next")
        return None
    with places[0]:
        by = link.select("Compare by", "by", {name: title(name) for name in columns})
    if len(groups := list(view.ask(group_sizes, by))) < 2:
        with answer:
            which = "The calls that match these filters" if view.filtered else "The calls"
            say(f"{which} do not differ in {words(by)}. Compare by something else.", "answer")
        return None
    # Versions and batches are in the order of time, and it is the latest that is in question.
    first, second = groups[-2:] if by in ("system_version", "batch") else groups[:2]
    if link.asked("candidate") == first:
        first, second = second, first
    with places[1]:
        baseline = link.select("Baseline", "baseline", groups, first)
    with places[2]:
        others = [name for name in groups if name != baseline]
        candidate = link.select("Candidate", "candidate", others, first if baseline == second else second)
    return Sides(by, baseline, candidate)


def _without_ratings(view: View, sides: Sides) -> str:
    opening = f"No rubric has ratings of both {sides.baseline} and {sides.candidate}."
    if measures_are_ready(view) and len(measures := view.ask_of_measures(measure_gaps, sides)):
        return f"{opening} {_clear_measures(measures, sides)}"
    return opening


def _clear_measures(measures: pd.DataFrame, sides: Sides) -> str:
    tested, clear = measures[measures["low"].notna()], measures[measures["clear"]]
    if tested.empty:
        return " ".join(["No measure can be compared.", *(NOTES[note] for note in measures["notes"].iloc[0])])
    if clear.empty:
        return f"Of {count(len(tested), 'measure')}, none clearly differs."
    good_or_bad = [
        (CALL_MEASURES[row.measure], row) for row in clear.itertuples() if CALL_MEASURES[row.measure].worse
    ]
    ways: dict[str, list[str]] = {}
    for measure, row in good_or_bad:
        way = "worse" if (row.difference > 0) == (measure.worse == "higher") else "better"
        ways.setdefault(way, []).append(measure.title.lower())
    named = [f"{way} on {_some(names)}" for way, names in sorted(ways.items())]
    verb = "differs" if len(clear) == 1 else "differ"
    differ = f"Of {count(len(tested), 'measure')}, {len(clear)} clearly {verb}."
    return differ + (f" {sides.candidate} is {'; and '.join(named)}." if named else "")


def _some(names: list[str]) -> str:
    left = len(names) - _MOST_NAMED
    return joined([*names[:_MOST_NAMED], f"{left} more"] if left > 1 else names)

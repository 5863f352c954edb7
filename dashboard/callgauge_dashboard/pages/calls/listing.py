"""The list of calls."""

from typing import Any

import pandas as pd
import streamlit as st

from callgauge.calls.search import CallList, Order, describe_calls, search_calls
from callgauge.colours import MODEL, ROLE_COLOURS
from callgauge.features.measure_names import CALL_MEASURES, HEADLINE_MEASURES
from callgauge.features.measure_summaries import can_be_measured, measure_summary, named_calls, with_measures
from callgauge.ratings.distributions import rating_distributions
from callgauge.study.studies import Rubric
from callgauge_dashboard import charts, link
from callgauge_dashboard.measuring import await_measures
from callgauge_dashboard.pages.calls.predictors import Predictor, predictors
from callgauge_dashboard.paging import page_of
from callgauge_dashboard.results import worth
from callgauge_dashboard.tables import offer_download, show_table
from callgauge_dashboard.text import say, say_each
from callgauge_dashboard.view import View, the_home
from callgauge_dashboard.wording import ROLES, answer_names, clock, count, title, who, words

LIST_CHOICES = ("search", "rated", "sort", link.PAGE_KEY)
"""Their keys in the address, where they wait while one call is open."""


def show_list(view: View) -> str | None:
    """Returns the call that was just picked."""
    answer, places = st.container(), st.columns(3)
    with places[0]:
        text = link.search("Search", "search", placeholder="Call, caller or spoken words")
    given = view.ask_unfiltered(rating_distributions)
    rated = {f"{title(row.rubric)}, by {who(row.role)}": row for row in given.itertuples()}
    rubric, role, predictor = None, "caller", None
    if rated:
        with places[1]:
            chosen = rated[link.select("Rubric", "rated", list(rated))]
        rubric, role = view.study.rubric(chosen.rubric), chosen.role
        fitting = (
            each for each in predictors(view) if (each.result.rubric, each.result.role) == (rubric.name, role)
        )
        predictor = next(fitting, None)
    measured = view.ask_of_measures(measure_summary)["measure"].tolist() if await_measures(view) else []
    # A link may name a measure before it is worked out.
    to_come = list(CALL_MEASURES) if view.ask_of_calls(can_be_measured) else []
    orders = _orders(rubric) | _orders_by_measure(measured or to_come)
    with places[2]:
        order = orders[link.select("Sort", "sort", list(orders))]
    if order.measure and not measured:
        order = Order("name")
    cell = predictor and int(predictor.result.cell)
    query = {"rubric": rubric and rubric.name, "role": role, "cell": cell, "order": order}
    found = view.ask_of_measures(search_calls, text, **query)
    with answer:
        say(_summary(found, rubric, role, bool(text) or view.filtered), "answer")
    if found.calls.empty:
        return None
    if rubric:
        _chart(found.tally, rubric, role)
        if rubric.ordered and (found.calls["rated"] % 1 > 0).any():
            say(
                "Of a call's several ratings, the chart takes the middle one, and the table the average.",
                "aside",
            )
        if order.by == "predicted" and found.calls["predicted"].isna().all():
            say("Nothing is predicted for this rubric yet. Launch a run on the Runs page.", "next")
    say_each(_provenance(found, predictor))
    shown = list(
        dict.fromkeys(name for name in (order.measure, *HEADLINE_MEASURES) if name and name in measured)
    )
    with page_of(len(found.calls)) as rows:
        listed = describe_calls(the_home(), found.calls.iloc[rows])
        listed = with_measures(the_home(), listed, study=view.study.name) if measured else listed
        picked = _tabulate(listed, rubric, role, shown[: 1 if rubric else 3])
    about = {"Rubric": rubric.name, "Role": role} if rubric else {}
    offer_download(
        "Calls", lambda: _every_call(view, found, rubric, measured), "Download the whole list", about
    )
    return picked


def _every_call(view: View, found: CallList, rubric: Rubric | None, measured: list[str]) -> pd.DataFrame:
    """In the list's order."""
    rows = found.calls.merge(named_calls(the_home(), study=view.study.name), on="id")
    rows = with_measures(the_home(), rows, study=view.study.name) if measured else rows
    if rubric and not rubric.ordered:
        rows = rows.assign(**{name: rows[name].map(rubric.classes) for name in ("rated", "predicted")})
    return rows[["call_id", "task", "system_version", *(["rated", "predicted"] if rubric else []), *measured]]


def _orders_by_measure(names: list[str]) -> dict[str, Order]:
    return {
        f"{CALL_MEASURES[name].title}, {end} first": Order("measure", end == "highest", measure=name)
        for name in names
        for end in ("highest", "lowest")
    }


def _orders(rubric: Rubric | None) -> dict[str, Order]:
    orders = {}
    if rubric and rubric.ordered:
        orders = {
            f"{end} {by} first": Order(by, end == "Highest")
            for end in ("Lowest", "Highest")
            for by in ("rated", "predicted")
        }
    elif rubric:
        orders = {
            f"{by.capitalize()} “{label}” first": Order(by, True, code)
            for by in ("rated", "predicted")
            for code, label in rubric.classes.items()
        }
    return orders | {"Newest first": Order("date", True), "By id": Order("name")}


def _summary(found: CallList, rubric: Rubric | None, role: str, narrowed: bool) -> str:
    total = len(found.calls)
    if not total:
        return (
            "No call matches. Try other words, or wider filters."
            if narrowed
            else "This study has no calls yet."
        )
    opening = (
        f"{count(total, 'call')} {'matches' if total == 1 else 'match'}."
        if narrowed
        else f"The study has {count(total, 'call')}."
    )
    tally = found.tally
    if rubric is None or not tally["rated"].any():
        return opening
    tied = found.calls["tied"].sum()
    rated = f"Of the {tally['rated'].sum() + tied:,} that {who(role)} rated on {words(rubric.name)}"
    if not rubric.ordered:
        top = tally.loc[tally["rated"].idxmax()]
        largest = f"the largest group is “{rubric.classes[top.code]}”, with {top.rated:,}"
        return f"{opening} {rated}, {largest}." + (f" On {tied:,} the raters are tied." if tied else "")
    lower_half = tally.head(len(tally) // 2)
    below = f"{lower_half['code'].iloc[-1]}{' or lower' if len(lower_half) > 1 else ''}"
    return f"{opening} {rated}, {lower_half['rated'].sum() or 'none':} got {below}."


def _chart(tally: pd.DataFrame, rubric: Rubric, role: str) -> None:
    kinds = {"rated": f"Rated by {who(role)}", "predicted": "Not rated: predicted"}
    kinds = {name: kind for name, kind in kinds.items() if tally[name].any()}
    if not kinds:
        return
    names = answer_names(rubric)
    bars = tally.melt("code", list(kinds), "kind", "calls")
    bars = bars.assign(answer=bars["code"].map(names), kind=bars["kind"].map(kinds))
    colours = [ROLE_COLOURS[role] if name == "rated" else MODEL for name in kinds]
    look = charts.series("kind", list(kinds.values()), colours, [])
    spec = {
        "mark": {"type": "bar", "cornerRadiusEnd": 2},
        "encoding": {
            "x": charts.names_across("answer", names.values()),
            "xOffset": look["offset"],
            "y": charts.numbers_on_axis("calls", "Calls", tickCount=3, tickMinStep=1),
            "color": look["color"],
            "tooltip": charts.tooltip(kind="Source", answer="Answer", calls=("Calls", ",")),
        },
    }
    charts.draw(bars, spec, "Calls with each rating", height=90)


def _provenance(found: CallList, predictor: Predictor | None) -> list[str]:
    notes = []
    if predictor:
        source = f"Predictions are from run {predictor.run}. Its model is {worth(predictor.result)}."
        notes = [source, *predictor.notes]
    if found.calls["estimated"].any():
        notes.append(
            "Estimates are a trained model's scores for calls that nobody rated. No average includes them."
        )
    return notes


def _tabulate(rows: pd.DataFrame, rubric: Rubric | None, role: str, measures: list[str]) -> str | None:
    form = ".1f"
    if rubric and not rubric.ordered:
        form = ""
        rows = rows.assign(
            rated=rows["rated"].map(rubric.classes).astype(object).mask(rows["tied"], "(tied)"),
            predicted=rows["predicted"].map(rubric.classes),
        )
    rows = rows.assign(
        # Where a call is named by its recording's URL, only the end tells one from another.
        short=rows["call"].str.replace(r"^https?://[^?]*/(?=[^/?])", "\N{HORIZONTAL ELLIPSIS}/", regex=True),
        length=rows["seconds"].map(clock, na_action="ignore"),
        estimate=rows["predicted"].where(rows["estimated"]),
        predicted=rows["predicted"].mask(rows["estimated"]),
    )
    columns: dict[str, Any] = {
        "short": "Call",
        "task": "Task",
        "system_version": "Version",
        "started_at": ("Date", "%Y-%m-%d"),
        "length": ("Length", "s"),
        "rated": (f"{ROLES[role]}' rating", form),
        "predicted": ("Model's prediction", form),
        "estimate": ("Model's estimate", form),
    }
    for name in measures:
        rows[name] = rows[name].astype(float).map(CALL_MEASURES[name].text, na_action="ignore")
        columns[name] = (CALL_MEASURES[name].title, "s")
    return show_table("Calls", rows, columns, pick="call", download=False)

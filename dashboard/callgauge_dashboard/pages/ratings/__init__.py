"""How each rubric was answered, by whom, and whether raters agree."""

from collections.abc import Iterable
from typing import Any

import pandas as pd
import streamlit as st

from callgauge.colours import NEUTRAL
from callgauge.decisions.comparison import compare
from callgauge.phrases import joined
from callgauge.ratings.agreement import agreement
from callgauge.ratings.distributions import rating_distributions, rating_shares
from callgauge.study.studies import Rubric
from callgauge_dashboard import charts
from callgauge_dashboard.choices import choose_rubric, say_no_ratings
from callgauge_dashboard.pages.ratings.judges import show_judges
from callgauge_dashboard.tables import show_table
from callgauge_dashboard.text import say
from callgauge_dashboard.view import View
from callgauge_dashboard.wording import (
    ROLES,
    answer_names,
    capital,
    count,
    on_scale,
    title,
    who,
    words,
)

# Krippendorff's own thresholds for alpha.
_TENTATIVE, _RELIABLE = 0.667, 0.8
_ENOUGH_ITEMS = 10
_MOST_ANSWER_COLUMNS = 11


def show(view: View) -> None:
    distributions = view.ask(rating_distributions)
    if distributions.empty:
        say_no_ratings(view)
        show_judges(view, None)
        return
    answer = st.container()
    rubric = choose_rubric(view, distributions["rubric"].unique().tolist())
    given = distributions[distributions["rubric"] == rubric.name]
    with answer:
        say(_summary(view, rubric, given[given["task"].isna()]), "answer")
    if rubric.question:
        say(f"Raters were asked: {rubric.question}", "aside")
    shares = view.ask(rating_shares)
    shares = shares[shares["rubric"] == rubric.name]
    _chart_shares(rubric, shares)
    _tabulate(view, rubric, given)
    _show_agreement(rubric, view.ask(agreement))
    show_judges(view, rubric)


def _summary(view: View, rubric: Rubric, overall: pd.DataFrame) -> str:
    rows = list(overall.itertuples())
    if not rubric.ordered:
        said = (
            f"{who(row.role)} most often answer “{max(row.counts, key=row.counts.get)}” "
            f"({max(row.counts.values()) / row.n:.0%})"
            for row in rows
        )
        return f"Asked about {words(rubric.name)}, {joined(said)}."
    first, *others = rows
    sentence = f"{ROLES[first.role]} rate {words(rubric.name)} {on_scale(first.mean, rubric)} on average"
    if not others:
        return f"{sentence}, over {count(first.n, 'rating')}."
    sentence += f"; {joined(f'{who(row.role)} give it {row.mean:.1f}' for row in others)}."
    gaps = view.ask(compare, "role", rubric=rubric.name)
    if gaps.empty:
        return f"{sentence} They rated different calls."
    gap = gaps.loc[(gaps["against"] == "expert").idxmax()]
    both = f"On the {count(gap.n, 'call')} that {who(gap.group)} and {who(gap.against)} both rated"
    if not gap.clear:
        return f"{sentence} {both}, they do not clearly differ."
    side = "higher" if gap.difference > 0 else "lower"
    return f"{sentence} {both}, {who(gap.group)} are {abs(gap.difference):.1f} {side}."


def _chart_shares(rubric: Rubric, shares: pd.DataFrame) -> None:
    names = dict(zip(rubric.classes.values(), answer_names(rubric).values(), strict=True))
    shares = shares.assign(who=shares["role"].map(ROLES), answer=shares["value"].map(names))
    look = charts.by_role(shares["role"])

    def bars(field: str, order: Iterable[str], room: int) -> charts.Spec:
        return {
            "mark": {"type": "bar", "cornerRadiusEnd": 2},
            "encoding": {
                "x": charts.names_across(field, order, room),
                "xOffset": look["offset"],
                "y": charts.numbers_on_axis("share", None, format=".0%", tickCount=4),
                "color": look["color"],
                "tooltip": charts.tooltip(
                    who="Rated by", answer="Answer", share=("Share", ".0%"), n=("Ratings", ",")
                ),
            },
        }

    spec = bars("answer", names.values(), 800)
    spec["encoding"]["y"]["title"] = "Share of ratings"
    charts.draw(shares[shares["task"].isna()], spec, "How often each answer was given", height=190)
    tasks = shares.groupby("task")["n"].sum().nlargest(charts.MOST_ROWS // 2).index
    if len(tasks) > 1:
        across, room = (4, 190) if sum(map(len, names)) < 16 else (2, 300)
        of_tasks = shares[shares["task"].isin(tasks)]
        panel = bars("value", names, room)
        panel["encoding"]["color"] = look["color"] | {"legend": None}
        panel["encoding"]["y"]["scale"] = {"domain": [0, of_tasks["share"].max()]}
        # Columns stack on a phone, which one chart of panels would not.
        places = [place for _ in range(0, len(tasks), across) for place in st.columns(across)]
        for place, (task, part) in zip(places, of_tasks.groupby("task"), strict=False):
            with place.container(gap="xxsmall"):
                say(str(task), "question")
                charts.draw(part, panel, "The same for one task", height=100)


def _tabulate(view: View, rubric: Rubric, given: pd.DataFrame) -> None:
    given = given.sort_values("task", na_position="first", kind="stable")
    columns: dict[str, Any] = {
        "task": "Task",
        "who": "Rated by",
        "n": ("Ratings", ","),
        "mean": ("Average", ".2f"),
    }
    table = given.assign(who=given["role"].map(ROLES))
    if given["task"].notna().any():
        table["task"] = given["task"].fillna(view.all_tasks)
    if len(rubric.classes) <= _MOST_ANSWER_COLUMNS:
        for code, name in answer_names(rubric).items():
            table[f"share {code}"] = [
                row.counts.get(rubric.classes[code], 0) / row.n for row in given.itertuples()
            ]
            columns[f"share {code}"] = (f"Gave {code}" if rubric.ordered else name, ".0%")
    show_table("Ratings", table, columns, about={"Rubric": rubric.name})


def _verdict(alpha: float) -> str:
    if pd.isna(alpha):
        return "undefined"
    return "good" if alpha >= _RELIABLE else "fair" if alpha >= _TENTATIVE else "low"


def _show_agreement(rubric: Rubric, table: pd.DataFrame) -> None:
    st.header("Do raters agree?")
    table = table[table["items"] > 0]
    meanings = {
        "good": "so one rating can be relied on",
        "fair": "so one rating is only a rough guide",
        "low": f"so rely on the {'average' if rubric.ordered else 'majority'} of several raters, not on one",
        "undefined": "since their answers never vary",
    }
    found = [
        f"Agreement among {who(row.role)} on {words(rubric.name)} is {_verdict(row.krippendorff_alpha)}"
        + (
            f", {meanings[_verdict(row.krippendorff_alpha)]}."
            if row.items >= _ENOUGH_ITEMS
            else f" so far, but with only {row.items} rated twice it is too early to say."
        )
        for row in table[table["rubric"] == rubric.name].itertuples()
    ]
    unknown = (
        f"Agreement on {words(rubric.name)} is unknown: no call has two ratings from one kind of rater. "
        "Have two experts rate the first calls on the Rate page."
    )
    say(" ".join(found) or unknown, "finding")
    if table.empty:
        return
    table = table.assign(
        name=table["rubric"].map(title),
        who=table["role"].map(ROLES),
        verdict=table["krippendorff_alpha"].map(_verdict).map(capital),
    )
    if len(defined := table.dropna(subset="krippendorff_alpha")):
        _chart_agreement(defined.nlargest(charts.MOST_ROWS, "krippendorff_alpha"))
    show_table(
        "Agreement",
        table,
        {
            "name": "Rubric",
            "who": "Rated by",
            "verdict": "Agreement",
            "items": ("Rated twice or more", ","),
            "raters": ("Raters", ","),
            "krippendorff_alpha": ("Krippendorff's alpha", ".3f"),
            "fleiss_kappa": ("Fleiss' kappa", ".3f"),
            "icc": ("ICC(1,1)", ".3f"),
            "human_accuracy": ("One rater matches the others", ".0%"),
        },
    )


def _chart_agreement(table: pd.DataFrame) -> None:
    look = charts.by_role(table["role"])
    reach = (min(0, table["krippendorff_alpha"].min()), 1)
    axis = charts.numbers_on_axis(
        "krippendorff_alpha",
        "Krippendorff's alpha",
        reach,
        tickCount=5,
    )
    marks = [
        {"krippendorff_alpha": _TENTATIVE, "word": "fair"},
        {"krippendorff_alpha": _RELIABLE, "word": "good"},
    ]
    word = {"type": "text", "y": -7, "align": "left", "dx": 2, "fontSize": 13, "color": NEUTRAL}
    thresholds = [
        {"mark": {"type": "rule", "strokeDash": [4, 3], "color": NEUTRAL}},
        {"mark": word, "encoding": {"text": {"field": "word"}}},
    ]
    bars = {
        "mark": {"type": "bar", "cornerRadiusEnd": 3},
        "encoding": {
            "y": charts.names_on_axis("name", table["name"]),
            "yOffset": look["offset"],
            "color": look["color"],
            "tooltip": charts.tooltip(name="Rubric", who="Rated by", krippendorff_alpha=("Alpha", ".3f")),
        },
    }
    spec = {"encoding": {"x": axis}, "layer": [bars, {"data": {"values": marks}, "layer": thresholds}]}
    height = table["name"].nunique() * (12 + 14 * table["role"].nunique())
    charts.draw(table, spec, "Agreement on each rubric", height=height)
    say("An alpha of 0 is chance, and 1 is perfect agreement.", "aside")

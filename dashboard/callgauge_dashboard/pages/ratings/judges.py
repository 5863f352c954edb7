"""Automatic judges, beside the people who rated the same calls."""

import pandas as pd
import streamlit as st

from callgauge.ratings.judging import judges
from callgauge.study.studies import Rubric
from callgauge_dashboard.tables import Columns, intervals, show_table
from callgauge_dashboard.text import say
from callgauge_dashboard.view import View
from callgauge_dashboard.wording import ROLES, title, who, words

_COLUMNS: Columns = {
    "rater": "Judge",
    "name": "Rubric",
    "who": "Against",
    "n": ("Both rated", ","),
    "pearson": ("Correlation", ".2f"),
    "human_pearson": ("One person's correlation", ".2f"),
    "accuracy": ("Exactly right", ".0%"),
    "human_accuracy": ("One person exactly right", ".0%"),
    "bias": ("Judge minus people", "+z.2f"),
    "interval": ("95% interval", "+z.2f"),
}


def show_judges(view: View, rubric: Rubric | None) -> None:
    if (table := view.ask(judges)).empty:
        return
    st.header("Automatic judges")
    own = table[(table["rubric"] == rubric.name) & (table["n"] > 0)] if rubric else table[:0]
    if rubric and len(own):
        said = [each for _, row in own.head(3).iterrows() if (each := _clause(row, rubric))]
        say(f"On {words(rubric.name)}, {'; '.join(said) or 'too few calls were rated by both'}.", "finding")
    rows = table.assign(
        name=table["rubric"].map(title),
        who=table["role"].map(ROLES).fillna("Nobody yet"),
        interval=intervals(table.rename(columns={"bias_low": "low", "bias_high": "high"})),
    )
    show_table("Judges", rows, _COLUMNS)
    say(
        "A judge's scores are in no average. One person is set against the others on the same calls.", "aside"
    )


def _clause(row: pd.Series, rubric: Rubric) -> str:
    if rubric.ordered and pd.notna(row.pearson):
        human = (
            f", and one of them {row.human_pearson:.2f} with the rest" if pd.notna(row.human_pearson) else ""
        )
        return f"{row['rater']} correlates {row.pearson:.2f} with {who(row.role)}{human}"
    if pd.isna(row.accuracy):
        return ""
    human = f", and one of them in {row.human_accuracy:.0%}" if pd.notna(row.human_accuracy) else ""
    return f"{row['rater']} matches {who(row.role)} in {row.accuracy:.0%} of cases{human}"

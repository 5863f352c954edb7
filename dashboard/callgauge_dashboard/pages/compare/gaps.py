"""The chart and tables of the differences between two groups."""

from collections.abc import Sequence

import pandas as pd

from callgauge.colours import NEUTRAL
from callgauge.decisions import sentences
from callgauge.decisions.differences import NOTES
from callgauge.decisions.two_sides import Sides
from callgauge.features.measure_names import CALL_MEASURES, Measure
from callgauge_dashboard import charts
from callgauge_dashboard.tables import offer_download, show_table
from callgauge_dashboard.text import say_each
from callgauge_dashboard.wording import ROLES, title

_DOWNLOADED = ["n_against", "n", "mean_against", "mean", "difference", "low", "high", "p_value", "clear"]


def chart_ratings(gaps: pd.DataFrame, sides: Sides) -> None:
    """Points on a scale and shares of a label have a chart each."""
    known = gaps[gaps["low"].notna()]
    for is_label, rows in known.groupby(known["label"].notna()):
        names = rows["rubric"].map(title) + (": " + rows["label"] if is_label else "")
        rows = rows[["role", "difference", "low", "high"]].assign(name=names, who=rows["role"].map(ROLES))
        order = rows["name"].unique()[: charts.MOST_ROWS]
        look, form = charts.by_role(rows["role"]), ".0%" if is_label else ".2~f"
        reach = 1.05 * max(rows["high"].max(), -rows["low"].min(), 0.01)
        axis = charts.numbers_on_axis(
            "difference",
            f"{sides.candidate} minus {sides.baseline}",
            (-reach, reach),
            tickCount=5,
            format=form,
        )
        dots = {
            "encoding": {
                "y": charts.names_on_axis("name", order, grid=True, tickBand="extent"),
                "yOffset": look["offset"],
                "tooltip": charts.tooltip(name="Rubric", who="Rated by", difference=("Difference", form)),
            },
            "layer": charts.dots_with_intervals("x", axis, look),
        }
        zero = {"mark": {"type": "rule", "color": NEUTRAL}, "encoding": {"x": {"datum": 0}}}
        height = len(order) * (16 + 10 * rows["role"].nunique())
        charts.draw(
            rows[rows["name"].isin(order)],
            {"layer": [dots, zero]},
            "Difference on each rubric",
            height=height,
        )


def tabulate_ratings(gaps: pd.DataFrame, sides: Sides) -> None:
    units = [
        sentences.rating_unit(row)._replace(title=sentences.rated_name(row)) for row in gaps.itertuples()
    ]
    _tabulate("Rubric", gaps, units, sides, ["rubric", "role", "label"])


def tabulate_measures(gaps: pd.DataFrame, sides: Sides) -> None:
    gaps = gaps.sort_values("clear", ascending=False, kind="stable")
    _tabulate("Measure", gaps, [CALL_MEASURES[name] for name in gaps["measure"]], sides, ["measure"])


def _tabulate(
    subject: str, gaps: pd.DataFrame, units: Sequence[Measure], sides: Sides, keys: list[str]
) -> None:
    """Each row is in its own unit, so the page has words and the download has numbers."""
    rows = [
        (unit.title, sentences.standing(row), unit.text(row.mean_against), unit.text(row.mean))
        + (
            (None, None)
            if pd.isna(row.low)
            else (unit.change(row.difference), unit.interval(row.low, row.high))
        )
        for unit, row in zip(units, gaps.itertuples(), strict=True)
    ]
    columns: dict[str, str | tuple[str, str]] = {
        "name": subject,
        "standing": "Verdict",
        "baseline": (sides.baseline, "s"),
        "candidate": (sides.candidate, "s"),
        "difference": ("Difference", "s"),
        "interval": ("95% interval", "s"),
    }
    name = f"{subject}s compared"
    show_table(name, pd.DataFrame(rows, columns=list(columns)), columns, download=False)
    offer_download(name, lambda: gaps[[*keys, "against", "group", *_DOWNLOADED]], about={"By": sides.by})
    say_each([NOTES[note] for note in gaps["notes"].explode().dropna().unique()])

"""How much there is, what is rated best and worst, and what has changed."""

from typing import Any

import pandas as pd
import streamlit as st

from callgauge.decisions.comparison import compare_first_role, rubric_means
from callgauge.decisions.differences import NOTES
from callgauge.decisions.sentences import why_not_plain
from callgauge.features.measure_summaries import can_be_measured, measure_summary
from callgauge.phrases import joined
from callgauge.ratings.overview import filter_choices, task_overview
from callgauge.study.studies import Rubric
from callgauge_dashboard import charts, link
from callgauge_dashboard.choices import CHOICE_WIDTH, say_how_to_add_recordings, say_no_ratings
from callgauge_dashboard.measuring import await_measures, measures_are_ready
from callgauge_dashboard.pages.overview.measures import headline, tabulate_measures
from callgauge_dashboard.pages.overview.tasks import show_worst_task
from callgauge_dashboard.tables import intervals, show_table
from callgauge_dashboard.text import say, show_facts
from callgauge_dashboard.view import View
from callgauge_dashboard.wording import ROLES, formatted, on_scale, title, who, words

_GROUPINGS = {"system_version": "System version", "batch": "Batch"}


def show(view: View) -> None:
    tasks, means = view.ask(task_overview), view.ask(rubric_means)
    total = tasks.iloc[0]
    summary = view.ask_of_measures(measure_summary) if measures_are_ready(view) else None
    if means.empty and summary is not None and (measured := headline(summary)):
        say(
            f"{'No ratings match these filters' if view.filtered else 'Nothing is rated yet'}. {measured}",
            "answer",
        )
    elif means.empty:
        say_no_ratings(view)
    else:
        say(_best_and_worst(view, means), "answer")
    recorded = f"{total.hours:,.1f} hours" if total.hours >= 1 else f"{60 * total.hours:.0f} min"
    totals = {"Calls": f"{total.calls:,}", "Recorded": recorded if total.recorded_calls else "None"}
    show_facts(totals | {"Raters": f"{total.raters:,}", "Ratings": f"{total.ratings:,}"}, large=True)
    if not means.empty:
        _chart_means(view, means)
    if total.calls and not total.recorded_calls and not view.ask_of_calls(can_be_measured):
        say("These calls have no recordings to play.")
        say_how_to_add_recordings()
    if len(tasks) > 1:
        st.header("Tasks")
        if len(tasks) > 2:
            show_worst_task(view, means, None if summary is None else summary["measure"].tolist())
        unit, each_hour = ("Hours", 1) if total.hours >= 10 else ("Minutes", 60)
        of_recordings = {"recorded_calls": ("With a recording", ","), "length": (unit, ",.1f")}
        show_table(
            "Tasks",
            tasks.assign(task=tasks["task"].fillna(view.all_tasks), length=tasks["hours"] * each_hour),
            {
                "task": "Task",
                "calls": ("Calls", ","),
                **(of_recordings if total.recorded_calls else {}),
                "raters": ("Raters", ","),
                "ratings": ("Ratings", ","),
            },
        )
    if not means.empty:
        _show_change(view, means)
    if view.ask_of_calls(can_be_measured):
        st.header("Measures")
        if await_measures(view):
            if summary is None:
                st.rerun()  # They were stored while this page was being drawn.
            if len(summary):
                tabulate_measures(view, summary)


def _best_and_worst(view: View, means: pd.DataFrame) -> str:
    scales = means[means["label"].isna()]
    of_any = scales if len(scales) else means
    by_role = [list(of_any[of_any["role"] == role].itertuples()) for role in ROLES]
    views = [_view_of_role(view, rows) for rows in by_role if rows][:2]
    if [unsure for _, unsure in views] == [True, True]:
        return f"{views[0][0]}. {views[1][0]}. Both orders are uncertain."
    return " ".join(f"{said}{', though that order is uncertain' * unsure}." for said, unsure in views)


def _view_of_role(view: View, rows: list[Any]) -> tuple[str, bool]:
    """A sentence without its full stop, and whether the order that it gives is uncertain."""
    role = rows[0].role
    if pd.notna(rows[0].label):
        top = max((row for row in rows if row.rubric == rows[0].rubric), key=lambda row: row.mean)
        answered = f"{who(role)} most often answer “{top.label}” ({top.mean:.0%})"
        return f"Asked about {words(top.rubric)}, {answered}", False

    def place(row: Any, value: float) -> float:
        points = list(view.study.rubric(row.rubric).classes)
        return (value - points[0]) / (points[-1] - points[0])

    def score(row: Any) -> str:
        return on_scale(row.mean, view.study.rubric(row.rubric))

    rows.sort(key=lambda row: place(row, row.mean))
    worst, best = rows[0], rows[-1]
    if len(rows) == 1:
        return f"{ROLES[role]} rate {words(best.rubric)} {score(best)} on average", False
    apart = place(best, best.low) > place(worst, worst.high)
    return (
        f"{ROLES[role]} rate {words(best.rubric)} highest ({score(best)}) and {words(worst.rubric)} "
        f"lowest ({score(worst)})"
    ), not apart


def _mean_axis(rubric: Rubric, share_title: str) -> charts.Spec:
    if not rubric.ordered:
        return charts.numbers_on_axis("mean", share_title, format=".0%", tickCount=6)
    points = list(rubric.classes)
    name = f"Average rating, from {rubric.low} to {rubric.high}"
    ticks = {"tickCount": min(len(points) - 1, 10), "tickMinStep": 1, "format": "d"}
    return charts.numbers_on_axis("mean", name, (points[0], points[-1]), **ticks)


def _tips(form: str, **names: str) -> list[charts.Spec]:
    return charts.tooltip(**names, who="Rated by", mean=("Average", form), n=("Ratings", ","))


def _chart_means(view: View, means: pd.DataFrame) -> None:
    """Rubrics on one scale share a chart. A rubric of labels has its own, of their shares."""
    together: dict[object, list[Rubric]] = {}
    for rubric in map(view.study.rubric, means["rubric"].unique()):
        together.setdefault((rubric.low, rubric.high) if rubric.ordered else rubric.name, []).append(rubric)
    for rubrics in together.values():
        first, rows = rubrics[0], means[means["rubric"].isin([rubric.name for rubric in rubrics])]
        rows = rows.assign(name=rows["label"].fillna(rows["rubric"].map(title)), who=rows["role"].map(ROLES))
        leading = rows.sort_values("role", key=lambda roles: roles.map(list(ROLES).index), kind="stable")
        order = leading.drop_duplicates("name").nlargest(charts.MOST_ROWS, "mean")["name"]
        look = charts.by_role(rows["role"])
        axis = _mean_axis(first, words(first.name).capitalize())
        spec = {
            "encoding": {
                "y": charts.names_on_axis("name", order, grid=True, tickBand="extent"),
                "yOffset": look["offset"],
                "tooltip": _tips(".2f" if first.ordered else ".0%", name="Rubric"),
            },
            "layer": charts.dots_with_intervals("x", axis, look),
        }
        height = len(order) * (16 + 10 * rows["role"].nunique())
        charts.draw(rows[rows["name"].isin(order)], spec, "Average rating of each rubric", height=height)
    say(
        "Lines are 95% intervals: where the average would probably lie with many more calls. "
        "A dot with no line rests on too few. Rejected and excluded work is not counted.",
        "aside",
    )


def _show_change(view: View, means: pd.DataFrame) -> None:
    choices = view.ask_of_calls(filter_choices)
    sizes = {"system_version": len(choices.system_versions), "batch": len(choices.batches)}
    groupings = [name for name, size in sizes.items() if size > 1]
    st.header("Change over versions and batches")
    if not groupings:
        say("Once the study has a second system version or batch, changes between them show here.", "aside")
        return
    finding = st.container()
    measures = {
        title(row.rubric) + ("" if pd.isna(row.label) else f": {row.label}"): row
        for row in means.itertuples()
    }
    with st.container(horizontal=True):
        measure = measures[link.select("Rubric", "measure", list(measures), width=CHOICE_WIDTH)]
        by = link.select(
            "Compare by", "by", {name: _GROUPINGS[name] for name in groupings}, width=CHOICE_WIDTH
        )
    rubric = view.study.rubric(measure.rubric)

    def of_measure(table: pd.DataFrame) -> pd.DataFrame:
        table = table[(table["rubric"] == rubric.name) & (rubric.ordered | (table["label"] == measure.label))]
        return table.assign(who=table["role"].map(ROLES))

    changes = of_measure(view.ask(compare_first_role, by, rubric.name))
    with finding:
        say(_latest_change(changes, rubric, _GROUPINGS[by].lower()), "finding")
    if (rows := of_measure(view.ask(rubric_means, by))).empty:
        return
    known = choices.batches if by == "batch" else choices.system_versions
    order = [name for name in known if name in set(rows["group"])][-2 * charts.MOST_ROWS :]
    look, axis = charts.by_role(rows["role"]), _mean_axis(rubric, "Share of the answers")
    line = {"mark": {"type": "line", "strokeWidth": 1.5}, "encoding": {"y": axis, "color": look["color"]}}
    form = ".2f" if rubric.ordered else ".0%"
    spec = {
        "encoding": {"x": charts.names_across("group", order), "tooltip": _tips(form, group=_GROUPINGS[by])},
        "layer": [line, *charts.dots_with_intervals("y", axis, look)],
    }
    charts.draw(rows[rows["group"].isin(order)], spec, "Average rating over time", height=220)
    show_table(
        "Change",
        rows.assign(interval=intervals(rows)),
        {
            "group": _GROUPINGS[by],
            "who": "Rated by",
            "n": ("Ratings", ","),
            "mean": ("Average" if rubric.ordered else "Share", form),
            "interval": ("95% interval", form),
        },
        about={"Rubric": rubric.name} | ({} if rubric.ordered else {"Answer": measure.label}),
    )


def _latest_change(changes: pd.DataFrame, rubric: Rubric, grouping: str) -> str:
    if changes.empty:
        return f"There is no second {grouping} with ratings of {words(rubric.name)} to compare."
    *_, last = changes.itertuples()
    form = ".2f" if rubric.ordered else ".0%"
    subject = f"{who(last.role)}' rating of {words(rubric.name)}"
    if not rubric.ordered:
        subject = f"the share of {who(last.role)} who answer “{last.label}”"
    opening = f"From {last.against} to {last.group}, {subject}"
    averages = f"from {formatted(last.mean_against, form)} to {formatted(last.mean, form)}"
    notes = [*why_not_plain(last), *(NOTES[note] for note in last.notes)]
    if pd.isna(last.low):
        return " ".join([f"{opening} went {averages}.", *notes])
    ends = formatted((last.low, last.high), f"+z{form}")
    if last.clear:
        change = f"{'rose' if last.difference > 0 else 'fell'} by {formatted(abs(last.difference), form)}"
    else:
        change = f"did not clearly change: {formatted(last.difference, f'+z{form}')}"
    held = f", with {joined(map(words, last.within))} held equal" if last.within else ""
    return " ".join(
        [f"{opening} {change} (95% interval {ends}){held}. The plain average went {averages}.", *notes]
    )

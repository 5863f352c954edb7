"""The sections about the study itself: its tasks, its ratings, and its raters' agreement."""

from collections.abc import Iterator

import pandas as pd
import sqlalchemy as sa

from callgauge.db.frames import read_frame
from callgauge.db.tables.studies import calls, recordings, turns
from callgauge.home import Home
from callgauge.ratings.agreement import agreement
from callgauge.ratings.distributions import rating_distributions
from callgauge.report.parts import Bar, Chart, Entry, Section, Table, number, rated_by
from callgauge.study.filters import EVERY_CALL, Filters
from callgauge.study.studies import ROLES, Rubric, Study, find_study


def task_table(home: Home, *, study: str | None = None, filters: Filters = EVERY_CALL) -> pd.DataFrame:
    """Describe each task: its calls, its dialog states, and how long they take.

    Args:
        home, study, filters: See ``help(callgauge)``.

    Returns:
        A row for each task, with times in seconds. Turn time is that of the caller's turns. Handling time is
        the recording's length, or else the last turn's end.

    Example:
        >>> "pizza" in task_table(home)["task"].tolist()
        True
    """
    with home.reading() as connection:
        study_id = find_study(connection, study).id
        filters.check(connection, study_id)
        in_study = sa.and_(calls.c.study_id == study_id, *filters.conditions())
        last_turn = sa.select(sa.func.max(turns.c.end)).where(turns.c.call_id == calls.c.id).scalar_subquery()
        recorded = calls.outerjoin(
            recordings, recordings.c.id == sa.func.coalesce(calls.c.recording_id, calls.c.video_id)
        )
        seconds = sa.func.coalesce(recordings.c.duration, last_turn).label("seconds")
        handling = read_frame(
            connection, sa.select(calls.c.task, seconds).select_from(recorded).where(in_study)
        )
        states = sa.select(
            calls.c.task,
            sa.func.count(turns.c.dialog_state.distinct()).label("dialog_states"),
            sa.func.count(sa.case((turns.c.needs_understanding, turns.c.dialog_state)).distinct()).label(
                "understood_states"
            ),
            sa.func.avg(sa.case((turns.c.speaker == "caller", turns.c.end - turns.c.start))).label(
                "mean_turn_time"
            ),
        )
        spoken = read_frame(connection, states.join_from(turns, calls).where(in_study).group_by(calls.c.task))
    times = handling.astype({"task": "str", "seconds": float}).groupby("task", dropna=False)["seconds"]
    table = times.agg(calls="size", mean_handling_time="mean", sd_handling_time="std").reset_index()
    table = table.merge(spoken.astype({"task": "str"}), on="task", how="left")
    table = table.astype(dict.fromkeys(spoken.columns[1:], float))
    table.loc[table["dialog_states"] == 0, ["dialog_states", "understood_states"]] = float("nan")
    return table


def tasks_section(home: Home, study: Study, filters: Filters) -> Section:
    table = task_table(home, study=study.name, filters=filters)
    columns = {
        "dialog_states": ("Dialog states", ".0f"),
        "understood_states": ("States that need understanding", ".0f"),
        "calls": ("Calls", ","),
        "mean_turn_time": ("Mean turn time (s)", ".1f"),
        "mean_handling_time": ("Mean handling time (s)", ".1f"),
        "sd_handling_time": ("SD of handling time (s)", ".1f"),
    }
    rows = [
        [Entry(row["task"] if pd.notna(row["task"]) else "no task named")]
        + [Entry(number(row[name], form)) for name, (_, form) in columns.items()]
        for row in table.to_dict("records")
    ]
    return Section(
        "Tasks",
        f"This report covers {table['calls'].sum():,} calls. Turn time is the length of the caller's turns, "
        "and handling time the length of the call.",
        tables=[Table("Table 1. The tasks", ["Task", *(title for title, _ in columns.values())], rows)],
    )


def rubrics_section(study: Study) -> Iterator[Section]:
    def answers(rubric: Rubric) -> str:
        if not rubric.ordered:
            return "; ".join(rubric.labels)
        worded = (f"{point}: {word}" for point, word in zip(rubric.classes, rubric.labels, strict=False))
        return "; ".join(worded) or f"{rubric.low} to {rubric.high}"

    if rows := [
        [Entry(each.name.replace("_", " ")), Entry(each.question or "not recorded"), Entry(answers(each))]
        for each in study.rubrics
    ]:
        table = Table("The rubrics", ["Rubric", "Question", "Answers"], rows, text_columns=3)
        yield Section(
            "What raters were asked", "Each rubric's wording, as study.toml gives it.", tables=[table]
        )


def ratings_section(home: Home, study: Study, filters: Filters) -> Section:
    given = rating_distributions(home, study=study.name, filters=filters)
    charts: dict[str, list[Chart]] = {role: [] for role in ROLES}
    for row in given[given["task"].isna()].itertuples():
        counts = {value: row.counts.get(value, 0) for value in study.rubric(row.rubric).classes.values()}
        bars = [
            Bar(value, times / row.n, tip=f"{value}: {times:,} ratings") for value, times in counts.items()
        ]
        mean = "" if pd.isna(row.mean) else f"mean {row.mean:.2f}, "
        wide = len(bars) > 11 or len(bars) * max(map(len, counts)) > 30
        charts[row.role].append(
            Chart(f"{rated_by(row.rubric, row.role)}\n{mean}n = {row.n:,}", bars, row.role, wide)
        )

    columns = {
        "items": ("Items", ","),
        "raters": ("Raters", ","),
        "fleiss_kappa": ("Fleiss' kappa", ".3f"),
        "krippendorff_alpha": ("Krippendorff's alpha", ".3f"),
        "icc": ("ICC(1,1)", ".3f"),
    }
    rows = [
        [Entry(rated_by(row["rubric"], row["role"]))]
        + [Entry(number(row[name], form)) for name, (_, form) in columns.items()]
        for row in agreement(home, study=study.name, filters=filters).to_dict("records")
        if row["items"]
    ]
    headings = ["Rubric", *(title for title, _ in columns.values())]
    return Section(
        "Ratings",
        "Figure 1. The share of each answer among the ratings that count."
        if len(given)
        else "There are no ratings that count yet.",
        chart_rows=[row for row in charts.values() if row],
        tables=[Table("Agreement, on what several people rated", headings, rows)] if rows else [],
    )

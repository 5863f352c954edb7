"""The sections that set groups side by side: versions, tasks, and callers against experts."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import pandas as pd

from callgauge.decisions import sentences
from callgauge.decisions.comparison import compare, rubric_means
from callgauge.decisions.differences import NOTES
from callgauge.decisions.outcomes import Work
from callgauge.decisions.two_sides import (
    Sides,
    explain_gap,
    group_sizes,
    leading_gap,
    measure_gaps,
    rating_gaps,
)
from callgauge.features.measure_names import CALL_MEASURES, Measure
from callgauge.home import Home
from callgauge.report.parts import Entry, Section, Table
from callgauge.results.metrics import NOTHING
from callgauge.study.filters import Filters
from callgauge.study.studies import ROLE_NAMES

_MOST_FINDINGS = 8
_GROUPS_A_TABLE = 8


def versions_section(home: Home, study: str, filters: Filters, work: Work) -> Iterator[Section]:
    """The latest version against the one before. It quotes no turn, since a report gets passed around."""
    scope: dict[str, Any] = {"study": study, "filters": filters}
    if len(versions := list(group_sizes(home, "system_version", **scope))) < 2:
        return
    sides = Sides("system_version", *versions[-2:])
    ratings, measures = rating_gaps(home, sides, **scope), measure_gaps(home, sides, work, **scope)
    lead, tables = "No rubric has ratings of both versions.", []
    asked: tuple[Any, Any, Any] = None, None, None
    if len(ratings):
        row = list(ratings.itertuples())[leading_gap(ratings)]
        lead = f"{sentences.verdict(row)} {sentences.basis(row)}"
        asked = row.rubric, row.role, None if pd.isna(row.label) else row.label
        rows = [
            _gap(sentences.rated_name(each), sentences.rating_unit(each), each)
            for each in ratings.itertuples()
        ]
        tables.append(Table("Ratings", _headings("Rubric", sides), rows, text_columns=2))
    if len(measures):
        units = map(CALL_MEASURES.__getitem__, measures["measure"])
        rows = [_gap(unit.title, unit, each) for unit, each in zip(units, measures.itertuples(), strict=True)]
        tables.append(
            Table(f"Measures. {sentences.MANY_MEASURES}", _headings("Measure", sides), rows, text_columns=2)
        )
        found = explain_gap(home, sides, *asked, work, **scope)
        for caption, of_states in (("What differs most", False), ("Dialog states that differ", True)):
            rows = [
                [
                    Entry(each.title),
                    Entry(sentences.what_differs(each, found), sentences.link_to_ratings(each, found)),
                ]
                for each in found.findings
                if (each.dialog_state is not None) == of_states
            ]
            tables += [
                Table(
                    f"{caption} (association, not cause)",
                    ["What", "How"],
                    rows[:_MOST_FINDINGS],
                    text_columns=2,
                )
            ] * bool(rows)
    yield Section(
        f"{sides.candidate} against {sides.baseline}", f"{lead} {sentences.LIKE_WITH_LIKE}", tables=tables
    )


def _headings(subject: str, sides: Sides) -> list[str]:
    return [subject, f"In {sides.candidate} it is", sides.baseline, sides.candidate, "Difference"]


def _gap(name: str, unit: Measure, row: Any) -> list[Entry]:
    return [
        Entry(name),
        Entry(sentences.standing(row), " ".join(NOTES[note] for note in row.notes), row.clear),
        Entry(unit.text(row.mean_against), f"n = {row.n_against:,}"),
        Entry(unit.text(row.mean), f"n = {row.n:,}"),
        Entry(NOTHING)
        if pd.isna(row.low)
        else Entry(unit.change(row.difference), unit.interval(row.low, row.high)),
    ]


def groups_section(home: Home, study: str, filters: Filters) -> Iterator[Section]:
    tables = []
    for by, kind in (("task", "task"), ("system_version", "version")):
        means = rubric_means(home, by, study=study, filters=filters)
        groups = [
            name
            for name in group_sizes(home, by, study=study, filters=filters)
            if name in set(means["group"])
        ]
        rubrics = [
            (name, {row.group: row for row in rows})
            for name, rows in groupby(means.itertuples(), sentences.rated_name)
        ]
        for first in range(0, len(groups) if len(groups) > 1 else 0, _GROUPS_A_TABLE):
            some = groups[first : first + _GROUPS_A_TABLE]
            rows = [
                [Entry(name), *(_mean(of_group.get(each)) for each in some)] for name, of_group in rubrics
            ]
            tables.append(Table(f"By {kind}" + ", continued" * bool(first), ["Rubric", *some], rows))
    if tables:
        lead = "Plain averages, or a label's share, above the 95% interval and the number of ratings."
        yield Section("Ratings by task and version", lead, tables=tables)


def _mean(row: Any) -> Entry:
    if row is None:
        return Entry(NOTHING)
    text = sentences.rating_unit(row).text
    return Entry(
        text(row.mean),
        ("" if pd.isna(row.low) else f"{text(row.low)} to {text(row.high)}\n") + f"n = {row.n:,}",
    )


def roles_section(home: Home, study: str, filters: Filters) -> Iterator[Section]:
    """The ETS paper's comparison of callers' ratings with experts', and the same for any other two roles."""
    gaps = compare(home, "role", study=study, filters=filters)
    for (role, other), of_pair in gaps.groupby(["group", "against"], sort=False):
        these, those = ROLE_NAMES[str(role)], ROLE_NAMES[str(other)]
        ways: dict[str, list[str]] = {"Higher": [], "Lower": []}
        rows = []
        for row in of_pair.itertuples():
            name = row.rubric.replace("_", " ") + ("" if pd.isna(row.label) else f": {row.label}")
            rows.append(_gap(name, sentences.rating_unit(row), row))
            ways.get(sentences.standing(row), []).append(name)
        clear = [f"{way.lower()} on {', '.join(names)}" for way, names in ways.items() if names]
        lead = f"On the calls that both rated, {these.lower()} " + (
            f"are clearly {', and '.join(clear)}."
            if clear
            else f"do not clearly differ from {those.lower()}."
        )
        table = Table(
            "Each call counts once", ["Rubric", f"{these} are", those, these, "Difference"], rows, 2
        )
        yield Section(f"{these} against {those.lower()}", lead, tables=[table])

"""The one column mapping: from a batch's table to assignments, ratings, checks and facts about calls."""

from typing import NamedTuple

import pandas as pd

from callgauge.ingest.coding import codes, point_of
from callgauge.ingest.settings import BatchSettings, CheckSettings, StudySettings
from callgauge.ingest.sources.answers import answers, slots, with_answers_as_columns
from callgauge.ingest.sources.assignments import USUAL_NAMES, read_assignments, with_participants
from callgauge.ingest.sources.own_tables import rubric_names
from callgauge.ingest.tables import cells
from callgauge.ingest.tables.spelling import listed, name_key
from callgauge.ingest.tables.table import Table


class Batch(NamedTuple):
    assignments: pd.DataFrame
    claims: pd.DataFrame
    ratings: pd.DataFrame
    checks: list[pd.DataFrame]


def expected_columns(batch: BatchSettings) -> list[str]:
    named = [batch.call, batch.rubric, batch.value, batch.rater, *batch.ratings.values()]
    return [*USUAL_NAMES, *(name.replace("{n}", "1") for name in named if name)]


def read_batch(
    table: Table,
    name: str,
    batch: BatchSettings,
    settings: StudySettings,
    participants: pd.DataFrame | None,
    notes: list[str],
) -> Batch:
    table = with_answers_as_columns(table)
    numbers = slots(table, batch.call) if "{n}" in batch.call else [""]
    if not numbers:
        raise table.lacks(batch.call, "call")
    calls = {number: cells.ids(table, _column(table, batch.call, number, "call")) for number in numbers}
    assignments = read_assignments(table, batch, settings, calls[numbers[0]]).assign(
        batch=name, file=table.name
    )
    if participants is not None:
        assignments = with_participants(assignments, participants)
    rows = assignments.assign(row=table.cells.index)
    # One piece for each call that a row rates.
    rated = pd.concat(rows.assign(call=calls[n], slot=n, **_facts(table, batch, n)) for n in numbers)
    rated["repeat"] = rated.groupby(["row", "call", "turn"], dropna=False).cumcount()
    ratings = (
        pd.concat(
            slot[["call", "rater", "assignment", "turn", "repeat", "file", "row"]].assign(
                role=batch.role, **answer
            )
            for number, slot in rated.groupby("slot", sort=False)
            for answer in _answers(table, batch, settings, str(number))
        )
        if len(rated)
        else rated.assign(value=None)
    )
    orphans = ratings.loc[ratings["call"].isna() & ratings["value"].notna(), "row"].unique()
    if len(orphans):
        notes.append(f"{table.name}: answers name no call, and were left out, in row {listed(orphans)}.")
    claims = rated.dropna(subset="call").sort_index(kind="stable")
    if batch.role == "caller":
        claims = claims.assign(caller=claims["rater"], started_at=claims["submitted_at"])
    # Mechanical Turk's Input columns are the requester's own; a worker can put anything in the others.
    trusted = all(
        name_key(key).startswith("input.") for key in (batch.recording or batch.call, batch.video) if key
    )
    return Batch(
        assignments,
        claims.assign(trusted=trusted),
        ratings.dropna(subset="call").sort_index(kind="stable"),
        [_read_check(table, check, settings, assignments["assignment"]) for check in batch.checks],
    )


def _column(table: Table, template: str, number: str, key: str) -> pd.Series:
    question = template.replace("{n}", number)
    column = answers(table, question)
    if column is None:
        raise table.lacks(question, key)
    return column


def _facts(table: Table, batch: BatchSettings, number: str) -> dict[str, pd.Series]:
    def column(key: str) -> pd.Series:
        if template := getattr(batch, key):
            return _column(table, template, number, key)
        return pd.Series(getattr(batch.constants, key, None), table.cells.index, dtype="str")

    return {
        "task": column("task"),
        "system_version": column("system_version"),
        "recording_name": column("recording"),
        "video_name": column("video"),
        "turn": cells.whole_numbers(table, column("turn"), 1),
    }


def _answers(
    table: Table, batch: BatchSettings, settings: StudySettings, number: str
) -> list[dict[str, object]]:
    if batch.rubric and batch.value:
        rubrics = rubric_names(table, _column(table, batch.rubric, number, "rubric"), settings)
        return [{"rubric": rubrics, "value": _column(table, batch.value, number, "value")}]
    return [
        {"rubric": rubric, "value": _column(table, template, number, f"ratings.{rubric}")}
        for rubric, template in batch.ratings.items()
    ]


def _read_check(
    table: Table, check: CheckSettings, settings: StudySettings, assignments: pd.Series
) -> pd.DataFrame:
    rubric = settings.rubrics[str(check.rubric)]
    given = answers(table, check.expected)
    if given is None:
        # The answer itself, where it is the same for every row.
        given = pd.Series(check.expected, table.cells.index, dtype="str", name="expected")
        if codes(given, rubric).isna().any():
            raise table.lacks(check.expected, "checks.expected")
    expected = codes(given, rubric).astype(float)
    if rubric.scale:
        # A gold item's known score may be a mean, between two points.
        points = cells.each_distinct(given, point_of, "float64")
        expected = expected.fillna(points.where(points.between(*rubric.scale)))
    table.refuse(given.notna() & expected.isna(), given, f"is not an answer to {check.rubric}. Correct it")
    call = _column(table, check.call, "", "checks.call")
    checks = pd.DataFrame({"assignment": assignments, "call": call, "expected": expected})
    return checks.dropna().assign(rubric=check.rubric, tolerance=check.tolerance, file=table.name)

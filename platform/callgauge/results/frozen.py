"""Reads back what a run froze."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd
import sqlalchemy as sa

from callgauge.db.frames import read_frame
from callgauge.db.tables.runs import examples, runs, targets
from callgauge.db.tables.studies import rubrics
from callgauge.study.calls import Call
from callgauge_workers.spans import Span

TARGET = ["rubric", "role", "level"]


class TargetName(NamedTuple):
    """What is predicted: whose answers to which question, about what."""

    rubric: str
    role: str
    level: str

    def __str__(self) -> str:
        return f"{self.rubric} ({self.role}, {self.level})"


@dataclass(frozen=True)
class StoredTarget:
    id: int
    rubric: str
    role: str
    level: str
    classes: dict[int, str]
    ordered: bool
    group_by: str
    folds: int
    labelling: dict[str, Any]
    objective: str = "accuracy"

    @property
    def name(self) -> TargetName:
        return TargetName(self.rubric, self.role, self.level)

    @property
    def title(self) -> str:
        return str(self.name)

    @property
    def dropped(self) -> list[str]:
        """The classes that were left out."""
        return (self.labelling.get("dropped") or {}).get("labels", [])

    @property
    def kept_apart(self) -> str:
        """What no two folds share: ``group_by``, unless the user's own folds split a caller."""
        return "call" if self.labelling.get("callers_split") else self.group_by


@dataclass(frozen=True)
class Examples:
    target: StoredTarget
    frame: pd.DataFrame
    """The target's rows of the ``examples`` table, in the order in which they were frozen."""

    @cached_property
    def spans(self) -> list[tuple[int, Span]]:
        return spans_in(self.frame)


def spans_in(frame: pd.DataFrame) -> list[tuple[int, Span]]:
    """The call and the span of each row."""
    columns = (frame[name].tolist() for name in ("call_id", *Span._fields))
    return [
        (call_id, Span(start, None if pd.isna(end) else end, None if pd.isna(turn) else int(turn)))
        for call_id, start, end, turn in zip(*columns, strict=True)
    ]


def with_turn_numbers(
    spans: pd.DataFrame, levels: Iterable[str], calls: Iterable[Call | None]
) -> pd.DataFrame:
    """With the keys that a table of turns has: each span's ``turn``, and no ``start`` where it has no time.

    ``levels`` and ``calls`` are each row's.
    """
    numbers: dict[tuple[int, str], dict[Span, int]] = {}
    turns = []
    for (_, span), level, call in zip(spans_in(spans), levels, calls, strict=True):
        if call and (call.id, level) not in numbers:
            numbers[call.id, level] = call.timetable.numbered(level)
        turns.append(span.turn or (call and numbers[call.id, level].get(span)))
    return spans.assign(start=spans["start"].where(spans["turn"].isna()), turn=pd.array(turns, "Int64"))


def load_targets(connection: sa.Connection, run: int) -> dict[int, StoredTarget]:
    query = sa.select(targets, rubrics.c.name, runs.c.spec).select_from(targets.join(rubrics))
    query = query.join(runs, runs.c.id == targets.c.run_id).where(runs.c.id == run).order_by(targets.c.id)
    return {
        row.id: StoredTarget(
            row.id,
            row.name,
            row.role,
            row.level,
            dict(row.classes),
            row.ordered,
            row.group_by,
            row.folds,
            row.labelling,
            row.spec["objective"],
        )
        for row in connection.execute(query)
    }


def load_examples(connection: sa.Connection, target: StoredTarget) -> Examples:
    query = examples.select().where(examples.c.target_id == target.id).order_by(examples.c.id)
    return Examples(target, read_frame(connection, query))

"""What a report is made of. Everything here is plain text or numbers; the template escapes it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd

from callgauge.results.metrics import METRICS, NOTHING


class Entry(NamedTuple):
    text: str
    below: str = ""
    bold: bool = False


@dataclass(frozen=True)
class Table:
    caption: str
    headings: Sequence[str]
    rows: Sequence[Sequence[Entry]]
    text_columns: int = 1


class Bar(NamedTuple):
    label: str
    share: float
    """Its height, from 0 to 1."""
    interval: Sequence[float] | None = None
    tip: str = ""


@dataclass(frozen=True)
class Chart:
    caption: str
    bars: Sequence[Bar]
    colour: str = "model"
    wide: bool = False


@dataclass(frozen=True)
class Section:
    title: str
    lead: str
    chart_rows: list[list[Chart]] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)


def number(value: Any, form: str) -> str:
    return NOTHING if pd.isna(value) else format(value, form)


def interval_of(row: Any, score: str) -> list[float] | None:
    ends = getattr(row, f"{score}_interval")
    return ends if isinstance(ends, list) else None


def score_entry(row: Any, score: str = "accuracy", *, bold: bool = False) -> Entry:
    """A row of results as its score above its interval, with a dagger if the model beats guessing."""
    metric, ends = METRICS[score], interval_of(row, score)
    mark = "\N{DAGGER}" if row.beats_baseline else ""
    return Entry(metric.text(getattr(row, score)) + mark, metric.text(ends, ""), bold)


def rated_by(rubric: str, role: str) -> str:
    return f"{rubric.replace('_', ' ')} ({role})"

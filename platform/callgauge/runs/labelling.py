"""The labelled spans of one rubric, role and level."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import pandas as pd
import sqlalchemy as sa

from callgauge.db.frames import read_frame, records
from callgauge.db.tables.ratings import ratings
from callgauge.ratings.coefficients import rater_agreement
from callgauge.ratings.labels import consensus
from callgauge.runs.planning import Target
from callgauge.study.calls import Call
from callgauge.study.counted import counts
from callgauge_workers.levels import SPEAKER_OF_LEVEL
from callgauge_workers.spans import Span


class Labelled(NamedTuple):
    spans: pd.DataFrame
    """call_id, start, end, turn, label and mean, in an order that does not depend on the database."""
    findings: dict[str, Any]


def label_spans(
    connection: sa.Connection, study_id: int, target: Target, sources: Mapping[int, Call]
) -> Labelled:
    """A span takes its own ratings if it has any, and otherwise its call's."""
    rubric, role, level = target
    columns = (ratings.c[name] for name in ("call_id", "speaker", "start", "end", "turn", "rater", "code"))
    given = read_frame(
        connection,
        sa.select(*columns)
        .where(ratings.c.rubric_id == rubric.id, ratings.c.role == role, counts(study_id))
        .order_by(ratings.c.id),
    )
    given = given[given["call_id"].isin(list(sources))]
    given = given[given["speaker"].isna() | (given["speaker"] == SPEAKER_OF_LEVEL[level])]
    # An item is what a rating was given for: a whole call (with no span), or a span of it.
    item_of: dict[tuple[int, Span | None], int] = {}
    rated = records(given[["call_id", "speaker", "start", "end", "turn"]])
    given["item"] = [
        item_of.setdefault((row["call_id"], _rated_span(row, level, sources)), len(item_of)) for row in rated
    ]
    spans = pd.DataFrame(_items_of_spans(item_of, level, sources), columns=["call_id", *Span._fields, "item"])
    spans = spans.astype({"call_id": int, "start": float, "end": float, "turn": "Int64", "item": int})
    spans = spans.join(consensus(given, rubric), on="item")
    tied = spans["label"].isna()

    used = given[given["item"].isin(spans["item"])]
    by_task = used.groupby(used["call_id"].map(lambda call_id: sources[call_id].task))
    findings = {
        "ties": int(tied.sum()),
        "calls_without_spans": len({call_id for call_id, _ in item_of} - set(spans["call_id"])),
        "agreement": rater_agreement(used, rubric),
        "agreement_by_task": {task: rater_agreement(part, rubric) for task, part in by_task},
    }
    return Labelled(spans[~tied].drop(columns="item").astype({"label": int}).reset_index(drop=True), findings)


def _rated_span(rating: dict[str, Any], level: str, sources: Mapping[int, Call]) -> Span | None:
    if rating["speaker"] is None:
        return None
    if rating["start"] is None:
        return Span(turn=int(rating["turn"]))
    return sources[rating["call_id"]].timetable.span_at(level, rating["start"], rating["end"])


def _items_of_spans(
    item_of: Mapping[tuple[int, Span | None], int], level: str, sources: Mapping[int, Call]
) -> Iterator[tuple[int, float, float | None, int | None, int]]:
    found = {
        (call_id, span): item
        for (call_id, rated), item in item_of.items()
        if rated is None
        for span in sources[call_id].timetable.spans(level)
    }
    found |= {(call_id, span): item for (call_id, span), item in item_of.items() if span is not None}

    def place(key: tuple[int, Span]) -> tuple[str, float, float, int]:
        call_id, (start, end, turn) = key
        return sources[call_id].name, start, end or 0, turn or 0

    for call_id, span in sorted(found, key=place):
        yield call_id, *span, found[call_id, span]

"""The labelled spans of one rubric, role and level."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import pandas as pd
import sqlalchemy as sa

from callgauge.db.frames import read_frame
from callgauge.db.tables.ratings import ratings
from callgauge.ratings.coefficients import rater_agreement
from callgauge.ratings.labels import consensus
from callgauge.runs.planning import Target
from callgauge.study.calls import CallSource
from callgauge.study.counted import counts
from callgauge_workers.levels import SPEAKER_OF_LEVEL, span_at, spans_of
from callgauge_workers.spans import Span


class Labelled(NamedTuple):
    spans: pd.DataFrame
    """call_id, start, end, label and mean, in an order that does not depend on the database."""
    findings: dict[str, Any]


def label_spans(
    connection: sa.Connection, study_id: int, target: Target, sources: Mapping[int, CallSource]
) -> Labelled:
    """A span takes its own ratings if it has any, and otherwise its call's."""
    rubric, role, level = target
    columns = (ratings.c[name] for name in ("call_id", "speaker", "start", "end", "rater", "code"))
    given = read_frame(
        connection,
        sa.select(*columns)
        .where(ratings.c.rubric_id == rubric.id, ratings.c.role == role, counts(study_id))
        .order_by(ratings.c.id),
    )
    given = given[given["speaker"].isna() | (given["speaker"] == SPEAKER_OF_LEVEL[level])]
    # An item is what a rating was given for: a whole call (with no span), or a span of it.
    item_of: dict[tuple[int, Span | None], int] = {}
    given["item"] = [
        item_of.setdefault(
            (call_id, None if pd.isna(start) else span_at(sources[call_id].turns, level, start, end)),
            len(item_of),
        )
        for call_id, start, end in zip(
            *(given[name].tolist() for name in ("call_id", "start", "end")), strict=True
        )
    ]
    spans = pd.DataFrame(
        _items_of_spans(item_of, level, sources), columns=["call_id", "start", "end", "item"]
    )
    spans = spans.astype({"call_id": int, "start": float, "end": float, "item": int})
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


def _items_of_spans(
    item_of: Mapping[tuple[int, Span | None], int], level: str, sources: Mapping[int, CallSource]
) -> Iterator[tuple[int, float, float | None, int]]:
    found = {
        (call_id, span): item
        for (call_id, rated), item in item_of.items()
        if rated is None
        for span in spans_of(sources[call_id].turns, level)
    }
    found |= {(call_id, span): item for (call_id, span), item in item_of.items() if span is not None}
    for call_id, span in sorted(found, key=lambda key: (sources[key[0]].name, key[1].start, key[1].end or 0)):
        yield call_id, span.start, span.end, found[call_id, span]

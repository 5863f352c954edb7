"""The ``attributes`` feature set: the extra columns of calls and turns that a study names."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import pandas as pd
import sqlalchemy as sa

from callgauge.db.tables.studies import calls, turns
from callgauge.study.studies import Study
from callgauge_workers.errors import CallgaugeError
from callgauge_workers.spans import Span

MAX_CATEGORIES = 200


def attribute_columns(
    connection: sa.Connection, study: Study, spans: Sequence[tuple[int, Span]]
) -> pd.DataFrame:
    """A row for each (call id, span): the call's values, or the mean of the turns that start in the span.

    Text becomes one column for each value, named ``attribute=value``. What is not known is NaN.
    """
    in_study = calls.c.study_id == study.id
    of_call = dict(connection.execute(sa.select(calls.c.id, calls.c.extra).where(in_study)).all())
    of_turns: dict[int, list[tuple[float, dict[str, Any]]]] = defaultdict(list)
    described = sa.select(turns.c.call_id, turns.c.start, turns.c.extra).join(calls)
    for call_id, start, extra in connection.execute(described.where(in_study, turns.c.extra.is_not(None))):
        of_turns[call_id].append((start, extra))

    owners, values = [], []
    for position, (call_id, span) in enumerate(spans):
        inside = [
            extra for start, extra in of_turns[call_id] if span.start <= start < (span.end or float("inf"))
        ]
        for extra in inside or [{}]:
            owners.append(position)
            values.append((of_call.get(call_id) or {}) | extra)
    table = pd.DataFrame(values, index=owners, columns=list(study.attributes), dtype=object)
    return pd.concat([_numeric(table[name]) for name in table], axis=1).groupby(level=0).mean()


def _numeric(column: pd.Series) -> pd.DataFrame:
    numbers = pd.to_numeric(column, errors="coerce").astype(float)
    text = column.where(numbers.isna()).astype("str")
    if text.nunique() > MAX_CATEGORIES:
        raise CallgaugeError(
            f"The attribute {column.name} has {text.nunique():,} different texts, and the limit is "
            f"{MAX_CATEGORIES}. Take it out of `attributes` in study.toml."
        )
    words = pd.get_dummies(text, prefix=str(column.name), prefix_sep="=", dtype=float)
    words.loc[column.isna().to_numpy()] = float("nan")
    return pd.concat([numbers, words], axis=1) if numbers.notna().any() or words.empty else words

"""Any column of a study's calls, by the name that a user gives it."""

import pandas as pd
import sqlalchemy as sa

from callgauge.db.tables.studies import batches, calls
from callgauge.home import Home
from callgauge.study.filters import read_choices, refuse_unknown
from callgauge.study.ordering import natural_order
from callgauge.study.studies import find_study

_OWN = {
    "task": calls.c.task,
    "system_version": calls.c.system_version,
    "batch": batches.c.name,
    "caller_id": calls.c.caller,
    "language": calls.c.language,
}
_OTHER_NAMES = {"version": "system_version", "caller": "caller_id"}


def column_key(name: str) -> str:
    """``System Version``, ``system-version`` and ``version`` all give ``system_version``."""
    key = "_".join(name.casefold().replace("-", " ").split())
    return _OTHER_NAMES.get(key, key)


def call_column(connection: sa.Connection, study_id: int, name: str) -> pd.Series:
    """Each call's value as text, by call id: a categorical, whose categories are in their proper order.

    ``name`` is one of callgauge's own columns, or a further column of calls.csv.
    """
    key = column_key(name)
    query = sa.select(calls.c.id, _OWN.get(key, calls.c.extra)).outerjoin_from(calls, batches)
    values = dict(connection.execute(query.where(calls.c.study_id == study_id)).all())
    if key not in _OWN:
        further = sorted({column for extra in values.values() for column in extra or ()}, key=natural_order)
        spelled = (
            name if name in further else {column_key(column): column for column in further}.get(key, name)
        )
        refuse_unknown("column", [spelled], [*_OWN, *further])
        values = {call: (extra or {}).get(spelled) for call, extra in values.items()}
    texts = {value: _as_text(value) for value in set(values.values()) - {None}}
    if key in ("system_version", "batch"):
        choices = read_choices(connection, study_id)
        order = list(choices.batches if key == "batch" else choices.system_versions)
    elif any(isinstance(value, str) for value in texts):
        order = sorted(set(texts.values()), key=lambda text: (natural_order(text), text))
    else:
        order = [texts[value] for value in sorted(texts)]
    return pd.Series(pd.Categorical([texts.get(value) for value in values.values()], order), list(values))


def further_columns(home: Home, *, study: str | None = None) -> list[str]:
    """What a study's calls can be grouped by, besides version, task, batch and caller."""
    with home.reading() as connection:
        study_id = find_study(connection, study).id
        in_study = calls.c.study_id == study_id
        languages = connection.scalar(sa.select(sa.func.count(calls.c.language.distinct())).where(in_study))
        # The database lists the keys, since parsing every call's JSON here takes longer than a page may.
        if connection.dialect.name == "sqlite":
            keys = sa.func.json_each(calls.c.extra).table_valued("key")
        else:
            keys = sa.func.json_object_keys(calls.c.extra).table_valued("key").render_derived()
        query = sa.select(keys.c.key).distinct().select_from(calls).join(keys, sa.true()).where(in_study)
        further = sorted(connection.scalars(query), key=natural_order)
    return [*["language"] * ((languages or 0) > 1), *further]


def _as_text(value: object) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)

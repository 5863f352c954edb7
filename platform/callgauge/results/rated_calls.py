"""What the study's ratings say today about a run's targets."""

from typing import Any

import sqlalchemy as sa

from callgauge.db.columns import read_columns
from callgauge.db.tables.ratings import ratings
from callgauge.db.tables.runs import examples
from callgauge.db.tables.studies import calls
from callgauge.results.frozen import StoredTarget, TargetName
from callgauge.study.counted import counts
from callgauge.study.filters import Filters
from callgauge.study.studies import Study
from callgauge_workers.learning.splits import TRAINING_ONLY
from callgauge_workers.levels import SPEAKER_OF_LEVEL


def _given_for(study: Study, target: TargetName, *filters: Filters) -> list[sa.ColumnElement[bool]]:
    """Conditions on ``ratings``."""
    where = [ratings.c.rubric_id == study.rubric(target.rubric).id, ratings.c.role == target.role]
    if chosen := [condition for each in filters for condition in each.conditions()]:
        where.append(
            ratings.c.call_id.in_(sa.select(calls.c.id).where(calls.c.study_id == study.id, *chosen))
        )
    return [*where, counts(study.id)]


def count_rated_calls(connection: sa.Connection, study: Study, target: TargetName, filters: Filters) -> int:
    query = sa.select(sa.func.count(ratings.c.call_id.distinct())).where(*_given_for(study, target, filters))
    return connection.execute(query).scalar_one()


def rated_since(connection: sa.Connection, study: Study, target: StoredTarget, filters: Filters) -> int:
    """How many more calls have ratings now than when the run was frozen."""
    found = target.labelling
    if (then := found.get("rated_calls")) is None:
        frozen = sa.select(sa.func.count(examples.c.call_id.distinct())).where(
            examples.c.target_id == target.id
        )
        unused = found["ties"] + found["calls_without_spans"] + found.get("dropped", {}).get("n", 0)
        then = connection.execute(frozen).scalar_one() + unused
    return max(count_rated_calls(connection, study, target.name, filters) - then, 0)


def agreement_among(
    connection: sa.Connection, study: Study, target: StoredTarget, *filters: Filters
) -> dict[str | None, dict[str, Any]]:
    """The raters' agreement on the tested calls that pass all the filters: under None, and by task."""
    from callgauge.ratings.coefficients import rater_agreement

    span = ["speaker", "start", "end", "turn"]
    query = sa.select(*ratings.c["id", "call_id", "rater", "code", *span], calls.c.task).join(calls)
    untested = sa.select(examples.c.call_id).where(
        examples.c.target_id == target.id, examples.c.fold == TRAINING_ONLY
    )
    query = query.where(
        *_given_for(study, target.name, *filters),
        ratings.c.call_id.not_in(untested),
        sa.or_(ratings.c.speaker.is_(None), ratings.c.speaker == SPEAKER_OF_LEVEL[target.level]),
    )
    given = read_columns(connection, query).sort_values("id")
    # As for labels, a call's own ratings stand in only where its turns have none.
    of_turns = given["speaker"].notna()
    given = given[of_turns | ~given["call_id"].isin(given["call_id"][of_turns])]
    given = given.assign(item=given.groupby(["call_id", *span], dropna=False).ngroup())
    parts: list[tuple[Any, Any]] = [(None, given), *given.groupby("task")]
    return {task: rater_agreement(part, study.rubric(target.rubric)) for task, part in parts}

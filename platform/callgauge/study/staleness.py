"""Marks the runs, models and estimates that the study no longer bears out."""

from collections import defaultdict
from collections.abc import Iterable

import sqlalchemy as sa

from callgauge.db.frames import chunks
from callgauge.db.tables.models import estimates, model_calls, models
from callgauge.db.tables.runs import cells, examples, runs, targets
from callgauge_workers.models.cautions import Caution, CautionKind

_ESTIMATE = (estimates.c.model_id, estimates.c.call_id)
_CHANGED = list(Caution(CautionKind.CHANGED))


def mark_ratings_changed(
    connection: sa.Connection, changed: Iterable[tuple[int, str, int]], reason: str
) -> list[int]:
    """Mark the runs that used any (rubric id, role, call id) as stale, and return their numbers."""
    calls_of: dict[tuple[int, str], set[int]] = defaultdict(set)
    for rubric_id, role, call_id in changed:
        calls_of[int(rubric_id), role].add(int(call_id))
    target_ids: set[int] = set()
    for (rubric_id, role), call_ids in calls_of.items():
        target_ids |= _targets_of(
            connection, call_ids, targets.c.rubric_id == rubric_id, targets.c.role == role
        )
    return _mark(connection, target_ids, reason)


def mark_calls_changed(connection: sa.Connection, call_ids: Iterable[int], reason: str) -> list[int]:
    """Call this before calls are deleted, or get another recording, caller or turns.

    Scores are then derived afresh from the predictions that remain. Returns the stale runs' numbers.
    """
    target_ids = _targets_of(connection, map(int, call_ids))
    for chunk in chunks(target_ids):
        connection.execute(cells.update().where(cells.c.target_id.in_(chunk)).values(scores=None))
    return _mark(connection, target_ids, reason)


def _targets_of(
    connection: sa.Connection, call_ids: Iterable[int], *where: sa.ColumnElement[bool]
) -> set[int]:
    query = sa.select(targets.c.id).distinct().join(examples).where(*where)
    return {
        target_id
        for chunk in chunks(call_ids)
        for target_id in connection.scalars(query.where(examples.c.call_id.in_(chunk)))
    }


def _mark(connection: sa.Connection, target_ids: set[int], reason: str) -> list[int]:
    affected = sa.select(targets.c.run_id).where(targets.c.id.in_(target_ids))
    marking = runs.update().where(runs.c.id.in_(affected)).values(stale=reason).returning(runs.c.id)
    return sorted(connection.scalars(marking))


def mark_models_stale(
    connection: sa.Connection, labels: Iterable[tuple[int, str, int]], call_ids: Iterable[int], reason: str
) -> None:
    """Mark the models that learned from any (rubric id, role, call id) or call, before it is deleted."""
    if not connection.scalar(sa.select(sa.exists().select_from(model_calls))):
        return
    learned_from = [
        *(
            sa.tuple_(models.c.rubric_id, models.c.role, model_calls.c.call_id).in_(chunk)
            for chunk in chunks(labels, 1000)
        ),
        *(model_calls.c.call_id.in_(chunk) for chunk in chunks(call_ids)),
    ]
    for condition in learned_from:
        affected = sa.select(models.c.id).join(model_calls).where(condition).correlate(None)
        connection.execute(models.update().where(models.c.id.in_(affected)).values(stale=reason))


def mark_estimates_stale(connection: sa.Connection, call_ids: Iterable[int]) -> None:
    """Caution that the calls have changed since a model scored them."""
    for chunk in chunks(map(int, call_ids)):
        _set_caution(connection, estimates.c.call_id.in_(chunk), is_changed=True)


def _set_caution(connection: sa.Connection, which: sa.ColumnElement[bool], *, is_changed: bool) -> None:
    rows = []
    for model, call, cautions in connection.execute(sa.select(*_ESTIMATE, estimates.c.cautions).where(which)):
        others = [each for each in cautions or () if each != _CHANGED]
        rows.append({"model": model, "call": call, "cautions": others + [_CHANGED] * is_changed or None})
    if rows:
        of_row = estimates.c.model_id == sa.bindparam("model"), estimates.c.call_id == sa.bindparam("call")
        connection.execute(estimates.update().where(*of_row), rows)


def stale_marks(connection: sa.Connection, study_id: int) -> dict[str, str | None]:
    """Why each of a study's runs and models is stale, if it is, by a key such as ``runs 3``.

    Of its estimates, only the stale ones are listed, by their model and call.
    """
    cautioned = sa.select(*_ESTIMATE, estimates.c.cautions).join(models).where(models.c.study_id == study_id)
    return {
        f"{table.name} {number}": reason
        for table in (runs, models)
        for number, reason in connection.execute(
            sa.select(table.c.id, table.c.stale).filter_by(study_id=study_id)
        )
    } | {
        f"{estimates.name} {model} {call}": CautionKind.CHANGED
        for model, call, cautions in connection.execute(cautioned.where(estimates.c.cautions.is_not(None)))
        if _CHANGED in cautions
    }


def set_stale_marks(connection: sa.Connection, marks: dict[str, str | None]) -> None:
    of_estimates: dict[bool, list[tuple[int, ...]]] = defaultdict(list)
    for key, reason in marks.items():
        name, *numbers = key.split()
        if name == estimates.name:
            of_estimates[bool(reason)].append(tuple(map(int, numbers)))
        else:
            table = runs if name == runs.name else models
            connection.execute(table.update().filter_by(id=int(numbers[0])).values(stale=reason))
    for is_changed, keys in of_estimates.items():
        for chunk in chunks(keys, 1000):
            _set_caution(connection, sa.tuple_(*_ESTIMATE).in_(chunk), is_changed=is_changed)

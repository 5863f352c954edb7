"""Brings a stored study in line with its ledger."""

from itertools import pairwise
from typing import Any

import pandas as pd
import sqlalchemy as sa

from callgauge.db.tables.models import models
from callgauge.db.tables.ratings import assignments, attention_checks, checks, comments, ratings
from callgauge.db.tables.runs import targets
from callgauge.db.tables.studies import batches, calls, recordings, rubrics, studies, turns
from callgauge.ingest.deriving.answers import SPAN
from callgauge.ingest.deriving.study import Derived, derive_study
from callgauge.ingest.frames import looked_up, without
from callgauge.ingest.ledger.ledger import Ledger
from callgauge.ingest.ledger.media import KINDS
from callgauge.ingest.saving.changes import Changes, definition_of
from callgauge.ingest.saving.deleted import Deleter
from callgauge.ingest.saving.entered import Entered, follow_exclusions, recode_entered
from callgauge.ingest.saving.renaming import rename_calls
from callgauge.ingest.saving.rows import Difference, difference, ids_by_name, read_typed, write_rows
from callgauge.ingest.tables.spelling import listed, name_key
from callgauge.study.people import id_keys
from callgauge.study.studies import touch_study
from callgauge.study.surveys import place_surveys, settle_rival_surveys
from callgauge_workers.errors import CallgaugeError

_RATINGS_AT_ONCE, _BEYOND_ALL_IDS = 100_000, 2**31
_ASKED = ["call_id", "rubric_id", "assignment_id", "repeat"]
# A rating keeps its id when its rater is respelled, its role corrected, or its turn renumbered or cut anew.
_RATING_KEYS = [
    [*_ASKED, "rater", "role", "turn", *SPAN],
    [*_ASKED, "rater_key", "value", "untimed_turn", *SPAN],
    [*_ASKED, "rater_key", "turn", "stretch"],
]


def save_study(
    connection: sa.Connection,
    study_id: int,
    ledger: Ledger,
    *,
    reading: str | None = None,
    deleter: Deleter | None = None,
    reason: str | None = None,
) -> Changes:
    """Write what differs, and mark the runs and models that this makes stale, with any ``reason`` given.

    ``reading`` is the folder of an ingest, as for ``derive_study``.
    """
    # On PostgreSQL, a rating that came in from here on could otherwise be deleted with its call.
    connection.execute(sa.select(calls.c.id).filter_by(study_id=study_id).with_for_update()).all()
    entered = Entered(connection, study_id)
    derived = derive_study(ledger, entered.people, reading=reading)
    writer = _Writer(connection, study_id, derived, entered)
    changes = writer.write()
    changes.mark_stale(connection, reason)
    # Last and from the leaves up, so that nothing goes with its owner before it was seen to go.
    for table in (comments, attention_checks, checks, ratings, turns, assignments, calls, batches, rubrics):
        (deleter or Deleter(connection, keep=False)).delete(table, changes.of[table].removed["id"].tolist())
    if unplaced := place_surveys(connection, study_id):
        changes.doubts.notes.append(
            f"Callers answered a survey about calls that no file names yet: {listed(unplaced)}. "
            "Their answers join a call once it is ingested with that id."
        )
    settle_rival_surveys(connection, study_id)
    rated = changes.of[ratings]
    raters = (
        pd.concat([each["rater"] for each in side])
        for side in ((rated.before, rated.removed), (rated.after, rated.added))
    )
    follow_exclusions(connection, study_id, *raters)
    if changes.any:
        touch_study(connection, study_id)
    return changes


class _Writer:
    """Adds and updates rows, owners first. It leaves the deleting to its caller."""

    def __init__(self, connection: sa.Connection, study_id: int, derived: Derived, entered: Entered) -> None:
        self._connection, self._study_id, self._derived, self._entered = (
            connection,
            study_id,
            derived,
            entered,
        )
        self._changes = Changes(derived.doubts)
        self._ids = self._changes.ids

    def write(self) -> Changes:
        derived = self._derived
        self._write_settings()
        self._write_rubrics()
        self._write_batches()
        self._write_assignments()
        self._write_calls()
        of_calls = sa.select(calls.c.id).where(calls.c.study_id == self._study_id)
        of_work = sa.select(assignments.c.id).where(
            assignments.c.study_id == self._study_id, assignments.c.ingested
        )
        self._write_turns(turns.c.call_id.in_(of_calls))
        self._write_ratings(ratings.c.call_id.in_(of_calls))
        for table, rows, key, ours in (
            (checks, derived.checks, ["call_id", "rubric_id"], checks.c.assignment_id.in_(of_work)),
            (
                attention_checks,
                derived.attention_checks,
                ["question"],
                attention_checks.c.assignment_id.in_(of_work),
            ),
            (
                comments,
                derived.comments.assign(ingested=True),
                ["call_id", "rater", "question"],
                comments.c.call_id.in_(of_calls) & comments.c.ingested,
            ),
        ):
            self._write(
                table, difference(self._stored(table, ours), self._with_ids(rows), [["assignment_id", *key]])
            )
        return self._changes

    def _stored(self, table: sa.Table, *where: sa.ColumnElement[bool]) -> pd.DataFrame:
        if "study_id" in table.c:
            where += (table.c.study_id == self._study_id,)
        return read_typed(self._connection, table.select().where(*where).order_by(table.c.id))

    def _with_ids(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows.assign(
            **{f"{name}_id": looked_up(rows[name], ids) for name, ids in self._ids.items() if name in rows}
        )

    def _write(self, table: sa.Table, change: Difference, *, known_as: str | None = None) -> None:
        self._changes.of[table] = change
        write_rows(self._connection, table, change, **({"study_id": self._study_id} if known_as else {}))
        if known_as:
            self._ids[known_as] = ids_by_name(self._connection, table, self._study_id)

    def _write_settings(self) -> None:
        settings = self._derived.settings
        row: dict[str, Any] = {"attributes": settings.get("attributes", []), "settings": settings}
        row["synthetic"] = settings.get("synthetic", False)
        stored = (
            self._connection.execute(sa.select(*studies.c[*row]).filter_by(id=self._study_id)).one()._asdict()
        )
        self._changes.settings = stored["settings"], settings
        if stored != row:
            self._connection.execute(studies.update().filter_by(id=self._study_id).values(row))

    def _write_rubrics(self) -> None:
        stored = self._stored(rubrics)
        defined = [
            (name, name_key(name), *(rubric.scale or (None, None)), rubric.labels or None, rubric.question)
            for name, rubric in self._derived.rubrics.items()
        ]
        wanted = pd.DataFrame(
            defined, columns=["name", "key", "low", "high", "labels", "question"], dtype=object
        )
        wanted = wanted.astype(stored.dtypes.drop(["id", "study_id"]).to_dict() | {"key": "str"})
        change = difference(stored.assign(key=stored["name"].map(name_key).astype("str")), wanted, [["key"]])
        # A rubric's row stays for as long as a run's results or a model's record refer to it.
        used = sa.union(sa.select(targets.c.rubric_id), sa.select(models.c.rubric_id))
        needed = [*self._entered.rubric_ids, *self._connection.scalars(used)]
        self._write(rubrics, _sparing(change, needed), known_as="rubric")
        for at, rubric_id in enumerate(change.before["id"].tolist()):
            old, new = definition_of(change.before.iloc[at]), definition_of(change.after.iloc[at])
            if old != new:
                recode_entered(self._connection, rubric_id, old, new)

    def _write_batches(self) -> None:
        names = (
            pd.concat([self._derived.assignments["batch"], self._derived.calls["batch"]])
            .dropna()
            .drop_duplicates()
        )
        change = difference(self._stored(batches), pd.DataFrame({"name": names}), [["name"]])
        self._write(batches, _sparing(change, self._entered.assignments["batch_id"]), known_as="batch")

    def _write_assignments(self) -> None:
        wanted = self._with_ids(self._derived.assignments).rename(columns={"assignment": "name"})
        for name in wanted.loc[wanted["name"].isin(self._entered.assignments["name"]), "name"].head(1):
            raise CallgaugeError(
                f"The assignment {name!r} was collected by callgauge itself. Take it out of the file."
            )
        stored = self._stored(assignments, assignments.c.ingested)
        self._write(
            assignments, difference(stored, wanted.assign(ingested=True), [["name"]]), known_as="assignment"
        )

    def _write_calls(self) -> None:
        files = read_typed(self._connection, sa.select(*recordings.c["sha256", "id"])).set_index("sha256")[
            "id"
        ]
        wanted = self._with_ids(self._derived.calls).rename(columns={"call": "name"}).assign(ingested=True)
        wanted = wanted.assign(**{f"{kind}_id": looked_up(wanted[f"{kind}_hash"], files) for kind in KINDS})
        stored = self._stored(calls)
        self._changes.renamed = rename_calls(
            self._connection, self._study_id, stored, wanted, self._derived.turns, self._entered.call_ids
        )
        stored = self._stored(calls) if self._changes.renamed else stored
        stored = stored[stored["ingested"] | stored["name"].isin(wanted["name"])]
        # A call that someone rated in callgauge stays for that rating's sake, with nothing that a file said.
        held = stored.loc[
            stored["id"].isin(self._entered.call_ids) & ~stored["name"].isin(wanted["name"]), ["name"]
        ]
        wanted = pd.concat([wanted, held.assign(ingested=False, listed=False)], ignore_index=True)
        self._write(calls, difference(stored, wanted, [["name"]]), known_as="call")

    def _write_turns(self, ours: sa.ColumnElement[bool]) -> None:
        wanted, stored = self._with_ids(self._derived.turns), self._stored(turns, ours)
        self._write(
            turns,
            difference(
                stored, wanted, [["call_id", "number", *SPAN], ["call_id", *SPAN], ["call_id", "number"]]
            ),
        )

    def _write_ratings(self, ours: sa.ColumnElement[bool]) -> None:
        def keyed(rows: pd.DataFrame) -> pd.DataFrame:
            return rows.assign(
                rater_key=id_keys(rows["rater"]),
                untimed_turn=rows["turn"].where(rows["start"].isna()),
                stretch=rows["start"].where(rows["turn"].isna()),
            )

        wanted = self._entered.not_overruled(
            self._with_ids(self._derived.ratings), self._changes.doubts.notes
        )
        counting = (
            sa.select(ratings.c.call_id, sa.func.count().label("n")).where(ours).group_by(ratings.c.call_id)
        )
        sizes = read_typed(self._connection, counting.order_by(ratings.c.call_id)).set_index("call_id")["n"]
        wanted = keyed(wanted).assign(ingested=True)
        # Some calls at a time, so that memory never holds all the stored ratings beside all the wanted ones.
        firsts = sizes.index[~(sizes.cumsum() // _RATINGS_AT_ONCE).duplicated()].tolist()[1:]
        parts = []
        for first, beyond in pairwise([0, *firsts, _BEYOND_ALL_IDS]):
            stored = self._stored(
                ratings, ours, ratings.c.ingested, ratings.c.call_id.between(first, beyond - 1)
            )
            some = without(wanted, ~wanted["call_id"].between(first, beyond - 1))
            parts.append(difference(keyed(stored), some, _RATING_KEYS))
        self._write(
            ratings,
            Difference(*(pd.concat(frames, ignore_index=True) for frames in zip(*parts, strict=True))),
        )


def _sparing(change: Difference, ids: Any) -> Difference:
    return change._replace(removed=change.removed[~change.removed["id"].isin(ids)])

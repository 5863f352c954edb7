"""Writes ratings: adds the new, corrects the changed, and settles which of them count."""

from collections.abc import Iterator

import pandas as pd
import sqlalchemy as sa

from callgauge.db.frames import insert_frame
from callgauge.db.tables.ratings import assignments, ratings
from callgauge.db.tables.studies import calls, rubrics
from callgauge.ingest.coding import OFF_THE_SCALE, codes_by_rubric
from callgauge.ingest.contents import stacked
from callgauge.ingest.report import IngestReport
from callgauge.ingest.saving.calls import delete_abandoned
from callgauge.ingest.saving.rows import (
    delete_rows,
    differs,
    looked_up,
    read_typed,
    stored_match,
    update_rows,
)
from callgauge.ingest.saving.turns import SPAN, numbered_spans
from callgauge.ingest.settings import StudySettings
from callgauge.ingest.sources.assignments import COUNTING
from callgauge.ingest.tables.cells import each_distinct
from callgauge.ingest.tables.spelling import answer_key, listed
from callgauge.study.staleness import mark_ratings_changed
from callgauge_workers.errors import CallgaugeError

_COLUMNS = {
    **dict.fromkeys(["call_id", "rubric_id", "assignment_id", "turn", "repeat", "code"], "Int64"),
    **dict.fromkeys(["rater", "role", "value", "speaker"], "str"),
    **dict.fromkeys(["start", "end"], "float64"),
}
# An assignment has one rater and one role, so its ratings keep their identity when the role is corrected.
_ANSWERER = ["call_id", "rubric_id", "assignment_id", "rater", "own_role", "repeat"]
_STORED = {"id": "Int64", "ingested": "bool", **_COLUMNS}
_ROWS_AT_ONCE = 200_000


def save_ratings(
    connection: sa.Connection,
    study_id: int,
    given: pd.DataFrame,
    settings: StudySettings,
    report: IngestReport,
) -> None:
    new = _with_own_role(given).assign(code=codes_by_rubric(given, settings))
    _note_strays(new, report)
    of_turns = new.dropna(subset="turn")
    spans = stacked([], _COLUMNS)
    if len(of_turns):
        spans = stored_match(numbered_spans(connection, study_id), of_turns, ["call_id", "turn"])
    new[SPAN] = spans[SPAN].reindex(new.index)
    is_new = pd.Series(False, new.index)
    unmatched = [stacked([], _STORED)]
    for part, stored in _in_parts(connection, study_id, new):
        by_hand = stored[~stored["ingested"]]
        stored = _renumbered(connection, stored[stored["ingested"]], part, report)
        old = stored_match(stored, part, [*_ANSWERER, "turn"])
        _correct(connection, old[old["id"].notna()], part[old["id"].notna()], report)
        fresh = part[old["id"].isna() & part["value"].notna()]
        is_new.loc[fresh.index] = ~_answered_by_hand(fresh, by_hand, report)
        unmatched.append(stored[stored["assignment_id"].notna() & ~stored["id"].isin(old["id"].dropna())])
    _refuse_unknown_turns(new[is_new & new["turn"].notna() & new["speaker"].isna()])
    moved = _moved(pd.concat(unmatched, ignore_index=True), new, is_new)
    report.correct(_withdrawals(connection, study_id, moved))
    _count_as_corrected(connection, moved, report)
    delete_rows(connection, ratings.c.id, moved["id"].tolist())
    _settle_exclusions(connection, study_id, report, announce=True)
    # Columns that are blank throughout are much of the work of writing a large table.
    filled = [name for name in _COLUMNS if new[name].notna().any()]
    insert_frame(connection, ratings, new.loc[is_new, filled].assign(ingested=True))
    _settle_exclusions(connection, study_id, report, announce=False)
    delete_abandoned(connection, moved["call_id"].tolist())
    report.count("ratings", added=is_new.sum())


def _in_parts(
    connection: sa.Connection, study_id: int, new: pd.DataFrame
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """The given and the stored ratings of some calls at a time, so that memory never holds all of both."""
    in_study = sa.select(ratings.c.call_id).join(calls).where(calls.c.study_id == study_id)
    counting = in_study.add_columns(sa.func.count().label("n")).group_by(ratings.c.call_id)
    stored = read_typed(connection, counting, {"call_id": "Int64", "n": "Int64"}).set_index("call_id")["n"]
    sizes = stored.add(new["call_id"].value_counts(), fill_value=0).sort_index()
    query = in_study.with_only_columns(*(ratings.c[name] for name in _STORED))
    for _, some in sizes.groupby(sizes.cumsum() // _ROWS_AT_ONCE):
        first, last = int(some.index[0]), int(some.index[-1])
        rows = read_typed(connection, query.where(ratings.c.call_id.between(first, last)), _STORED)
        yield new[new["call_id"].between(first, last).fillna(False)], _with_own_role(rows)


def _correct(connection: sa.Connection, old: pd.DataFrame, new: pd.DataFrame, report: IngestReport) -> None:
    if new.empty:
        return
    if left := (new["turn"].notna() & differs(old, new, SPAN)).sum():
        report.notes.append(f"{left:,} ratings stay with the span that their turn had when first ingested.")
    blanked = new["value"].isna()
    # Off the scale there is no code to compare.
    texts = [pd.DataFrame({"key": each_distinct(rows["value"], answer_key)}) for rows in (old, new)]
    reworded = new["code"].isna() & differs(texts[0], texts[1], ["key"])
    corrected = ~blanked & (differs(old, new, ["code", "role"]) | reworded)
    report.correct(new.assign(what=new["rubric"], old=old["value"], new=new["value"])[corrected | blanked])
    _count_as_corrected(connection, old[corrected | blanked], report)
    update_rows(
        connection, ratings, new.loc[corrected, ["value", "code", "role"]].assign(id=old.loc[corrected, "id"])
    )
    delete_rows(connection, ratings.c.id, old.loc[blanked, "id"].tolist())


def _count_as_corrected(connection: sa.Connection, rows: pd.DataFrame, report: IngestReport) -> None:
    used = rows[["rubric_id", "role", "call_id"]].itertuples(index=False)
    report.mark_stale(mark_ratings_changed(connection, used, "a rating was corrected"))
    report.count("ratings", changed=len(rows))


def _with_own_role(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(own_role=rows["role"].where(rows["assignment_id"].isna()))


def _note_strays(new: pd.DataFrame, report: IngestReport) -> None:
    for rubric, strays in new[new["code"].isna() & new["value"].notna()].groupby("rubric", sort=False):
        examples = strays.drop_duplicates("value").head(3).itertuples()
        places = listed(f"{row.value[:60]!r} ({row.file}, row {row.row})" for row in examples)
        report.notes.append(f"Excluded as off the scale of {rubric} ({len(strays):,}), such as {places}.")


def _renumbered(
    connection: sa.Connection, stored: pd.DataFrame, new: pd.DataFrame, report: IngestReport
) -> pd.DataFrame:
    """Follow a file whose numbers were brought up to date with re-cut turns.

    It shows in that every span which a rater had rated in a call is still among those that the file means.
    """
    of_turns = stored.dropna(subset="turn")
    if of_turns.empty:
        return stored
    numbers = stored_match(new.dropna(subset="start"), of_turns, [*_ANSWERER, *SPAN])["turn"]
    all_found = (
        of_turns.assign(found=numbers.notna()).groupby(_ANSWERER, dropna=False)["found"].transform("all")
    )
    shifted = numbers[all_found & (numbers != of_turns["turn"]).fillna(False)]
    update_rows(connection, ratings, pd.DataFrame({"id": stored.loc[shifted.index, "id"], "turn": shifted}))
    report.count("ratings", changed=len(shifted))
    return stored.assign(turn=shifted.reindex(stored.index).fillna(stored["turn"]))


def _answered_by_hand(new: pd.DataFrame, by_hand: pd.DataFrame, report: IngestReport) -> pd.Series:
    """Which rows of ratings.csv their rater has also answered in the dashboard."""
    if by_hand.empty:
        return pd.Series(False, new.index)
    theirs = stored_match(by_hand, new, ["call_id", "rubric_id", "rater", "own_role", *SPAN])
    found = theirs["id"].notna() & new["assignment_id"].isna()
    if count := (found & differs(theirs, new, ["code"])).sum():
        report.notes.append(f"{count:,} ratings have another value in the dashboard, which stands.")
    return found


def _refuse_unknown_turns(unplaced: pd.DataFrame) -> None:
    for row in unplaced.head(1).itertuples():
        raise CallgaugeError(
            f"{row.file}, row {row.row}: the call {row.call} has no turn {row.turn}. "
            "Turns count from 1, in order. Correct the number, or add the turn to turns.csv."
        )


def _moved(stored: pd.DataFrame, new: pd.DataFrame, is_new: pd.Series) -> pd.DataFrame:
    """The stored ratings of assignments that now name another call in their place."""
    grown = new.loc[is_new, "assignment_id"].dropna().unique()
    suspects = stored[stored["assignment_id"].isin(grown)]
    if suspects.empty:
        return suspects
    now = new[new["assignment_id"].isin(suspects["assignment_id"])]
    # One row is all of its assignment. Of one with several rows, this may be only a part.
    whole = now[now.groupby("assignment_id")["row"].transform("nunique") == 1]
    asked = stored_match(whole, suspects, ["assignment_id", "rubric_id"])["row"].notna()
    named = stored_match(whole, suspects, ["assignment_id", "call_id", "repeat"])["row"].notna()
    return suspects[asked & ~named]


def _withdrawals(connection: sa.Connection, study_id: int, rows: pd.DataFrame) -> pd.DataFrame:
    def names(table: sa.Table, ids: pd.Series) -> pd.Series:
        query = sa.select(table.c.id, table.c.name).where(table.c.study_id == study_id)
        return looked_up(
            ids, read_typed(connection, query, {"id": "Int64", "name": "str"}).set_index("id")["name"]
        )

    if rows.empty:
        return rows
    return rows.assign(
        call=names(calls, rows["call_id"]), what=names(rubrics, rows["rubric_id"]), old=rows["value"]
    )


def _settle_exclusions(
    connection: sa.Connection, study_id: int, report: IngestReport, *, announce: bool
) -> None:
    """The one place that says why a rating does not count. ``announce`` marks the runs that this affects."""
    status = sa.select(assignments.c.status).where(
        assignments.c.id == ratings.c.assignment_id, assignments.c.status.not_in(COUNTING)
    )
    reason = sa.func.coalesce(status.scalar_subquery(), sa.case((ratings.c.code.is_(None), OFF_THE_SCALE)))
    in_study = ratings.c.rubric_id.in_(sa.select(rubrics.c.id).where(rubrics.c.study_id == study_id))
    settling = (
        ratings.update().where(in_study, ratings.c.excluded.is_distinct_from(reason)).values(excluded=reason)
    )
    if announce:
        affected = connection.execute(
            settling.returning(ratings.c.rubric_id, ratings.c.role, ratings.c.call_id)
        )
        report.mark_stale(
            mark_ratings_changed(connection, affected.all(), "a rating was excluded or restored")
        )
    else:
        connection.execute(settling)
        counts = sa.select(ratings.c.excluded, sa.func.count()).where(
            in_study, ratings.c.excluded.is_not(None)
        )
        report.excluded = dict(
            connection.execute(counts.group_by(ratings.c.excluded).order_by(ratings.c.excluded)).all()
        )

"""Searching and sorting a study's calls, by what people or models made of them."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
import sqlalchemy as sa

from callgauge.calls.predicted import held_out_predictions, stored_estimates
from callgauge.db.columns import read_columns
from callgauge.db.frames import read_frame
from callgauge.db.tables.speech import call_words
from callgauge.db.tables.studies import calls, recordings, turns
from callgauge.features.stored_measures import read_stored
from callgauge.home import Home
from callgauge.ratings.grouped import group_means
from callgauge.ratings.labels import vote_table, winning_columns
from callgauge.ratings.snapshot import Selection, select_ratings
from callgauge.study.detected import WORDS_OF_CALL
from callgauge.study.filters import EVERY_CALL, Filters
from callgauge.study.studies import Rubric
from callgauge_workers.learning.pooling import pooled_code


class Order(NamedTuple):
    by: Literal["rated", "predicted", "date", "name", "measure"] = "name"
    descending: bool = False
    label: int | None = None
    """For a rubric of labels: the code of the label whose share of the answers is sorted by."""
    measure: str | None = None
    """It is read as stored."""


@dataclass(frozen=True)
class CallList:
    calls: pd.DataFrame
    """In order: ``id``, then ``rated`` and ``predicted``. Those are means on a scale and otherwise codes.

    ``estimated`` is true where a trained model made the prediction, and not a run's cross-validation.
    ``tied`` is true where the raters have no majority, so that ``rated`` is null.
    """
    tally: pd.DataFrame
    """For each ``code``: the calls ``rated`` so, and those that nobody rated but are ``predicted`` so."""


def search_calls(
    home: Home,
    text: str = "",
    *,
    rubric: str | None = None,
    role: str = "caller",
    cell: int | None = None,
    order: Order = Order(),  # noqa: B008
    study: str | None = None,
    filters: Filters = EVERY_CALL,
) -> CallList:
    """The calls with ``text`` in their id, caller, task or transcript. Those with no value come last.

    ``cell`` is the cell whose predictions to use. Calls that nobody rated take their stored estimates.
    """
    with home.reading() as connection:
        selection = select_ratings(home, connection, study, filters)
        found, ids = selection.snapshot.study, selection.snapshot.call_ids
        listed = selection.chosen & (ids.isin(_matching(connection, found.id, text)) if text else True)
        keys: dict[str, Any] = {}
        if order.by in ("date", "name"):
            keys[order.by] = _ranks(connection, found.id, order.by, ids)
        if order.by == "measure":
            measured = read_stored(connection, found.id, "call", columns=[str(order.measure)])
            keys["measure"] = measured.set_index("id")[order.measure].reindex(ids)
        table = pd.DataFrame(
            {"id": ids, "rated": np.nan, "predicted": np.nan, "estimated": False, "tied": False}
        )
        tally = pd.DataFrame(columns=["code", "rated", "predicted"])
        if rubric is not None:
            asked = found.rubric(rubric)
            answers = _ratings(selection, asked, role)
            said = _predictions(connection, asked, role, cell, ids[answers[0]])
            at = ids.get_indexer(said["call_id"])
            rated = _by_call(*answers, None, asked, len(ids), order.label)
            predicted = _by_call(
                at,
                said["predicted"].to_numpy(int),
                said["expected"].to_numpy(float),
                asked,
                len(ids),
                order.label,
            )
            keys |= {"rated": rated["key"], "predicted": predicted["key"]}
            table = table.assign(rated=rated["shown"], predicted=predicted["shown"])
            table["tied"] = rated["key"].notna() & rated["shown"].isna()
            table.loc[at[said["estimated"].to_numpy(bool)], "estimated"] = True
            unrated = listed & rated["key"].isna()
            tally = _tally(asked, rated["code"][listed], predicted["code"][unrated])
    key = np.asarray(keys.get(order.by, table["rated"]), float)
    ranking = np.lexsort((ids, -key if order.descending else key))
    return CallList(table.iloc[ranking[listed[ranking]]].reset_index(drop=True), tally)


def describe_calls(home: Home, listed: pd.DataFrame) -> pd.DataFrame:
    """Adds ``call`` (its id), ``task``, ``system_version``, ``started_at`` and ``seconds`` to a few rows."""
    recorded = calls.outerjoin(
        recordings, recordings.c.id == sa.func.coalesce(calls.c.recording_id, calls.c.video_id)
    )
    query = sa.select(
        calls.c.name.label("call"),
        *calls.c["id", "task", "system_version", "started_at"],
        recordings.c.duration.label("seconds"),
    ).select_from(recorded)
    with home.reading() as connection:
        return listed.merge(
            read_frame(connection, query.where(calls.c.id.in_(listed["id"].tolist()))), on="id"
        )


def _matching(connection: sa.Connection, study_id: int, text: str) -> pd.Series:
    def holds(column: sa.ColumnElement[str]) -> sa.ColumnElement[bool]:
        return column.icontains(text.replace("\0", ""), autoescape=True)

    in_turn = calls.c.id.in_(sa.select(turns.c.call_id).where(holds(turns.c.transcript)))
    recognised = sa.exists().correlate(calls).where(WORDS_OF_CALL, holds(call_words.c.transcript))
    anywhere = sa.or_(*map(holds, calls.c["name", "caller", "task", "transcript"]), in_turn, recognised)
    return read_columns(connection, sa.select(calls.c.id).where(calls.c.study_id == study_id, anywhere))["id"]


def _ranks(connection: sa.Connection, study_id: int, by: str, ids: pd.Index) -> np.ndarray:
    column = calls.c.started_at if by == "date" else calls.c.name
    query = sa.select(calls.c.id).where(calls.c.study_id == study_id, column.is_not(None)).order_by(column)
    ranks = pd.Index(connection.scalars(query).all()).get_indexer(ids)
    return np.where(ranks < 0, np.nan, ranks)


def _ratings(selection: Selection, rubric: Rubric, role: str) -> tuple[np.ndarray, np.ndarray]:
    """Call positions and codes. A call's turns stand in for it only if it has no rating of its own."""
    for panel in selection.panels():
        if (panel.rubric, panel.role) == (rubric, role):
            whole = panel.items == panel.calls
            kept = panel.only(whole | ~np.isin(panel.calls, panel.calls[whole]))
            return kept.calls, kept.codes
    return np.zeros(0, int), np.zeros(0, int)


def _predictions(
    connection: sa.Connection, rubric: Rubric, role: str, cell: int | None, rated: pd.Index
) -> pd.DataFrame:
    said = stored_estimates(connection, rubric, role).assign(estimated=True)
    said = said[~said["call_id"].isin(rated)]
    if cell is not None:
        held_out = held_out_predictions(connection, cell).assign(estimated=False)
        if not rubric.ordered and not held_out["call_id"].is_unique:
            held_out["predicted"] = held_out.groupby("call_id")["predicted"].transform(
                pooled_code, ordered=False
            )
        said = pd.concat([held_out, said[~said["call_id"].isin(held_out["call_id"])]])
    # The rubric may have been changed since.
    return said[said["predicted"].isin(list(rubric.classes))]


def _by_call(
    at: np.ndarray,
    codes: np.ndarray,
    expected: np.ndarray | None,
    rubric: Rubric,
    size: int,
    label: int | None,
) -> pd.DataFrame:
    """For each call: the ``code`` that its answers add up to, the value ``shown``, and a sort ``key``."""
    votes = vote_table(at, codes, rubric)
    winners = winning_columns(votes, rubric.ordered)
    code = (
        pd.Series(winners + (rubric.low or 0)).where(votes.any(axis=1) & (winners >= 0)).reindex(range(size))
    )
    if not rubric.ordered:
        return pd.DataFrame({"code": code, "shown": code, "key": group_means(at, codes == label, size)})
    means = group_means(
        at, codes if expected is None else np.where(np.isnan(expected), codes, expected), size
    )
    return pd.DataFrame({"code": code, "shown": means, "key": means})


def _tally(rubric: Rubric, rated: pd.Series, predicted: pd.Series) -> pd.DataFrame:
    codes = list(rubric.classes)
    counts = [each.value_counts().reindex(codes, fill_value=0).to_numpy() for each in (rated, predicted)]
    return pd.DataFrame({"code": codes, "rated": counts[0], "predicted": counts[1]})

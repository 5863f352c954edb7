"""Reads a study's ratings for its snapshot, and catches up with the rating page."""

from collections.abc import Collection, Iterator
from itertools import compress, product
from typing import NamedTuple

import numpy as np
import pandas as pd
import sqlalchemy as sa

from callgauge.db.columns import read_columns
from callgauge.db.frames import chunks, read_frame
from callgauge.db.tables.collecting import sessions
from callgauge.db.tables.ratings import assignments, ratings
from callgauge.db.tables.studies import batches
from callgauge.study.ordering import natural_order
from callgauge.study.studies import ROLES, Rubric, Study


class StoredRatings(NamedTuple):
    frames: dict[tuple[Rubric, str], pd.DataFrame]
    """By rubric and role, in order of arrival. None is empty."""
    sessions: set[tuple[int, int, str, bool]]
    """The rating page's, as they then stood: id, version, rater, and whether it is an expert's."""

    def accepted_of_callers(self) -> pd.DataFrame | None:
        """As ``load_people`` takes them, if there are any."""
        parts = [
            rows.loc[rows["accepted"], ["call_id", "rater"]]
            for (_, role), rows in self.frames.items()
            if role == "caller"
        ]
        return pd.concat(parts).set_axis(["call", "id"], axis=1) if parts else None


def read_ratings(connection: sa.Connection, study: Study) -> StoredRatings:
    frames = {
        (rubric, role): _in_order(connection, pieces)
        for rubric, role in product(study.rubrics, ROLES)
        if (pieces := list(_read_panel(connection, rubric, role)))
    }
    return StoredRatings(frames, _read_sessions(connection, study))


def catch_up(connection: sa.Connection, study: Study, earlier: StoredRatings) -> StoredRatings:
    """What ``read_ratings`` would give, if only the rating page has been at work since ``earlier``.

    Each of its writes raises a session's version, so only those sessions' raters are read again. A caller's
    survey is no such write: it tells who made a call, and changes the study's ``base_revision``.
    """
    frames, current = dict(earlier.frames), _read_sessions(connection, study)
    at_work = current ^ earlier.sessions
    for role in ("expert", "crowd"):
        raters = {rater for *_, rater, is_expert in at_work if is_expert == (role == "expert")}
        for rubric, some in product(study.rubrics, chunks(raters)):
            pieces = list(filter(len, _read_panel(connection, rubric, role, some)))
            rows = frames.get((rubric, role), pd.DataFrame({"rater": []}))
            if not (theirs := rows["rater"].isin(some)).any() and not pieces:
                continue
            if pieces := pieces + [rows[~theirs]] * (not theirs.all()):
                frames[rubric, role] = _in_order(connection, pieces)
            else:
                del frames[rubric, role]
    return StoredRatings(frames, current)


def _read_sessions(connection: sa.Connection, study: Study) -> set[tuple[int, int, str, bool]]:
    query = sa.select(*sessions.c["id", "version", "rater"], sessions.c.collection_id.is_(None))
    return set(map(tuple, connection.execute(query.where(sessions.c.study_id == study.id))))


def _read_panel(
    connection: sa.Connection, rubric: Rubric, role: str, raters: Collection[str] | None = None
) -> Iterator[pd.DataFrame]:
    """Each query is one stretch of the covering index, which leaves nothing to work out row by row."""
    of_panel = sa.select(ratings.c.id, ratings.c.call_id, ratings.c.code, ratings.c.rater).where(
        ratings.c.rubric_id == rubric.id,
        ratings.c.role == role,
        ratings.c.code.is_not(None),
    )
    of_calls = of_panel.where(ratings.c.start.is_(None), ratings.c.turn.is_(None))
    # A turn that has times is known by those, whatever number its file gave it.
    number = sa.case((ratings.c.start.is_(None), ratings.c.turn)).label("turn")
    of_parts = of_panel.add_columns(*ratings.c["speaker", "start", "end"], number)
    of_turns = of_parts.where(ratings.c.start.is_not(None))
    of_untimed_turns = of_parts.where(ratings.c.start.is_(None), ratings.c.turn.is_not(None))
    stretches = [
        (reason is None, of_level.where(ratings.c.excluded == reason))
        for of_level, reason in product((of_calls, of_turns, of_untimed_turns), (None, "rejected"))
    ]
    which_exist = sa.select(*(query.exists() for _, query in stretches))
    of_raters = [] if raters is None else [ratings.c.rater.in_(raters)]
    for accepted, query in compress(stretches, connection.execute(which_exist).one()):
        yield read_columns(connection, query.where(*of_raters)).assign(accepted=accepted)


def _in_order(connection: sa.Connection, pieces: list[pd.DataFrame]) -> pd.DataFrame:
    """By id, but a rater's ratings of one item go by when they were submitted, and not when ingested."""
    rows = pd.concat(pieces, ignore_index=True).sort_values("id", kind="stable")
    shared = np.flatnonzero(rows["call_id"].duplicated(keep=False))
    repeated = shared[
        rows.iloc[shared].duplicated(rows.columns.difference(["id", "code", "accepted"]), keep=False)
    ]
    if not len(repeated):
        return rows
    names = batches.c.name.label("batch"), assignments.c.name
    query = sa.select(ratings.c.id, ratings.c.repeat, assignments.c.submitted_at, *names)
    query = query.select_from(ratings.join(assignments).join(batches))
    given = rows[["id", "code"]].iloc[repeated].set_axis(repeated)
    submitted = (
        read_frame(connection, query.where(ratings.c.id.in_(ids))) for ids in chunks(given["id"].tolist())
    )
    given = given.join(pd.concat(submitted).set_index("id"), on="id")
    for column in ("batch", "name"):
        known = sorted(given[column].dropna().unique(), key=lambda name: (natural_order(name), name))
        given[column] = pd.Categorical(given[column], known)
    order = np.arange(len(rows))
    order[repeated] = given.sort_values(["submitted_at", "batch", "name", "repeat", "code"]).index
    return rows.iloc[order]

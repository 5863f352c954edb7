"""The order in which an expert gets calls: a set that everyone rates, then those that most need a rating."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import sqlalchemy as sa

from callgauge.db.columns import read_columns
from callgauge.db.tables.ratings import ratings
from callgauge.db.tables.studies import calls, turns
from callgauge.home import Home
from callgauge.study.calls import PLAYABLE
from callgauge.study.counted import excluded_raters
from callgauge.study.filters import EVERY_CALL, Filters
from callgauge.study.studies import Rubric, Study, find_study
from callgauge_workers.levels import LEVEL_OF_SPEAKER, SPEAKER_OF_LEVEL

CALIBRATION_CALLS = 5


@dataclass(frozen=True)
class Queue:
    """Calls by their number in the database: a name can give a label away."""

    calibration: list[int]
    rated: list[int]
    """Those in which the rater has answered something, oldest first."""
    waiting: np.ndarray
    """All the others, next first."""


def usual_level(home: Home, *, study: str | None = None) -> str:
    """What the study's experts have rated so far: whole calls, unless they rated only parts."""
    with home.reading() as connection:
        by_experts = sa.select(ratings.c.speaker).where(*_by_experts(find_study(connection, study).rubrics))
        if connection.execute(by_experts.where(ratings.c.start.is_(None)).limit(1)).first():
            return "call"
        return LEVEL_OF_SPEAKER[connection.scalar(by_experts.limit(1))]


def rating_queue(
    home: Home,
    rater: str,
    *,
    rubrics: Sequence[str] = (),
    level: str = "call",
    study: str | None = None,
    filters: Filters = EVERY_CALL,
) -> Queue:
    """Calls that can be played and have something to rate at that ``level``, but none of the rater's own.

    After the calibration set, which filters do not narrow, come the calls with the fewest experts' ratings;
    among those, the ones on which experts differ most. Equals are shuffled for each rater, so that two who
    work at once do not take the same calls.
    """
    speaker = SPEAKER_OF_LEVEL[level]
    with home.reading() as connection:
        found = find_study(connection, study)
        asked = [found.rubric(name) for name in rubrics] or found.rubrics
        ratable = _ratable_calls(connection, found, speaker, rater, filters)
        calibration = _calibration_set(connection, found, speaker, ratable)
        given = _expert_ratings(connection, asked, speaker)
        excluded = connection.scalars(excluded_raters(found.id)).all()
    rated = given[given["rater"] == rater].sort_values("id")["call_id"].drop_duplicates()
    rated = rated[rated.isin(ratable.index)]
    calibration = [call for call in calibration if not ratable.at[call, "own"]]
    in_calibration = pd.Index(calibration).get_indexer(ratable.index)
    need = _need(given[~given["rater"].isin(excluded)], asked).reindex(ratable.index, fill_value=0)
    shuffled = np.random.default_rng(zlib.crc32(rater.encode())).random(len(ratable))
    place = np.where(in_calibration < 0, CALIBRATION_CALLS, in_calibration)
    order = np.lexsort((shuffled, -need["spread"], need["experts"], place))
    wanted = (in_calibration >= 0) | ((ratable["passes"] == 1) & (ratable["own"] == 0)).to_numpy()
    wanted &= ~ratable.index.isin(rated)
    return Queue(calibration, rated.tolist(), ratable.index.to_numpy()[order[wanted[order]]])


def _by_experts(rubrics: Sequence[Rubric]) -> list[sa.ColumnElement[bool]]:
    return [
        ratings.c.rubric_id.in_([rubric.id for rubric in rubrics]),
        ratings.c.role == "expert",
        ratings.c.excluded.is_(None),
    ]


def _at_level(speaker: str | None) -> sa.ColumnElement[bool]:
    # For whole calls the span's start says the same as its speaker, and is in the index.
    return ratings.c.start.is_(None) if speaker is None else ratings.c.speaker == speaker


def _ratable_calls(
    connection: sa.Connection, study: Study, speaker: str | None, rater: str, filters: Filters
) -> pd.DataFrame:
    query = sa.select(
        calls.c.id,
        sa.func.coalesce(calls.c.task, "").label("task"),
        sa.case((calls.c.caller == rater, 1), else_=0).label("own"),
        sa.case((sa.and_(sa.true(), *filters.conditions()), 1), else_=0).label("passes"),
    ).where(calls.c.study_id == study.id, PLAYABLE)
    if speaker:
        query = query.where(sa.exists().where(turns.c.call_id == calls.c.id, turns.c.speaker == speaker))
    return read_columns(connection, query).set_index("id").sort_index()


def _calibration_set(
    connection: sa.Connection, study: Study, speaker: str | None, ratable: pd.DataFrame
) -> list[int]:
    """A fixed draw from each task in turn. Once rated here a call keeps its place, whatever is added."""
    rated_here = read_columns(
        connection,
        sa.select(ratings.c.id, ratings.c.call_id).where(
            *_by_experts(study.rubrics), _at_level(speaker), ~ratings.c.ingested
        ),
    )
    kept = pd.Index(rated_here.sort_values("id")["call_id"]).unique()
    drawn = ratable.iloc[pd.util.hash_array(ratable.index.to_numpy()).argsort()]
    drawn = drawn.index[drawn.groupby("task").cumcount().to_numpy().argsort(kind="stable")]
    candidates = [*kept[kept.isin(ratable.index)][:CALIBRATION_CALLS], *drawn[:CALIBRATION_CALLS]]
    return list(dict.fromkeys(map(int, candidates)))[:CALIBRATION_CALLS]


def _expert_ratings(
    connection: sa.Connection, rubrics: Sequence[Rubric], speaker: str | None
) -> pd.DataFrame:
    columns = ratings.c["id", "call_id", "rubric_id", "start", "rater", "code"]
    return read_columns(connection, sa.select(*columns).where(*_by_experts(rubrics), _at_level(speaker)))


def _need(given: pd.DataFrame, rubrics: Sequence[Rubric]) -> pd.DataFrame:
    """Each rated call's ``experts`` a rubric, and the ``spread`` of their answers, from 0 to 1."""
    codes = given.groupby(["call_id", "rubric_id", "start"], dropna=False)["code"].agg(["min", "max"])
    # Any two unordered labels are as far apart as can be.
    widths = {rubric.id: len(rubric.classes) - 1 if rubric.ordered else 1 for rubric in rubrics}
    width = codes.index.get_level_values("rubric_id").map(widths).to_numpy(float)
    spread = ((codes["max"] - codes["min"]) / width).clip(upper=1)
    experts = given.drop_duplicates(["call_id", "rubric_id", "rater"]).groupby("call_id").size()
    return pd.DataFrame({"experts": experts / len(rubrics), "spread": spread.groupby("call_id").mean()})

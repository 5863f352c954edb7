"""The order in which an expert gets calls: a set that everyone rates, then those that most need a rating."""

import zlib
from collections.abc import Sequence

import numpy as np
import pandas as pd
import sqlalchemy as sa

from callgauge.collect.parts import ratable_calls
from callgauge.collect.sessions import Form
from callgauge.db.columns import read_columns
from callgauge.db.tables.ratings import ratings
from callgauge.study.counted import excluded_raters
from callgauge.study.filters import Filters
from callgauge.study.studies import Rubric, Study
from callgauge_workers.levels import LEVEL_OF_SPEAKER, SPEAKER_OF_LEVEL

CALIBRATION_CALLS = 5


def usual_level(connection: sa.Connection, study: Study) -> str:
    """What the study's experts have rated so far: whole calls, unless they rated only parts."""
    by_experts = sa.select(ratings.c.speaker).where(*_by_experts(study.rubrics))
    if connection.execute(by_experts.where(_at_level("call")).limit(1)).first():
        return "call"
    return LEVEL_OF_SPEAKER[connection.scalar(by_experts.limit(1))]


def offered_calls(connection: sa.Connection, form: Form, rater: str, filters: Filters) -> pd.Index:
    """The calibration set, which filters do not narrow, then the calls that pass. None is the rater's own."""
    ratable = ratable_calls(connection, form.catalog, form.level, filters)
    offered = pd.Index(calibration_set(connection, form), int).append(ratable.index[ratable["passes"]])
    return offered[~offered.duplicated() & ~offered.isin(form.catalog.people(connection).calls_of(rater))]


def waiting_calls(connection: sa.Connection, form: Form, rater: str, filters: Filters) -> list[int]:
    """The offered calls in which the rater has answered nothing, next first.

    After the calibration set come the calls with the fewest experts' ratings; among those, the ones on which
    experts differ most. Equals are shuffled for each rater, so that two at once take different calls.
    """
    offered = offered_calls(connection, form, rater, filters)
    columns = ratings.c["call_id", "rubric_id", "start", "turn", "rater", "code"]
    given = read_columns(
        connection, sa.select(*columns).where(*_by_experts(form.rubrics), _at_level(form.level))
    )
    excluded = connection.scalars(excluded_raters(form.catalog.study.id)).all()
    need = _need(given[~given["rater"].isin(excluded)], form.rubrics).reindex(offered, fill_value=0)
    in_calibration = pd.Index(calibration_set(connection, form), int).get_indexer(offered)
    place = np.where(in_calibration < 0, CALIBRATION_CALLS, in_calibration)
    shuffled = np.random.default_rng(zlib.crc32(rater.encode())).random(len(offered))
    ordered = offered[np.lexsort((shuffled, -need["spread"], need["experts"], place))]
    return ordered[~ordered.isin(given.loc[given["rater"] == rater, "call_id"])].tolist()


def calibration_set(connection: sa.Connection, form: Form) -> list[int]:
    """A fixed draw from each task in turn. Once rated here a call keeps its place, whatever is added."""

    def draw() -> list[int]:
        ratable = ratable_calls(connection, form.catalog, form.level)
        ratable = ratable[ratable["passes"]]
        rated_here = read_columns(
            connection,
            sa.select(ratings.c.id, ratings.c.call_id).where(
                *_by_experts(form.catalog.study.rubrics), _at_level(form.level), ~ratings.c.ingested
            ),
        )
        kept = pd.Index(rated_here.sort_values("id")["call_id"]).unique()
        drawn = ratable.iloc[pd.util.hash_array(ratable.index.to_numpy()).argsort()]
        drawn = drawn.index[drawn.groupby("task").cumcount().to_numpy().argsort(kind="stable")]
        candidates = [*kept[kept.isin(ratable.index)][:CALIBRATION_CALLS], *drawn[:CALIBRATION_CALLS]]
        return list(dict.fromkeys(map(int, candidates)))[:CALIBRATION_CALLS]

    # Answers do not move it, since everyone is given these calls first.
    return form.catalog.remember(("calibration", form.level), draw)


def _by_experts(rubrics: Sequence[Rubric]) -> list[sa.ColumnElement[bool]]:
    return [
        ratings.c.rubric_id.in_([rubric.id for rubric in rubrics]),
        ratings.c.role == "expert",
        ratings.c.excluded.is_(None),
    ]


def _at_level(level: str) -> sa.ColumnElement[bool]:
    if speaker := SPEAKER_OF_LEVEL[level]:
        return ratings.c.speaker == speaker
    # These say the same as having no speaker, and are in the index.
    return ratings.c.start.is_(None) & ratings.c.turn.is_(None)


def _need(given: pd.DataFrame, rubrics: Sequence[Rubric]) -> pd.DataFrame:
    """Each rated call's ``experts`` a rubric, and the ``spread`` of their answers, from 0 to 1."""
    given = given.assign(part=given["start"].fillna(given["turn"]))
    codes = given.groupby(["call_id", "rubric_id", "part"], dropna=False)["code"].agg(["min", "max"])
    # Any two unordered labels are as far apart as can be.
    widths = {rubric.id: len(rubric.classes) - 1 if rubric.ordered else 1 for rubric in rubrics}
    width = codes.index.get_level_values("rubric_id").map(widths).to_numpy(float)
    spread = ((codes["max"] - codes["min"]) / width).clip(upper=1)
    experts = given.drop_duplicates(["call_id", "rubric_id", "rater"]).groupby("call_id").size()
    return pd.DataFrame({"experts": experts / len(rubrics), "spread": spread.groupby("call_id").mean()})

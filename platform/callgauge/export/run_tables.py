"""The tables of what was computed: runs, their scores and predictions, estimates and features."""

import json
import re
from functools import partial

import numpy as np
import pandas as pd
import sqlalchemy as sa

from callgauge.db.tables.models import estimates, models
from callgauge.db.tables.runs import cells, examples, features, predictions, runs, targets
from callgauge.db.tables.studies import calls, rubrics
from callgauge.export.source import Source, Table
from callgauge.features.measuring import SOUND_SETS
from callgauge.features.sources import FeatureSource, source_of
from callgauge.results.frozen import load_targets, with_turn_numbers
from callgauge.results.reading import run_results
from callgauge.results.tables import flat_results
from callgauge.runs.records import list_runs
from callgauge.study.calls import Call, load_calls
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.levels import spans_of
from callgauge_workers.models.cautions import cautions_in_words
from callgauge_workers.spans import Span


def run_tables(source: Source) -> dict[str, Table]:
    """Each run's predictions are a table of their own, since one run's may be a million rows."""
    scored = (
        sa.select(runs.c.id).distinct().join_from(runs, targets).join(cells).where(cells.c.status == "done")
    )
    with source.home.reading() as connection:
        numbers = sorted(connection.scalars(scored.where(runs.c.study_id == source.study.id)))
    tables: dict[str, Table] = {"estimates": partial(_estimates, source), "runs": partial(_runs, source)}
    if numbers:
        tables["results"] = partial(_results, source, numbers)
    return tables | {f"predictions-run-{run}": partial(read_predictions, source, run) for run in numbers}


def _estimates(source: Source) -> pd.DataFrame:
    query = (
        sa.select(estimates.c.call_id, rubrics.c.name.label("rubric"), models.c.role)
        .add_columns(models.c.id.label("model"), *models.c["level", "features", "learner", "stale"])
        .add_columns(*estimates.c["predicted", "expected", "cautions", "probabilities"])
        .select_from(estimates.join(models).join(rubrics))
        .where(models.c.study_id == source.study.id)
        .order_by(estimates.c.model_id, estimates.c.call_id)
    )
    frame = source.read(query, text=["stale"])
    classes = {
        rubric.name: rubric.classes for rubric in (*source.study.rubrics, *source.study.withdrawn_rubrics)
    }
    codes = zip(frame["rubric"], frame["predicted"], strict=True)
    frame["predicted"] = pd.Series([classes[rubric].get(code) for rubric, code in codes], dtype="str")
    frame["cautions"] = pd.Series(list(map(cautions_in_words, frame["cautions"])), dtype="str")
    return frame.join(
        pd.DataFrame(frame.pop("probabilities").tolist(), dtype=float).add_prefix("probability_")
    )


def _runs(source: Source) -> pd.DataFrame:
    frame = list_runs(source.home, study=source.study.name).drop(columns="progress")
    frame["spec"] = frame["spec"].map(json.dumps)
    return source.pseudonyms.in_frame(frame, text=("stale", "error"))


def _results(source: Source, numbers: list[int]) -> pd.DataFrame:
    frame = pd.concat(
        [flat_results(run_results(source.home, run, filters=source.filters)) for run in numbers],
        ignore_index=True,
    )
    frame.insert(0, "run", frame.pop("run"))
    return source.pseudonyms.in_frame(frame, text=("task", "stale"))


def read_predictions(source: Source, run: int) -> pd.DataFrame:
    query = (
        sa.select(targets.c.id.label("target"), cells.c.id.label("cell"), rubrics.c.name.label("rubric"))
        .add_columns(targets.c.role, targets.c.level, cells.c.features, cells.c.learner)
        .add_columns(*examples.c["call_id", "start", "end", "turn", "fold", "label", "mean"])
        .add_columns(predictions.c.predicted, predictions.c.expected)
        .select_from(predictions.join(cells).join(targets).join(rubrics))
        .join(examples, predictions.c.example_id == examples.c.id)
        .where(targets.c.run_id == run, cells.c.share == 1)
        .order_by(predictions.c.cell_id, predictions.c.example_id)
    )
    frame = source.read(query)
    with source.home.reading() as connection:
        of_run = load_targets(connection, run)
        by_turn = any(target.level != "call" for target in of_run.values())
        with_turns = load_calls(connection, source.study.id, source.chosen) if by_turn else {}
    words = {(key, code): word for key, target in of_run.items() for code, word in target.classes.items()}
    for column in ("label", "predicted"):
        frame[column] = pd.MultiIndex.from_frame(frame[["target", column]]).map(words).astype("str")
    # Labels have no order, so the mean of their codes means nothing.
    unordered = frame.pop("target").isin([key for key, target in of_run.items() if not target.ordered])
    frame.loc[unordered, ["mean", "expected"]] = np.nan
    return _numbered(frame, source, with_turns) if by_turn else frame


def _numbered(spans: pd.DataFrame, source: Source, loaded: dict[int, Call]) -> pd.DataFrame:
    by_name = {source.call_names[key]: call for key, call in loaded.items()}
    return with_turn_numbers(spans, spans["level"], map(by_name.get, spans["call_id"]))


def feature_tables(source: Source) -> dict[str, Table]:
    """One for each feature set whose vectors are cached. Frames and terms are not exported."""
    links = (
        features.c.recording_id == calls.c.recording_id,
        features.c.recording_id == calls.c.video_id,
        features.c.call_id == calls.c.id,
    )
    cached = sa.select(features.c.feature_set).where(
        calls.c.study_id == source.study.id, features.c.problem.is_(None)
    )
    with source.home.reading() as connection:
        names = set(connection.scalars(sa.union(*(cached.where(link) for link in links))))
        of_runs = sa.select(cells.c.streams).distinct().join_from(cells, targets).join_from(targets, runs)
        streams = connection.scalars(of_runs.where(runs.c.study_id == source.study.id))
        # Measures fill the cache too, and have tables of their own.
        names -= set(SOUND_SETS.values()).difference(*(each.split("+") for each in streams))
    return {
        f"features-{_file_name(name)}": partial(_features, source, name)
        for name in sorted(names)
        if name in FEATURE_SETS and FEATURE_SETS[name].is_vector
    }


def _file_name(name: str) -> str:
    """A set's name may hold the folder of its encoder."""
    return re.sub(r"[^\w@().-]", "_", name)


def _features(source: Source, name: str) -> pd.DataFrame:
    feature_set = FEATURE_SETS[name]
    with source.home.reading() as connection:
        of_call = load_calls(connection, source.study.id, source.chosen)
        usable = sa.select(features.c.key).where(features.c.feature_set == name, features.c.problem.is_(None))
        cached = set(connection.scalars(usable))
    spans: list[tuple[str, str, float, float | None, int | None]] = []
    vectors = []
    for call_id, call in of_call.items():
        given = source_of(call, name)
        # A span that is at two levels, such as a call with no turns, is listed at the last of them.
        levels: dict[Span, str] = {
            span: level for level in ("exchange", "turn", "call") for span in spans_of(call.turns, level)
        }
        for span, level in levels.items():
            if isinstance(given, FeatureSource) and (key := given.key(span)) in cached:
                spans.append((source.call_names[call_id], level, *span))
                vectors.append(source.home.store.read_array(given.path(key)))
    values = np.array(vectors, np.float32).reshape(len(spans), len(feature_set.columns))
    described = pd.DataFrame(spans, columns=["call_id", "level", *Span._fields]).astype(
        {"end": float, "turn": "Int64"}
    )
    described = _numbered(described, source, of_call)
    if described["turn"].isna().all():
        del described["turn"]
    return pd.concat([described, pd.DataFrame(values, columns=list(feature_set.columns))], axis=1)

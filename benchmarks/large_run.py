"""Adds a finished run to the large home. Its predictions are constructed, for timing what reads them."""

import numpy as np
import pandas as pd
import sqlalchemy as sa

from callgauge import Home
from callgauge.db.frames import insert_frame, read_frame
from callgauge.db.schema import now
from callgauge.db.tables.ratings import ratings
from callgauge.db.tables.runs import cells, examples, predictions, runs, targets
from callgauge.db.tables.studies import calls
from callgauge.results.frozen import load_examples, load_targets
from callgauge.results.scores import score_cell
from callgauge.runs.spec import make_spec
from callgauge.study.studies import Rubric, find_study

_RUBRICS = ("experience", "outcome")
_SHARE_RIGHT = {"svc": 0.3, "forest": 0.4}
_FOLDS = 10
_LABELLING = {"agreement": {}, "agreement_by_task": {}} | dict.fromkeys(
    ("ties", "calls_without_spans", "calls_without_caller", "shared_recordings"), 0
)


def add_large_run(home: Home) -> None:
    """Two rubrics and two learners, with a prediction of each for every call."""
    with home.writing() as connection:
        study = find_study(connection)
        spec = make_spec({"rubric": _RUBRICS, "learner": list(_SHARE_RIGHT)}).model_dump(mode="json")
        state = {"status": "finished", "skipped": [], "cancel_requested": False, "created_at": now()}
        run = _add(connection, runs, study_id=study.id, study_revision=study.revision, spec=spec, **state)
        for name in _RUBRICS:
            _add_target(connection, run, study.rubric(name))


def _add(connection: sa.Connection, table: sa.Table, **values: object) -> int:
    return connection.execute(table.insert().values(values).returning(table.c.id)).scalar_one()


def _add_target(connection: sa.Connection, run: int, rubric: Rubric) -> None:
    asked = {"rubric_id": rubric.id, "role": "caller", "level": "call", "ordered": rubric.ordered}
    method = {"group_by": "caller", "folds": _FOLDS, "labelling": _LABELLING}
    number = _add(connection, targets, run_id=run, classes=list(rubric.classes.items()), **asked, **method)
    rated = sa.select(ratings.c.call_id, ratings.c.code.label("label"), calls.c.task, calls.c.caller).join(
        calls
    )
    spans = read_frame(connection, rated.where(ratings.c.rubric_id == rubric.id, ratings.c.role == "caller"))
    person = pd.factorize(spans.pop("caller"))[0]
    spans = spans.assign(
        target_id=number, start=0.0, person=person, mean=spans["label"], fold=person % _FOLDS
    )
    insert_frame(connection, examples, spans)

    target = load_targets(connection, run)[number]
    spans, random = load_examples(connection, target).frame, np.random.default_rng(0)
    for learner, share in _SHARE_RIGHT.items():
        guess = np.where(
            random.random(len(spans)) < share, spans["label"], random.permutation(spans["label"])
        )
        said = {
            "predicted": guess,
            "expected": guess + random.normal(0, 0.2, len(guess)) if rubric.ordered else np.nan,
        }
        model = {"features": "emobase2010", "streams": "emobase2010", "learner": learner, "share": 1}
        scores = score_cell(spans.assign(**said), target)
        cell = _add(connection, cells, target_id=number, status="done", details={}, scores=scores, **model)
        insert_frame(
            connection, predictions, pd.DataFrame({"cell_id": cell, "example_id": spans["id"], **said})
        )

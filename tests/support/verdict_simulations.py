"""Synthetic studies whose signal is known, cross-validated by the real learners and judged as a run is."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from callgauge.results.frozen import StoredTarget
from callgauge.results.judging import judge
from callgauge.results.scores import score_cell
from callgauge_workers.learners import LEARNERS
from callgauge_workers.learning.contract import Problem
from callgauge_workers.learning.fitting import fit
from callgauge_workers.learning.folds import assign_folds

POINTS = (1, 2, 3, 4, 5)


@dataclass(frozen=True)
class Design:
    callers: int = 40
    calls_each: int = 3
    r: float = 0
    """The correlation of one feature with the ratings."""
    task_effect: float = 0
    version_effect: float = 0
    """In points. Some features tell the tasks and the versions apart, as a phone band would."""
    tasks: int = 3
    noise_columns: int = 4
    ordered: bool = True
    rubrics: int = 1
    learners: tuple[str, ...] = ("ridge",)
    folds: int = 5


def simulate(design, random):
    """The spans, and their features. Callers have their own harshness and their own sound."""
    size = design.callers * design.calls_each
    person = np.arange(size) // design.calls_each
    task = random.choice(design.tasks, size, p=random.dirichlet(np.full(design.tasks, 8)))
    version = random.integers(2, size=design.callers)[person]
    opinion = 3 + random.normal(0, 0.5, design.callers)[person] + random.normal(0, 0.9, size)
    opinion += design.task_effect * np.linspace(-1, 1, design.tasks)[task] + design.version_effect * (
        version - 0.5
    )
    label = np.clip(opinion.round(), 1, 5).astype(int)
    voices = random.normal(size=(design.callers, design.noise_columns))[person]
    columns = [
        design.r * (label - 3) / 1.04 + np.sqrt(1 - design.r**2) * random.normal(size=size),
        *(voices + random.normal(size=voices.shape)).T,
        *([task + random.normal(0, 0.1, size)] if design.task_effect else []),
        *([version + random.normal(0, 0.1, size)] if design.version_effect else []),
    ]
    spans = {
        "task": task.astype(str),
        "system_version": version,
        "person": person,
        "label": label,
        "mean": label,
    }
    return pd.DataFrame(spans), np.column_stack(columns).astype(np.float32)


def judged_run(design, seed):
    """The rows of results of one run."""
    random, rows = np.random.default_rng(seed), []
    for rubric in range(design.rubrics):
        spans, features = simulate(design, random)
        classes = {point: str(point) for point in POINTS}
        target = StoredTarget(
            0, str(rubric), "caller", "call", classes, design.ordered, "caller", design.folds, {}
        )
        for learner in design.learners:
            named = target.name._asdict() | {"cell": len(rows), "learner": learner}
            rows += [named | row for row in score_cell(_held_out(spans, features, design, learner), target)]
    table = pd.DataFrame(rows)
    return judge(table, table, "accuracy")


def _held_out(spans, features, design, learner):
    label, person = spans["label"].to_numpy(), spans["person"].to_numpy()
    problem = Problem(POINTS, design.ordered, (("features", features.shape[1]),))
    folds, said = assign_folds(label, person, design.folds, 0), np.zeros((2, len(spans)))
    for fold in range(design.folds):
        known = folds != fold
        taught = {"means": label[known].astype(float), "groups": person[known]}
        fitted = fit(LEARNERS[learner], problem, features[known], label[known], **taught)
        said[:, ~known] = fitted.predict(features[~known])
    return spans.assign(predicted=said[0].astype(int), expected=said[1])


def claims(design, runs):
    """The shares of runs that claim skill: in any rubric's row over all tasks, and in any row at all."""
    tables = [judged_run(design, seed) for seed in range(runs)]
    overall = np.mean([table["beats_baseline"][table["task"].isna()].any() for table in tables])
    return overall, np.mean([table["beats_baseline"].any() for table in tables])

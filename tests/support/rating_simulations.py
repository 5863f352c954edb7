"""Synthetic ratings with planted careless raters."""

import numpy as np

from callgauge.ratings.answer_flags import against_others, same_answers
from callgauge.ratings.snapshot import Panel
from callgauge.study.studies import Rubric

SCALE = Rubric(1, "quality", 1, 5, (), None)
LABELS = Rubric(2, "state", None, None, ("A", "B", "C"), None)
CUTS = np.array([1.5, 2.5, 3.5, 4.5])


def points(felt):
    return 1 + np.searchsorted(CUTS, felt)


def crowd(rubric, *, raters=100, each=30, per_item=5, careless=0.1, noise=0.6, seed=0):
    """A panel, and who in it is careless: half answer at random, and half give one answer throughout.

    Honest raters differ in how harsh and how precise they are.
    """
    random = np.random.default_rng(seed)
    size = raters * each // per_item
    item = np.repeat(np.arange(size), per_item)
    rater = random.random((size, raters)).argpartition(per_item)[:, :per_item].ravel()
    errors = random.normal(0, noise * random.lognormal(0, 0.2, raters)[rater])
    if rubric.ordered:
        code = points(random.normal(3.2, 1, size)[item] + random.normal(0, 0.25, raters)[rater] + errors)
    else:
        slips = np.where(abs(errors) > 0.8, random.integers(1, 3, len(item)), 0)
        code = (random.choice(3, size, p=[0.5, 0.3, 0.2])[item] + slips) % 3
    planted = np.arange(raters) < careless * raters
    answers = list(rubric.classes)
    idle = np.where(rater % 2, random.choice(answers, len(item)), random.choice(answers, raters)[rater])
    code = np.where(planted[rater], idle, code)
    return Panel(rubric, "crowd", item, item, rater, code, np.ones(len(item), bool)), planted


def precision_and_recall(rubric, *, trials=10, **design):
    """Of having any flag, from the answers alone: no gold items and no working times."""
    flagged, careless = [], []
    for seed in range(trials):
        panel, planted = crowd(rubric, seed=seed, **design)
        compared = against_others([panel], len(planted))
        same = same_answers([panel], np.bincount(panel.raters, minlength=len(planted)))
        flagged += list(same["same_answer"] | compared["disagrees"] | compared["biased"])
        careless += list(planted)
    found = np.logical_and(flagged, careless).sum()
    return found / sum(flagged), found / sum(careless)

"""Synthetic ratings whose truth is known: for the coverage of intervals, and for finding careless raters."""

import numpy as np
from scipy.special import ndtr

from callgauge.ratings.answer_flags import against_others, same_answers
from callgauge.ratings.intervals import estimate_difference, estimate_mean
from callgauge.ratings.snapshot import Panel
from callgauge.study.studies import Rubric

SCALE = Rubric(1, "quality", 1, 5, (), None)
LABELS = Rubric(2, "state", None, None, ("A", "B", "C"), None)
CUTS = np.array([1.5, 2.5, 3.5, 4.5])
CALLER_SPREAD, CALL_SPREAD, NOISE = 0.7, 0.5, 0.5


def points(felt):
    return 1 + np.searchsorted(CUTS, felt)


def coverage(callers, *, centre=3.3, trials=1000, seed=0):
    """How often each kind of interval holds its truth. Callers make 4 calls on average, and a few make 20."""
    random = np.random.default_rng(seed)
    spread = np.linalg.norm([CALLER_SPREAD, CALL_SPREAD, NOISE])
    above, raised_above = (ndtr((level - CUTS) / spread) for level in (centre, centre + 0.3))
    rise = raised_above.sum() - above.sum()
    hits = []
    for _ in range(trials):
        caller = np.repeat(np.arange(callers), random.geometric(0.25, callers))
        felt = (
            centre
            + random.normal(0, CALLER_SPREAD, callers)[caller]
            + random.normal(0, CALL_SPREAD, len(caller))
        )
        plain, raised = (points(felt + lift + random.normal(0, NOISE, len(caller))) for lift in (0, 0.3))

        def difference(of_raised, of_plain, plain=plain, raised=raised, caller=caller):
            this = estimate_mean(raised[of_raised], caller[of_raised], (1, 5))
            return *estimate_difference(this, estimate_mean(plain[of_plain], caller[of_plain], (1, 5)))[
                1:
            ], rise

        mean, share = estimate_mean(plain, caller, (1, 5)), estimate_mean(plain == 5, caller, (0, 1))
        by_call, by_caller = random.random(len(caller)) < 0.5, caller % 2 == 0
        intervals = {
            "mean": (mean.low, mean.high, 1 + above.sum()),
            "label share": (share.low, share.high, above[-1]),
            "same callers": difference(by_call, ~by_call),
            "other callers": difference(by_caller, ~by_caller),
            "same calls": difference(slice(None), slice(None)),
        }
        hits.append([low <= truth <= high for low, high, truth in intervals.values()])
    return dict(zip(intervals, np.mean(hits, axis=0), strict=True))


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

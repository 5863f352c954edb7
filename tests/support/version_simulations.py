"""Synthetic tests of two versions on a scale of 1 to 5, whose true difference is known."""

from dataclasses import dataclass, replace
from math import ceil
from types import SimpleNamespace

import numpy as np
from scipy.special import ndtr

from callgauge.decisions.planning import Noise
from callgauge.ratings.contrasts import Contrast
from callgauge.ratings.intervals import estimate_mean
from callgauge.ratings.powered import AllCalls, estimate_powered
from rating_simulations import CUTS, points
from study_folders import rating

TASK_EASE = np.array([-0.5, 0, 0.5])
CALLER_SPREAD, CALL_SPREAD, NOISE = 0.6, 0.6, 0.5


@dataclass(frozen=True)
class Design:
    callers: int = 60
    calls_each: float = 4
    """On average; a few callers make five times as many."""
    same_callers: bool = True
    """Whether a caller may get either version."""
    uneven_tasks: bool = False
    raters: int = 0
    """For each version. With none, callers rate their own calls."""
    same_raters: bool = True
    raters_a_call: int = 2
    harshness: float = 0.4
    taste: float = 0.15
    """The spread of raters' own likings for one version."""
    centre: float = 3.2
    lift: float = 0.3


def simulate(design, random):
    """Arrays for each call, and for each rating (``call``, ``rater``, ``value``)."""
    caller = np.repeat(np.arange(design.callers), random.geometric(1 / design.calls_each, design.callers))
    size = len(caller)
    side = random.random(size) < 0.5 if design.same_callers else caller % 2 == 0
    task = random.binomial(2, 0.5 + 0.25 * design.uneven_tasks * np.where(side, 1, -1))
    quality = random.normal(0, CALLER_SPREAD, design.callers)[caller] + random.normal(0, CALL_SPREAD, size)
    felt = design.centre + TASK_EASE[task] + design.lift * side + quality
    call, rater, leaning = np.arange(size), caller, 0
    if design.raters:
        call = call.repeat(design.raters_a_call)
        # Some raters do about three times the work of others.
        waits = random.exponential(np.linspace(1, 3, design.raters), (size, design.raters))
        rater = waits.argsort()[:, : design.raters_a_call].ravel()
        rater = rater + design.raters * (side[call] & (not design.same_raters))
        leaning = random.normal(0, design.harshness, 2 * design.raters)[rater]
        leaning += random.normal(0, design.taste, (2 * design.raters, 2))[rater, side[call].astype(int)]
    value = points(felt[call] + leaning + random.normal(0, NOISE, len(call)))
    return SimpleNamespace(
        caller=caller, side=side, task=task, quality=quality, call=call, rater=rater, value=value
    )


def expected(design, task, side, cuts=CUTS):
    """How many of the cuts a rating lies above, on average over all callers and raters."""
    spreads = [CALLER_SPREAD, CALL_SPREAD, NOISE, *[design.harshness, design.taste] * (design.raters > 0)]
    level = design.centre + TASK_EASE[task] + design.lift * side
    return ndtr((level[:, None] - cuts) / np.linalg.norm(spreads)).sum(axis=1)


def contrast_of(study, kept=slice(None)):
    call = study.call[kept]
    return Contrast(study.side[call], study.task[call], study.caller[call], study.rater[kept])


def tables_of(study, role="caller", kept=None):
    """The ``calls`` and ``ratings`` for ``load_study``, with versions A and B. ``kept`` marks rated calls."""
    calls = [
        {
            "call_id": f"c{call:05}",
            "caller_id": f"W{caller}",
            "task": f"t{task}",
            "system_version": "AB"[side],
        }
        for call, (caller, task, side) in enumerate(
            zip(study.caller, study.task, study.side * 1, strict=True)
        )
    ]
    ratings = [
        rating(f"c{call:05}", f"W{rater}" if role == "caller" else f"R{rater}", value, role=role)
        for call, rater, value in zip(study.call, study.rater, study.value, strict=True)
        if kept is None or kept[call]
    ]
    return {"calls": calls, "ratings": ratings}


def coverage(design, *, trials=1000, seed=0):
    """How often the 95% intervals of a difference, a difference of shares, and a mean hold the truth."""
    random = np.random.default_rng(seed)
    crowd = simulate(replace(design, callers=100_000, raters=0), random)
    overall, hits = expected(design, crowd.task, crowd.side).mean(), []
    for _ in range(trials):
        study = simulate(design, random)
        contrast = contrast_of(study)
        task, side = study.task[study.call], study.side[study.call]
        means, top_shares = (expected(design, task, side, cuts) for cuts in (CUTS, CUTS[-1:]))
        mean = estimate_mean(study.value, study.caller[study.call], (1, 5), study.rater)
        found = {
            "difference": (contrast.estimate(study.value, 1), contrast.weights @ means),
            "difference of shares": (contrast.estimate(study.value == 5, 1), contrast.weights @ top_shares),
            "mean": (mean, 1 + overall),
        }
        hits.append([each.low <= truth <= each.high for each, truth in found.values()])
    return dict(zip(found, np.mean(hits, axis=0), strict=True))


def planned_power(design, *, power=0.8, trials=1000, seed=0):
    """How often a study comes out clear, if each time it has the size that a pilot of its own called for."""
    random = np.random.default_rng(seed)
    clear = []
    for _ in range(trials):
        pilot = simulate(design, random)
        contrast = contrast_of(pilot)
        truth = contrast.weights @ expected(design, pilot.task[pilot.call], pilot.side[pilot.call])
        sides = [pilot.call[contrast.side], pilot.call[~contrast.side]]
        noise = Noise.of(contrast.estimate(pilot.value, 1), contrast.sampling, sides, pilot.rater)
        calls = noise.calls_for(truth, power)
        raters = design.raters and noise.raters_for(calls) // (1 if design.same_raters else 2)
        study = simulate(
            replace(design, callers=ceil(2 * calls * noise.callers_per_call), raters=raters), random
        )
        clear.append(contrast_of(study).estimate(study.value, 1).low > 0)
    return np.mean(clear)


PREDICTORS = {
    "good": lambda study, noise: study.quality + 0.3 * noise,
    "useless": lambda study, noise: noise,
    "flatters B": lambda study, noise: study.quality + 0.3 * noise + study.side * (1 + study.task),
    "backwards on B": lambda study, noise: (
        np.where(study.side, 2 - study.quality, study.quality) + 0.3 * noise
    ),
}


def powered_coverage(design, *, rated=0.25, trials=1000, seed=0):
    """With some calls rated: for each predictor, how often the interval holds, and a rating's worth."""
    random = np.random.default_rng(seed)
    found = {name: [] for name in PREDICTORS}
    for _ in range(trials):
        study = simulate(design, random)
        kept = (random.random(len(study.side)) < rated)[study.call]
        call, values, contrast = study.call[kept], study.value[kept], contrast_of(study, kept)
        truth = contrast.weights @ expected(design, study.task[call], study.side[call])
        plain, noise = contrast.estimate(values, 1), random.normal(size=len(study.side))
        for name, predict in PREDICTORS.items():
            calls = AllCalls(study.side, study.task, study.caller, predict(study, noise))
            each = estimate_powered(contrast, values, call, calls, 1) or plain
            found[name].append((each.low <= truth <= each.high, (plain.error / each.error) ** 2))
    return {name: np.mean(trials, axis=0) for name, trials in found.items()}


DESIGNS = {
    "one call a caller, uneven tasks": Design(callers=80, calls_each=1, uneven_tasks=True),
    "repeat callers on both sides": Design(uneven_tasks=True),
    "15 repeat callers on both sides": Design(callers=15),
    "repeat callers on one side each": Design(same_callers=False, uneven_tasks=True),
    "few callers on both sides": Design(callers=100, calls_each=1.2),
    "near the top of the scale": Design(centre=4.4),
    "5 shared raters": Design(raters=5, uneven_tasks=True),
    "5 shared raters, who hear every call": Design(raters=5, raters_a_call=5),
    "5 shared raters, all alike": Design(raters=5, harshness=0, taste=0),
    "5 separate raters a side": Design(raters=5, same_raters=False, uneven_tasks=True),
    "5 separate raters a side, 1 a call": Design(200, 1, raters=5, same_raters=False, raters_a_call=1),
    "5 separate raters a side, who hear every call": Design(raters=5, same_raters=False, raters_a_call=5),
    "5 separate raters a side, nearly alike": Design(raters=5, same_raters=False, harshness=0.1, taste=0),
    "5 separate raters a side, all alike": Design(raters=5, same_raters=False, harshness=0, taste=0),
    "40 separate raters a side": Design(raters=40, same_raters=False, same_callers=False),
    "100 shared raters": Design(raters=100, raters_a_call=3, uneven_tasks=True),
}

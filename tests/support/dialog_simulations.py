"""Synthetic logs of two versions of a dialog system, with one planted fault in B or none."""

import numpy as np

from rating_simulations import points
from study_folders import rating, turn

STATES = ("greeting", "dish", "address", "payment")
FAULTS = ("slow", "mishears the address", "detour")
_WORDS = [
    "one",
    "large",
    "pizza",
    "north",
    "street",
    "card",
    "please",
    "olives",
    "ten",
    "cash",
    "tonight",
    "hill",
]


def logged_study(fault=None, *, callers=60, calls_each=3, lift=0.0, seed=0):
    """Tables for ``load_study``. Ratings fall with slow replies, mishearings and detours in either version.

    B gets more of the task whose calls are slow anyway. ``lift`` raises B's ratings for no visible reason.
    """
    random = np.random.default_rng(seed)
    calls, turns, ratings = [], [], []
    for caller, mood in enumerate(random.normal(0, 0.5, callers)):
        for number in range(calls_each):
            call, is_b = f"c{caller:03}-{number}", random.random() < 0.5
            has = fault if is_b else None
            hard = random.random() < (0.7 if is_b else 0.3)
            delay = random.gamma(4, 0.2) + 0.5 * hard + 0.6 * (has == "slow")
            detours = random.poisson(1.2 if has == "detour" else 0.2)
            time, slips = 0.0, 0
            for state in (*STATES[:2], *["apology"] * detours, *STATES[2:]):
                prompt, said = (" ".join(random.choice(_WORDS, random.integers(3, 8))) for _ in range(2))
                slip = random.random() < (
                    0.7 if (has, state) == ("mishears the address", "address") else 0.12
                )
                slips += slip and state == "address"
                turns.append(turn(call, "system", time, time + 2, transcript=prompt, dialog_state=state))
                start = time + 2 + random.uniform(0.2, 0.8)
                end = start + random.uniform(1, 3)
                turns.append(
                    turn(call, "caller", start, end, transcript=said, heard="what" if slip else said)
                )
                time = end + delay * random.uniform(0.8, 1.2)
            felt = 4.6 + mood + lift * is_b - 0.9 * delay - slips - 0.6 * detours + random.normal(0, 0.5)
            facts = {"task": "hard" if hard else "easy", "system_version": "AB"[is_b]}
            calls.append({"call_id": call, "caller_id": f"W{caller}"} | facts)
            ratings.append(rating(call, f"W{caller}", int(points(felt)), role="caller"))
    return {"calls": calls, "turns": turns, "ratings": ratings}


def names_fault(finding, fault):
    return {
        "slow": str(finding.measure).startswith("system_latency") and finding.dialog_state is None,
        "mishears the address": (finding.measure, finding.dialog_state) == ("misheard_share", "address"),
        "detour": (finding.measure, finding.dialog_state) == (None, "apology"),
    }[fault]

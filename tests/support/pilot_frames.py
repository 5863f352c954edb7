"""A tiny synthetic study as data frames: 24 calls by 12 callers, in which v1 is slow and rated lower."""

import pandas as pd

RUBRICS = {"experience": (1, 5)}


def pilot_frames():
    calls, turns, ratings = [], [], []
    for number in range(24):
        call, is_new, retries = f"c{number:02}", number % 2, number // 2 % 3
        calls.append((call, f"caller-{number // 2:04}", "pizza", "v2" if is_new else "v1"))
        said = [("system", "What would you like?", "ask"), ("caller", "a large pizza", None)]
        said += [("system", "Sorry, say that again?", "retry"), ("caller", "a pizza please", None)] * retries
        said += [("system", "It is on its way.", "done")]
        clock = 0.0
        for speaker, words, state in said:
            clock += 0.5 if is_new or speaker == "caller" else 2.0
            turns.append((call, speaker, clock, clock + 2, words, state))
            clock += 2
        value = 4 + is_new - retries
        ratings += [(call, "ann", "expert", value), (call, "bob", "expert", value - (number % 5 == 0))]
        ratings += [(call, "judge", "model", value - 0.5)]
    return {
        "calls": pd.DataFrame(calls, columns=["call_id", "caller_id", "task", "system_version"]),
        "turns": pd.DataFrame(
            turns, columns=["call_id", "speaker", "start", "end", "transcript", "dialog_state"]
        ),
        "ratings": pd.DataFrame(ratings, columns=["call_id", "rater_id", "role", "experience"]),
    }

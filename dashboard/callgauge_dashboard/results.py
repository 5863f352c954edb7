"""A run's results, and the words for them, for the pages that show any."""

from typing import Any

import pandas as pd

from callgauge.home import Home
from callgauge.results.reading import RunResults, cell_results, run_results
from callgauge.runs.spec import describe_spec
from callgauge.study.filters import Filters
from callgauge_dashboard.view import View
from callgauge_dashboard.wording import LEVELS, capital, features_name, learner_name, title, who, words

_USEFUL_CORRELATION = 0.5


def results_of(view: View, run: int) -> RunResults:
    """Over all the run's calls."""
    return view.ask_of_run(run_results, run)


def filtered_cell(view: View, run: int, cell: int) -> pd.DataFrame:
    def cell_rows(home: Home, run: int, cell: int, *, study: str, filters: Filters) -> pd.DataFrame:
        return cell_results(home, results_of(view, run), cell, filters)

    return view.ask_of_run(cell_rows, run, cell, filters=view.filters)


def settings_in_words(spec: dict[str, Any]) -> str:
    names = {"features": features_name, "learner": learner_name, "role": who, "level": LEVELS.__getitem__}
    named = {key: list(map(name, spec[key])) for key, name in names.items()}
    return words(describe_spec(spec | named)).replace(" True", "")


def target_name(row: Any) -> str:
    return f"{title(row.rubric)}, by {who(row.role)}" + (
        "" if row.level == "call" else f" ({LEVELS[row.level]})"
    )


def plain_notes(found: RunResults, about: Any = None) -> list[str]:
    """The run's notes, with its rubrics named in words. ``about`` a row of results, only those that apply."""
    names = {
        f"{row.rubric} ({row.role}, {row.level})": target_name(row) for row in found.targets.itertuples()
    }
    notes = []
    for note in found.notes:
        named = [name for name in names if name in note]
        if not named or about is None or target_name(about) in map(names.get, named):
            for name in sorted(named, key=len, reverse=True):
                note = note.replace(f"{name}, ", f"{names[name]}; ").replace(name, names[name])
            notes.append(note)
    return notes


def tells_high_from_low(row: Any) -> bool:
    """On a long scale a model can follow the ratings closely, and yet seldom hit the very point."""
    return isinstance(row.pearson_interval, list) and row.pearson_interval[0] >= _USEFUL_CORRELATION


def worth(row: Any) -> str:
    if row.beats_baseline:
        return "beats guessing"
    if tells_high_from_low(row):
        return "tells high from low, but not the exact rating"
    return "does not clearly beat guessing, so do not rely on it"


def model_name(row: Any) -> str:
    if row.features == row.learner == "auto":
        return "Chosen automatically"
    return capital(f"{learner_name(row.learner)} on {features_name(row.features)}")

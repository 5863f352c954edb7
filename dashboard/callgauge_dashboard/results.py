"""A run's results, and the words for them, for the pages that show any."""

from collections.abc import Iterable
from typing import Any

from callgauge.home import Home
from callgauge.results.frozen import TargetName
from callgauge.results.reading import RunResults, filter_results, run_results
from callgauge.results.verdicts import standing
from callgauge.runs.spec import describe_spec
from callgauge.study.filters import Filters
from callgauge_dashboard.view import View
from callgauge_dashboard.wording import LEVELS, capital, features_name, learner_name, title, who, words


def results_of(view: View, run: int) -> RunResults:
    """Over all the run's calls."""
    return view.ask_of_run(run_results, run)


def filtered_results(view: View, run: int, cells: Iterable[int]) -> RunResults:
    """As `callgauge results` gives them under the view's filters. Rows of other ``cells`` may be missing."""

    def some_cells(home: Home, run: int, cells: list[int], *, study: str, filters: Filters) -> RunResults:
        return filter_results(home, results_of(view, run), filters, cells)

    return view.ask_of_run(some_cells, run, sorted(map(int, cells)), filters=view.filters)


def settings_in_words(spec: dict[str, Any]) -> str:
    names = {"features": features_name, "learner": learner_name, "role": who, "level": LEVELS.__getitem__}
    named = {key: list(map(name, spec[key])) for key, name in names.items()}
    return words(describe_spec(spec | named))


def target_of(row: Any) -> TargetName:
    return TargetName(row.rubric, row.role, row.level)


def target_name(row: Any) -> str:
    return f"{title(row.rubric)}, by {who(row.role)}" + (
        "" if row.level == "call" else f" ({LEVELS[row.level]})"
    )


def plain_notes(found: RunResults, about: Any = None) -> list[str]:
    """The run's notes, with its rubrics named in words. ``about`` a row of results, only those that apply."""
    notes = [note for note in found.caveats if about is None or note.is_about(target_of(about))]
    return [note.sentence(target_name) for note in notes]


def worth(row: Any) -> str:
    """What follows "its model is"."""
    return standing(row._asdict()) + ("" if row.beats_baseline else ", so do not rely on it")


def model_name(row: Any) -> str:
    if row.features == row.learner == "auto":
        return "Chosen automatically"
    return capital(f"{learner_name(row.learner)} on {features_name(row.features)}")

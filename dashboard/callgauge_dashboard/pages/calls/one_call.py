"""One call: its player and turns, what people and models made of it, and what was measured."""

from collections import defaultdict
from typing import Any

import pandas as pd
import streamlit as st

from callgauge.calls.detail import call_ratings, file_problems, measured_facts
from callgauge.calls.predicted import call_estimates, call_predictions
from callgauge.features.measure_names import CALL_MEASURES, Measure
from callgauge.phrases import joined
from callgauge.study.calls import Call, find_call
from callgauge.study.studies import JUDGE
from callgauge_dashboard import link
from callgauge_dashboard.choices import say_how_to_add_recordings
from callgauge_dashboard.pages.calls.comments import show_comments
from callgauge_dashboard.pages.calls.predictors import predictors
from callgauge_dashboard.player import show_player
from callgauge_dashboard.results import worth
from callgauge_dashboard.tables import UNFILTERED, Columns, show_table
from callgauge_dashboard.text import say, say_each, show_facts
from callgauge_dashboard.view import View, the_home
from callgauge_dashboard.wording import ROLES, capital, clock, count, title, who, words
from callgauge_workers.levels import SPEAKER_OF_LEVEL

_FACTS = CALL_MEASURES | {
    "system_latency_max": Measure("System's slowest reply", "seconds"),
    "longest_silence": Measure("Longest silence", "seconds"),
    "silence_share": Measure("Silence", "share"),
}
_RATERS = ROLES | {JUDGE: "Automatic judges"}


def show_call(view: View, name: str) -> None:
    call = find_call(the_home(), name, study=view.study.name)
    given = call_ratings(the_home(), call, study=view.study.name)
    predicted, notes = _predictions(view, call)
    say(_summary(call, given), "answer")
    about = {
        "Task": call.task,
        "Caller": call.caller,
        "System version": call.system_version,
        "Batch": call.batch,
        "Started (UTC)": call.started_at and f"{call.started_at:%Y-%m-%d %H:%M}",
    } | {title(key): value for key, value in call.extra.items()}
    show_facts({key: str(value) for key, value in about.items() if value is not None})
    for problem in file_problems(call):
        say(problem, "caution")
    if not call.files:
        say("This call has no recording.", "aside")
    if not (call.files or call.turns or call.transcript):
        say_how_to_add_recordings()
    cued = next((at for at in range(len(call.turns)) if str(at + 1) == link.asked("turn")), None)
    show_player(call, remarks=_remarks(call, given, predicted), focus=cued)
    if len(given):
        st.header("What people said")
        _tabulate_ratings(call, given)
    show_comments(call)
    if len(predicted):
        st.header("What models predict")
        say_each(notes)
        _tabulate_predictions(call, predicted)
    facts = measured_facts(call)
    if measured := {each.title: each.text(facts[key]) for key, each in _FACTS.items() if key in facts}:
        st.header("Measured from the turns")
        show_facts(measured)


def _summary(call: Call, given: pd.DataFrame) -> str:
    lasts = f" lasts {clock(call.duration)} and" if call.duration else ""
    counted = given[given["excluded"].isna() & (given["role"] != JUDGE)]
    if counted.empty:
        return f"The call “{call.name}”{lasts} has no rating that counts."
    raters = counted.groupby("role")["rater"].nunique()
    people = [count(raters[role], who(role).removesuffix("s")) for role in ROLES if role in raters]
    return f"The call “{call.name}”{lasts} was rated by {joined(people)}."


def _predictions(view: View, call: Call) -> tuple[pd.DataFrame, list[str]]:
    """A row for each predicted span, and the notes of the runs that they come from."""
    of_cell = {int(each.result.cell): each for each in predictors(view)}
    rows, notes = [], []
    for span in call_predictions(the_home(), call.id, list(of_cell)).itertuples():
        run, result, run_notes = of_cell[span.cell]
        source = f"Run {run}: {worth(result)}"
        part = SPEAKER_OF_LEVEL[result.level], span.start, span.end, span.turn
        rows.append((result.rubric, result.role, *part, span.predicted, span.expected, source))
        notes += run_notes
    for each in call_estimates(the_home(), call.id).itertuples():
        source = "Estimate of a trained model" + ("" if pd.isna(each.stale) else " that is out of date")
        source += f". It may be off: {each.cautions}" if each.cautions else ""
        rows.append((each.rubric, each.role, None, 0, None, None, each.predicted, each.expected, source))
    table = pd.DataFrame(
        rows, columns=["rubric", "role", "speaker", "start", "end", "turn", "code", "expected", "source"]
    )
    values = [view.study.rubric(row.rubric).classes.get(row.code) for row in table.itertuples()]
    return table.assign(value=values), list(dict.fromkeys(notes))


def _turn_at(call: Call, row: Any) -> int | None:
    """The turn that a rating or prediction is of, if it is not of some other stretch."""
    if not call.timetable.has_times:
        return int(row.turn) - 1 if pd.notna(row.turn) and row.turn <= len(call.turns) else None
    for at, turn in enumerate(call.turns):
        # An exchange outlasts its prompt.
        ends_alike = turn.speaker == "system" or turn.end is None or pd.isna(row.end) or turn.end == row.end
        if (turn.speaker, turn.start) == (row.speaker, row.start) and ends_alike:
            return at
    return None


def _part(call: Call, row: Any) -> str:
    to_the_end = pd.isna(row.end) or row.end == call.duration
    if pd.isna(row.speaker) or (not (call.turns or row.start) and to_the_end):
        return "Whole call"
    if (at := _turn_at(call, row)) is not None:
        return f"Turn {at + 1}"
    if pd.isna(row.start):
        return "A turn"
    return f"From {clock(row.start)}" if pd.isna(row.end) else f"{_moment(row.start)} to {_moment(row.end)}"


def _moment(seconds: float) -> str:
    """To the hundredth, so that two short stretches are not tallied as one."""
    minutes, rest = divmod(round(seconds, 2), 60)
    return f"{minutes:.0f}:{rest:05.2f}"


def _answers(values: pd.Series) -> str:
    """The commonest first."""
    tally = values.value_counts()
    return ", ".join(f"{value} ({times} times)" if times > 1 else value for value, times in tally.items())


def _remarks(call: Call, given: pd.DataFrame, predicted: pd.DataFrame) -> dict[int, list[str]]:
    remarks = defaultdict(list)
    counted = given[given["excluded"].isna()]
    by_judges = counted["role"] == JUDGE
    for verb, rows in (
        ("Rated", counted[~by_judges]),
        ("Judged", counted[by_judges]),
        ("Predicted", predicted),
    ):
        places = [_turn_at(call, row) for row in rows.itertuples()]
        for at, of_turn in rows.groupby(pd.Series(places, rows.index, "Int64")):
            answers = of_turn.groupby("rubric", sort=False)["value"]
            said = "; ".join(f"{words(rubric)} {_answers(values)}" for rubric, values in answers)
            remarks[at].append(f"{verb}: {said}")
    return remarks


def _tabulate_ratings(call: Call, given: pd.DataFrame) -> None:
    given = given.assign(
        rubric=given["rubric"].map(title),
        part=[_part(call, row) for row in given.itertuples()],
        who=given["role"].map(_RATERS),
        excluded=given["excluded"].map(capital, na_action="ignore"),
    )
    place = {"rubric": "Rubric"} | ({"part": "Part"} if given["speaker"].notna().any() else {})
    counted = given[given["excluded"].isna()]
    if len(counted):
        by_role = counted.pivot_table("value", list(place), "role", _answers, sort=False).reset_index()
        roles = {role: name for role, name in _RATERS.items() if role in by_role}
        show_table("Ratings of the call", by_role, place | roles, download=False)
    with st.expander(f"Who gave each of the {count(len(given), 'rating')}"):
        columns = {"rater": "Rater", "who": "Among", "value": "Answer", "excluded": "Not counted because"}
        show_table(
            "Every rating of the call", given, place | columns, about={**UNFILTERED, "Call": call.name}
        )


def _tabulate_predictions(call: Call, predicted: pd.DataFrame) -> None:
    rows = predicted.assign(
        rubric=[f"{title(row.rubric)}, by {who(row.role)}" for row in predicted.itertuples()],
        part=[_part(call, row) for row in predicted.itertuples()],
    )
    place = {"rubric": "Rubric"} | ({"part": "Part"} if predicted["speaker"].notna().any() else {})
    columns: Columns = {
        "value": "Likeliest answer",
        "expected": ("Predicted rating", ".1f"),
        "source": "From",
    }
    show_table("Predictions for the call", rows, {**place, **columns}, download=False)

"""The one column mapping: from a batch's table to assignments, ratings, checks and facts about calls."""

from functools import partial

import pandas as pd

from callgauge.ingest.advice import AS_TOML, advice
from callgauge.ingest.settings import BatchSettings, CheckSettings, StudySettings
from callgauge.ingest.sources.assignments import USUAL_NAMES, made_up_name, read_assignments
from callgauge.ingest.sources.attention import (
    CODE_COLUMNS,
    expected_column,
    guess_attention_checks,
    is_asked_like_a_check,
    possible_checks,
)
from callgauge.ingest.sources.checks import read_attention_check, read_gold_items
from callgauge.ingest.sources.participants import with_participants
from callgauge.ingest.sources.ratings_table import (
    COMMENT_COLUMNS,
    SAME_COMMENT,
    Answers,
    rubric_names,
    without_written_blanks,
)
from callgauge.ingest.sources.slots import Slots
from callgauge.ingest.sources.stretches import read_stretches
from callgauge.ingest.tables import cells
from callgauge.ingest.tables.spelling import listed, name_key
from callgauge.ingest.tables.table import Table

_FACTS = {"task": "task", "system_version": "system_version"}
_FACTS |= {"recording": "recording_name", "video": "video_name"}
_OF_A_RATING = ["call", "system_version", "rater", "role", "assignment", "turn", "start", "end", "repeat"]
_OF_A_RATING += ["file", "row"]


def expected_columns(batch: BatchSettings) -> list[str]:
    named = [batch.call, batch.rubric, batch.rater, *batch.answer_columns, *batch.calls, *batch.raters]
    return [*USUAL_NAMES, *(name.replace("{n}", "1") for name in named if name)]


def read_batch(
    table: Table,
    name: str,
    batch: BatchSettings,
    settings: StudySettings,
    participants: pd.DataFrame | None,
    notes: list[str],
) -> Answers:
    slots = Slots(table, batch, notes)
    if batch.marker == "{call}":
        calls = cells.ids(table, slots.own_names().rename("a column's name"))
        work = pd.Series(name, table.cells.index, dtype="str")
    else:
        calls = slots.column(batch.call, "call", partial(_call_ids, table))
        work = calls.head(len(table.cells)).set_axis(table.cells.index)
    assignments = read_assignments(table, batch, settings, work).assign(batch=name, file=table.name)
    if participants is not None:
        assignments = with_participants(assignments, participants)
    # A row for each call that a row of the table rates, or for each rater of it.
    rated = slots.repeated(assignments).assign(call=calls, role=batch.role, **_facts(table, batch, slots))
    values = _values(table, batch, settings, slots)
    comments = _comments(table, batch, slots)
    if batch.marker in ("{call}", "{rater}"):
        # Such a sheet is often mostly blank, where a rater was not given a call.
        filled = [each["value"].notna() for each in values]
        if batch.marker == "{rater}":
            rated = _with_raters(rated, cells.ids(table, slots.own_names().rename("a column's name")))
        rated = rated[pd.concat(filled, axis=1).any(axis=1)]
    if batch.marker == "{rater}":
        assignments = rated.drop_duplicates("assignment")
    rated = rated.sort_values("row", kind="stable")
    rated["repeat"] = rated.groupby(["row", "rater", "call", "turn", "start", "end"], dropna=False).cumcount()
    ratings = pd.concat(rated[_OF_A_RATING].join(each) for each in values).sort_values("row", kind="stable")
    ratings = without_written_blanks(ratings, settings)
    orphans = ratings.loc[ratings["call"].isna() & ratings["value"].notna(), "row"].unique()
    if len(orphans):
        notes.append(f"{table.name}: answers name no call, and were left out, in row {listed(orphans)}.")
    rated = rated.dropna(subset="call")
    checks = batch.checks
    if "checks" not in batch.model_fields_set:
        checks = _evident_checks(table, batch, slots, participants, notes)
    gold = [read_gold_items(table, check, settings, assignments) for check in checks if check.call]
    attention = [
        read_attention_check(table, check, assignments, participants) for check in checks if check.question
    ]
    return Answers(
        ratings.dropna(subset="call"),
        rated[_OF_A_RATING].join(comments, how="inner").drop_duplicates(["assignment", *SAME_COMMENT]),
        _claims(rated, batch),
        assignments,
        pd.concat(gold or [pd.DataFrame()]),
        pd.concat(attention or [pd.DataFrame()]),
    )


def _call_ids(table: Table, column: pd.Series) -> pd.Series:
    return cells.ids(table, cells.without_written_blanks(column))


def _with_raters(rated: pd.DataFrame, raters: pd.Series) -> pd.DataFrame:
    names = map(made_up_name, raters[rated.index].tolist(), rated["call"].fillna("").tolist())
    return rated.assign(rater=raters, assignment=pd.Series(names, rated.index, dtype="str"))


def _facts(table: Table, batch: BatchSettings, slots: Slots) -> dict[str, pd.Series]:
    """What each stacked row says of its call, and which part of the call it rates."""
    index = slots.own_names().index
    facts = {
        ours: slots.column(template, key, cells.without_written_blanks)
        if (template := getattr(batch, key))
        else pd.Series(getattr(batch.constants, key, None), index, dtype="str")
        for key, ours in _FACTS.items()
    }
    facts["turn"] = pd.Series(None, index, dtype="Int64")
    if batch.turn:
        facts["turn"] = slots.column(batch.turn, "turn", partial(cells.whole_numbers, table, lowest=1))
    stretches = pd.DataFrame(index=index, columns=["start", "end"], dtype=float)
    if batch.start and batch.end:
        ends = slots.columns(batch.start, "start"), slots.columns(batch.end, "end")
        stretches = pd.concat(map(partial(read_stretches, table), *ends), ignore_index=True)
    return {**facts, **stretches}


def _values(table: Table, batch: BatchSettings, settings: StudySettings, slots: Slots) -> list[pd.DataFrame]:
    """The ``rubric`` and ``value`` of each stacked row, for each column of answers."""
    if batch.rubric and batch.value:
        rubrics = slots.column(batch.rubric, "rubric", partial(rubric_names, table, settings=settings))
        return [pd.DataFrame({"rubric": rubrics, "value": slots.column(batch.value, "value")})]
    return [
        pd.DataFrame({"rubric": rubric, "value": slots.column(template, f"ratings.{rubric}")})
        for rubric, template in batch.ratings.items()
    ]


def _comments(table: Table, batch: BatchSettings, slots: Slots) -> pd.DataFrame:
    """The ``question`` and ``text`` of the stacked rows that have any. A row's goes with all its calls."""
    templates = batch.comments
    if templates is None:
        usual = table.find(*(prefix + name for name in COMMENT_COLUMNS for prefix in ("", "Answer.")))
        # Beside a column for each rater, nothing says whose comment it is.
        is_free = usual and batch.marker != "{rater}" and usual not in map(table.find, batch.answer_columns)
        templates = [usual] if usual and is_free else []
    pieces = [
        pd.DataFrame(
            {
                "question": table.wording.get(template, template),
                "text": slots.column(template, "comments", cells.without_placeholders).dropna(),
            }
        )
        for template in templates
    ]
    return pd.concat(pieces or [pd.DataFrame(columns=["question", "text"])])


def _claims(rated: pd.DataFrame, batch: BatchSettings) -> pd.DataFrame:
    if batch.role == "caller":
        rated = rated.assign(caller=rated["rater"], started_at=rated["submitted_at"])
    # Mechanical Turk's Input columns are the requester's own; a worker can put anything in the others.
    named_by = [key for key in (batch.recording or batch.call, batch.video) if key]
    return rated.assign(trusted=all(name_key(key).startswith("input.") for key in named_by))


def _evident_checks(
    table: Table, batch: BatchSettings, slots: Slots, participants: pd.DataFrame | None, notes: list[str]
) -> list[CheckSettings]:
    """The attention questions and completion codes of a batch whose settings say nothing of checks."""
    keys = (
        batch.call,
        batch.rater,
        batch.rubric,
        batch.task,
        batch.system_version,
        batch.recording,
        batch.video,
    )
    mapped = [*filter(None, keys), *batch.answer_columns, *(batch.comments or ())]
    if marker := batch.marker:
        mapped = [each.replace(marker, slot) for each in mapped for slot in slots.names]
    questions = possible_checks(table, set(mapped))
    if participants is not None and (code := CODE_COLUMNS[0]) in participants:
        questions.setdefault(code, participants[code])
    guesses = guess_attention_checks(table, questions)
    taken = {each.check["question"] for each in guesses}
    taken |= {expected_column(table, name) for name in taken}
    said = [each.doubt for each in guesses]
    if unclear := [
        name
        for name, given in questions.items()
        if name not in taken and is_asked_like_a_check(table, name) and given.notna().any()
    ]:
        said.append(f"Nobody is flagged by {listed(unclear)}, since the right answer is not evident.")
    if said:
        fix = advice(
            "To change that, give [[batches.checks]] with each question and what is expected, "
            "or write checks = [] in its [[batches]].",
            page=f"To change that, give each question and what is expected as checks, {AS_TOML}.",
        )
        notes.append(f"{table.name}: {' '.join(said)} {fix}")
    return [CheckSettings.model_validate(each.check) for each in guesses]

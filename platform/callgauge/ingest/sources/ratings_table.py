"""ratings.csv: long, with the columns rubric and value; or wide, with a column named after each rubric."""

from typing import NamedTuple

import pandas as pd

from callgauge.ingest.settings import StudySettings
from callgauge.ingest.sources.own_tables import SPEAKERS
from callgauge.ingest.sources.stretches import read_stretches, stretch_columns
from callgauge.ingest.tables import cells
from callgauge.ingest.tables.spelling import listed, name_key
from callgauge.ingest.tables.table import Table
from callgauge.study.studies import ROLES

COMMENT_COLUMNS = ("comment", "comments")
RATING_COLUMNS = (
    *("call_id", "rater_id", "role", "rubric", "value", "turn", "start", "end", "speaker", "system_version"),
    *COMMENT_COLUMNS,
)

SAME_COMMENT = ["call", "system_version", "rater", "role", "question", "text"]
_ROLES = {spelling: role for role in (*ROLES, "model") for spelling in (role, f"{role}s")}


class Answers(NamedTuple):
    """What a table of ratings holds. Each row of each frame may have its call's ``system_version``."""

    ratings: pd.DataFrame
    comments: pd.DataFrame
    claims: pd.DataFrame
    assignments: pd.DataFrame = pd.DataFrame()
    checks: pd.DataFrame = pd.DataFrame()
    attention_checks: pd.DataFrame = pd.DataFrame()


def read_ratings(table: Table, settings: StudySettings, notes: list[str]) -> Answers:
    rows = pd.DataFrame(
        {
            "call": cells.ids(table, table.filled(table.required("call_id"))),
            "rater": cells.ids(table, table.filled(table.required("rater_id"))),
            "role": cells.words(
                table, table.filled(table.required("role")), _ROLES, "caller, expert, crowd or model"
            ),
            **_parts(table),
            "repeat": 0,
            "file": table.name,
            "row": table.cells.index,
        }
    )
    if version := table.find("system_version"):
        rows["system_version"] = cells.without_written_blanks(table.cells[version])
    wide = [name for name in settings.rubrics if table.find(name)]
    if table.find("rubric") or not wide:
        rubrics = rubric_names(table, table.required("rubric"), settings)
        ratings = rows.assign(rubric=rubrics, value=table.required("value"))
    else:
        known = {name_key(name) for name in (*RATING_COLUMNS, *wide, *(stretch_columns(table) or ()))}
        if unread := [name for name in table.cells if name_key(name) not in known]:
            notes.append(
                f"{table.name}: not read, since they are no rubrics of study.toml: {listed(unread, 20)}."
            )
        pieces = (rows.assign(rubric=name, value=table.required(name)) for name in wide)
        ratings = pd.concat(pieces).sort_index(kind="stable")
    remarks = table.optional(*(name for name in COMMENT_COLUMNS if not settings.rubric_named(name)))
    remarks = cells.without_placeholders(remarks.dropna()).dropna()
    comments = rows.loc[remarks.index].assign(question=remarks.name, text=remarks)
    claims = rows.dropna(subset="system_version") if version else rows.head(0).assign(system_version=None)
    return Answers(
        without_written_blanks(ratings, settings),
        # A long table repeats the comment beside each rubric.
        comments.drop_duplicates(list(comments.columns.intersection(SAME_COMMENT))),
        claims[["call", "system_version", "file"]].drop_duplicates().assign(trusted=True),
    )


def _parts(table: Table) -> dict[str, pd.Series]:
    """The turn that each row rates, or else its stretch."""
    turn = cells.whole_numbers(table, table.optional("turn"), 1)
    if not (names := stretch_columns(table)):
        return {"turn": turn}
    stretches = read_stretches(table, *(table.cells[name].where(turn.isna()) for name in names))
    named = cells.without_written_blanks(table.optional("speaker")).where(stretches["start"].notna())
    # The column may as well hold speakers' own ids.
    speaker = cells.each_distinct(named, lambda word: SPEAKERS.get(word.lower()), "str")
    return {"turn": turn, "speaker": speaker, **stretches}


def rubric_names(table: Table, spellings: pd.Series, settings: StudySettings) -> pd.Series:
    allowed = (
        f"a rubric of study.toml ({listed(settings.rubrics, 20) or 'it has none'}), or add this one there"
    )
    return cells.words(table, table.filled(spellings), {name: name for name in settings.rubrics}, allowed)


def without_written_blanks(ratings: pd.DataFrame, settings: StudySettings) -> pd.DataFrame:
    labels = [label for rubric in settings.rubrics.values() for label in rubric.labels]
    return ratings.assign(value=cells.without_written_blanks(ratings["value"], unless=labels))

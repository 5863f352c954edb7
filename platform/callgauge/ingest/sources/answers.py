"""Where a form's answers are: in plain columns, in one column for each choice, or in JSON."""

import ast
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd

from callgauge.ingest.tables.cells import YES_OR_NO, without_written_blanks
from callgauge.ingest.tables.spelling import name_key
from callgauge.ingest.tables.table import Table

# What crowd forms write for an empty field, and Prolific for a withheld one.
_NO_ANSWER = ["{}", "CONSENT_REVOKED", "DATA_EXPIRED"]


def with_answers_as_columns(table: Table) -> Table:
    """Unpack ``Answer.taskAnswers`` into the columns that the same form has in other downloads."""
    cells = table.cells.mask(table.cells.isin(_NO_ANSWER))
    if name := table.find("Answer.taskAnswers"):
        packed = cells.pop(name).dropna()
        rows = [_unpack(text) for text in packed]
        broken = pd.Series([row is None for row in rows], packed.index, dtype=bool)
        table.refuse(broken, packed, "is not valid JSON. Download the batch again")
        unpacked = pd.DataFrame(rows, packed.index, dtype="str").reindex(cells.index)
        cells = cells.assign(
            **{key: cells[key].fillna(new) if key in cells else new for key, new in unpacked.items()}
        )
    return replace(table, cells=cells)


def _unpack(text: str) -> dict[str, str] | None:
    forms = literal(text)
    if not isinstance(forms, list | dict):
        return None
    return dict(
        pair for form in (forms if isinstance(forms, list) else [forms]) for pair in _flat("Answer", form)
    )


def literal(text: str) -> Any:
    """The value that a cell spells in JSON or, after a pass through Python, in Python. None if neither."""
    with suppress(ValueError, RecursionError):
        return json.loads(text, parse_float=str, parse_int=str)
    with suppress(ValueError, RecursionError, SyntaxError, TypeError, MemoryError):
        return ast.literal_eval(text)
    return None


def _flat(name: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _flat(f"{name}.{key}", inner)
    elif value is not None:
        text = "|".join(map(str, value)) if isinstance(value, list) else str(value)
        # JSON can spell characters that no database holds.
        if text := re.sub("[\0\ud800-\udfff]", "", text).strip():
            yield name.encode(errors="replace").decode(), text


def answers(table: Table, question: str) -> pd.Series | None:
    """Each row's answer. Several ticked choices are joined by ``|``, which no scale holds."""
    if name := table.find(question):
        return table.cells[name]
    choices = table.choices(question)
    if not choices and (name := table.worded(question)):
        return table.cells[name]
    if list(choices.values()) == ["label"]:
        return table.cells[next(iter(choices))]
    joined = pd.Series("", table.cells.index, dtype="str")
    for name, choice in choices.items():
        given = without_written_blanks(table.cells[name])
        ticks = given.str.lower().map(YES_OR_NO)
        table.refuse(ticks.isna() & given.notna(), given, "should be true or false")
        joined = joined.mask(ticks.eq(True), joined + "|" + choice)
    return joined.str[1:].where(joined != "").rename(question) if choices else None


def questions_of(table: Table) -> dict[str, pd.Series]:
    """The columns, with those of one question's choices joined into one, and none that share a name."""
    names = [name for name in table.cells if name not in table.repeated]
    choices = defaultdict(list)
    for name in (name for name in names if "." in name):
        if without_written_blanks(table.cells[name]).dropna().str.lower().isin(YES_OR_NO).all():
            choices[name.rpartition(".")[0]].append(name)
    question_of = {
        name: question
        for question, members in choices.items()
        if len(members) > 1 and name_key(question) not in ("answer", "input") and not table.find(question)
        for name in members
    }
    found = {
        question: answers(table, question) for question in (question_of.get(name, name) for name in names)
    }
    return {
        question: without_written_blanks(values) for question, values in found.items() if values is not None
    }

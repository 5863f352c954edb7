"""Where a form's answers are: in plain columns, in one column for each choice, or in JSON."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from callgauge.ingest.tables.cells import YES_OR_NO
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
    try:
        forms = json.loads(text, parse_float=str, parse_int=str)
        return dict(
            pair for form in (forms if isinstance(forms, list) else [forms]) for pair in _flat("Answer", form)
        )
    except (ValueError, RecursionError):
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


def choice_columns(table: Table, question: str) -> dict[str, str]:
    """Each column named ``QUESTION.CHOICE``, with its choice."""
    dots = question.count(".") + 1
    parts = {name: name.split(".", dots) for name in table.cells if name.count(".") >= dots}
    key = name_key(question)
    return {name: split[-1].strip() for name, split in parts.items() if name_key(".".join(split[:-1])) == key}


def answers(table: Table, question: str) -> pd.Series | None:
    """Each row's answer. Several ticked choices are joined by ``|``, which no scale holds."""
    if name := table.find(question):
        return table.cells[name]
    choices = choice_columns(table, question)
    if list(choices.values()) == ["label"]:
        return table.cells[next(iter(choices))]
    joined = pd.Series("", table.cells.index, dtype="str")
    for name, choice in choices.items():
        ticks = table.required(name).str.lower().map(YES_OR_NO)
        table.refuse(ticks.isna() & table.cells[name].notna(), table.cells[name], "should be true or false")
        joined = joined.mask(ticks.eq(True), joined + "|" + choice)
    return joined.str[1:].where(joined != "").rename(question) if choices else None


def slots(table: Table, template: str) -> list[str]:
    """Each number that makes a column's name, or a question's, of a template such as ``Answer.Q{n}_URL``."""
    found = {
        number
        for name in table.cells
        for number in re.findall(r"\d+", name)
        if f"{name_key(name)}.".startswith(name_key(template.replace("{n}", number)) + ".")
    }
    return sorted(found, key=int)

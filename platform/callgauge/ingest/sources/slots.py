"""Rows that hold several ratings of one rubric: of numbered calls, or in a column for each call or rater."""

import re
from collections.abc import Callable

import pandas as pd

from callgauge.ingest.settings import BatchSettings
from callgauge.ingest.sources.answers import answers, literal
from callgauge.ingest.sources.assignments import USUAL_NAMES
from callgauge.ingest.tables import qualtrics
from callgauge.ingest.tables.spelling import listed, matching_names, name_key
from callgauge.ingest.tables.table import Table


class Slots:
    """A slot is what the batch's marker stands for in a column's name: a number, a call or a rater.

    A batch with no marker has one slot. Columns are read slot by slot, and stacked in that order.
    """

    def __init__(self, table: Table, batch: BatchSettings, notes: list[str]) -> None:
        self._table, self._marker = table, batch.marker or ""
        self._lists = self._marker == "{n}" and "{n}" not in batch.call
        if not self._marker:
            self.names = [""]
        elif self._marker == "{n}":
            key, template = ("ratings", batch.answer_columns[0]) if self._lists else ("call", batch.call)
            self.names = _numbers(table, template)
            if not self.names:
                raise table.lacks(template, key)
        else:
            self.names = _named_slots(table, batch, notes)

    def repeated(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The table's rows once for each slot, with their number as ``row``."""
        rows = rows.assign(row=rows.index)
        return rows.iloc[list(range(len(rows))) * len(self.names)].reset_index(drop=True)

    def own_names(self) -> pd.Series:
        """The slot of each stacked row."""
        return pd.Series(self.names, dtype="str").repeat(len(self._table.cells)).reset_index(drop=True)

    def column(
        self, template: str, key: str, convert: Callable[[pd.Series], pd.Series] = lambda cells: cells
    ) -> pd.Series:
        """The stacked cells of ``template``, which study.toml gives as ``key``."""
        return pd.concat(map(convert, self.columns(template, key)), ignore_index=True)

    def columns(self, template: str, key: str) -> list[pd.Series]:
        """Each slot's cells."""
        if self._marker and self._marker in template:
            found = [answers(self._table, template.replace(self._marker, slot)) for slot in self.names]
            # A form leaves out a field that nobody filled in, and a rater may skip a rubric.
            excused = key == "comments" or self._marker != "{n}"
            lacking = [slot for slot, cells in zip(self.names, found, strict=True) if cells is None]
            if len(lacking) == len(found) or (lacking and not excused):
                raise self._table.lacks(template.replace(self._marker, lacking[0]), key)
            return [self._table.optional() if cells is None else cells for cells in found]
        if (cells := answers(self._table, template)) is None:
            raise self._table.lacks(template, key)
        is_list = key == "call" or (key != "comments" and cells.dropna().str.match(r"[\[(]").all())
        return self._items(cells) if self._lists and is_list else [cells] * len(self.names)

    def _items(self, cells: pd.Series) -> list[pd.Series]:
        """A list's first item goes with the lowest number, be that 0 or 1."""
        lists = cells.dropna().map(items_of).astype(object)
        places = [int(slot) - int(self.names[0]) for slot in self.names]
        self._table.refuse(
            lists.map(len) > places[-1] + 1,
            cells.dropna(),
            f"lists more than the {places[-1] + 1} calls that have columns of answers. Correct it",
        )
        return [
            lists.str.get(place).astype("str").reindex(cells.index).rename(cells.name) for place in places
        ]


def items_of(text: str) -> list[str | None]:
    """The items of ``[7, 4]``, ``['a', 'b']``, ``7|4``, ``7; 4`` or ``7, 4``."""
    items = literal(text) if text.startswith("[") else None
    if not isinstance(items, list):
        inner = re.sub(r"^(?:c?\(|\[)(.*)[\])]$", r"\1", text, flags=re.DOTALL).strip()
        separator = next((mark for mark in "|;,\n" if mark in inner), None)
        # Spaces part ids and links, but not the words of a file's name.
        items = [inner] if not separator and inner.count(".") == 1 else inner.split(separator)
    return [None if item is None else str(item).strip().strip("'\"") or None for item in items]


def _numbers(table: Table, template: str) -> list[str]:
    """Each number that makes a column's name, or a question's, of a template such as ``Answer.Q{n}_URL``."""
    numbers = {number for name in table.cells for number in re.findall(r"\d+", name)}
    questions = {number: template.replace("{n}", number) for number in numbers}
    return sorted((n for n, name in questions.items() if table.find(name) or table.choices(name)), key=int)


def _named_slots(table: Table, batch: BatchSettings, notes: list[str]) -> list[str]:
    marker = str(batch.marker)
    key, wanted = ("calls", batch.calls) if marker == "{call}" else ("raters", batch.raters)
    mapped = [value for value in batch.model_dump().values() if isinstance(value, str)]
    mapped += [*(batch.comments or []), *(check.question or "" for check in batch.checks)]
    taken = set(map(name_key, [*mapped, *USUAL_NAMES, *qualtrics.OWN_COLUMNS, "comment", "comments"]))
    found: dict[str, None] = {}
    for template in batch.answer_columns:
        before, _, after = map(re.escape, template.partition(marker))
        fits = re.compile(f"{before}(.+){after}", re.IGNORECASE | re.DOTALL).fullmatch
        found |= {
            slot[1]: None for name in table.cells if name_key(name) not in taken and (slot := fits(name))
        }
    # Those that are named outright may also be questions with a column for each choice.
    named = [
        slot
        for slot in wanted
        if any(answers(table, column.replace(marker, slot)) is not None for column in batch.answer_columns)
    ]
    patterns = [pattern for pattern in wanted or ["*"] if pattern not in named]
    chosen = list({name_key(slot): slot for slot in [*matching_names(found, patterns), *named]}.values())
    if not chosen:
        raise table.lacks(batch.answer_columns[0].replace(marker, (wanted or [marker])[0]), key)
    read = set(map(name_key, chosen))
    if unread := [slot for slot in found if not {name_key(slot), name_key(slot.rpartition(".")[0])} & read]:
        notes.append(
            f"{table.name}: not read, since {key} in study.toml does not name them: {listed(unread)}."
        )
    return chosen

"""The one table reader: every source becomes named columns of text."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from itertools import islice
from pathlib import Path

import pandas as pd

from callgauge.ingest.tables.records import Reading, readings
from callgauge.ingest.tables.spelling import listed, name_key
from callgauge_workers.errors import CallgaugeError

_HEADER_WITHIN_ROWS = 50
_CELLS_AT_ONCE = 500_000


@dataclass(frozen=True)
class Table:
    name: str
    cells: pd.DataFrame
    """Trimmed text, missing where blank, indexed by the row number that a spreadsheet shows."""
    separator: str
    time_zone: str | None = None
    wording: dict[str, str] = field(default_factory=dict)
    """The question behind each column, where the file gives it."""

    def find(self, *spellings: str) -> str | None:
        """The column that has the first of these names, however it is spelled."""
        for spelling in spellings:
            names = [name for name in self.cells if name == spelling]
            names = names or [name for name in self.cells if name_key(name) == name_key(spelling)]
            if len(names) > 1:
                raise CallgaugeError(
                    f"{self.name} has {len(names)} columns named {spelling!r}. Rename all but one."
                )
            if names:
                return names[0]
        return None

    def optional(self, *spellings: str) -> pd.Series:
        """The column, or blanks if there is none."""
        name = self.find(*spellings)
        return self.cells[name] if name else pd.Series(None, self.cells.index, dtype="str")

    def required(self, spelling: str, wanted_by: str = "") -> pd.Series:
        if name := self.find(spelling):
            return self.cells[name]
        raise self.lacks(spelling, wanted_by)

    def filled(self, cells: pd.Series) -> pd.Series:
        self.refuse(cells.isna(), cells, "is blank. Fill it in, or delete the row")
        return cells

    def lacks(self, spelling: str, wanted_by: str = "") -> CallgaugeError:
        close = get_close_matches(spelling, list(self.cells), n=3, cutoff=0.7)
        hint = f"The closest: {listed(close)}" if close else f"Its columns: {listed(self.cells, 12)}"
        why = f", which {wanted_by} in study.toml names" if wanted_by else ""
        return CallgaugeError(f"{self.name} has no column {spelling!r}{why}. {hint}.")

    def refuse(self, faulty: pd.Series, cells: pd.Series, problem: str) -> None:
        """Stop at the first faulty row, naming it, its column and its value."""
        if faulty.any():
            position = int(faulty.to_numpy().argmax())
            value, others = cells.iloc[position], int(faulty.sum()) - 1
            shown = "" if pd.isna(value) else f" {str(value)[:80]!r}"
            more = f" ({others:,} more like it)" if others else ""
            raise CallgaugeError(
                f"{self.name}, row {cells.index[position]}: {cells.name}{shown} {problem}{more}."
            )


def read_table(path: Path, name: str, expected: Iterable[str]) -> Table:
    """Its header is the early row that holds most of the ``expected`` names, or else the fullest."""
    keys = {name_key(spelling) for spelling in expected}
    ways = readings(path, name)
    headers = {way: _find_header(reading, keys) for way, reading in ways.items()}
    way = max(headers, key=lambda way: headers[way][0])
    (hits, filled), header_row = headers[way]
    rivals = [other for other, (score, _) in headers.items() if hits > 1 and score[0] == hits]
    if len(rivals) > 1 and way.startswith("sheet"):
        raise CallgaugeError(
            f"{name} has such a table on {listed(rivals)}. Join them, or keep one in a file."
        )
    rows = ways[way]()
    header = [cell.strip() for cell in next(islice(rows, header_row, None), [])]
    if not filled:
        raise CallgaugeError(f"{name} is empty. Give it a header row, or delete it.")
    cells = _read_body(rows, header, header_row + 2, name)
    return _without_survey_headers(Table(name, cells, way))


def _find_header(reading: Reading, keys: set[str]) -> tuple[tuple[int, int], int]:
    scores = [(0, 0)]
    # The wrong separator often breaks the quoting; the right one reports it when the body is read.
    with suppress(CallgaugeError):
        for row in islice(reading(), _HEADER_WITHIN_ROWS):
            names = {name_key(cell) for cell in row if len(cell) < 500} - {""}
            scores.append((len(names & keys), len(names)))
    # Among rows that name as many columns, a later one must be far fuller: data may overflow its header.
    hits, filled = max(scores)
    first = next(row for row, score in enumerate(scores) if score[0] == hits and 2 * score[1] > filled - 0.5)
    return scores[first], max(first - 1, 0)


def _read_body(rows: Iterator[list[str]], header: list[str], first_row: int, name: str) -> pd.DataFrame:
    named = [position for position, heading in enumerate(header) if heading]
    width, pieces = named[-1] + 1, []
    while chunk := list(islice(rows, _CELLS_AT_ONCE // width + 1)):
        for number, row in enumerate(chunk, first_row):
            if len(row) > width and any(cell.strip() for cell in row[width:]):
                raise CallgaugeError(
                    f"{name}, row {number}: there are more cells than the header has names. "
                    "Name every column, and put quotes around a cell that holds the separator."
                )
            row[width:] = [""] * (width - len(row))
        pieces.append(pd.DataFrame(chunk, range(first_row, first_row + len(chunk)), dtype="str"))
        first_row += len(chunk)
    body = pd.concat(pieces) if pieces else pd.DataFrame(columns=range(width), dtype="str")
    trimmed = pd.DataFrame({position: body[position].str.strip() for position in named})
    cells = trimmed.where(trimmed != "").set_axis([header[position] for position in named], axis=1)
    # Files joined end to end repeat their header.
    return cells[cells.notna().any(axis=1) & (cells != list(cells)).any(axis=1)]


def _without_survey_headers(table: Table) -> Table:
    """Qualtrics follows the names with a row of wording and, except in old exports, one of ImportIds."""
    response = table.find("ResponseId") or (table.find("V1") and table.find("V2") and "V1")
    if not response:
        return table
    top = table.cells.head(2)
    ids = top[response].fillna("")
    wording, imports = ids.map(name_key) == "responseid", ids.str.contains("ImportId")
    zone = re.search(r'"timeZone"\s*:\s*"([^"]+)"', " ".join(top[imports].stack().dropna()))
    questions = top[wording].iloc[0].dropna().to_dict() if wording.any() else {}
    cells = table.cells.drop(top.index[wording | imports])
    # The oldest exports number their own columns, and name them in the row of wording.
    cells = cells.rename(columns={key: text for key, text in questions.items() if re.fullmatch(r"V\d+", key)})
    return replace(table, cells=cells, time_zone=zone[1] if zone else None, wording=questions)

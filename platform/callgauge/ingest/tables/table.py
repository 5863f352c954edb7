"""The one table reader: every source becomes named columns of text."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from itertools import islice, takewhile
from pathlib import Path

import pandas as pd

from callgauge.ingest.tables import qualtrics
from callgauge.ingest.tables.links import without_secrets
from callgauge.ingest.tables.records import Reading, readings
from callgauge.ingest.tables.spelling import listed, name_key
from callgauge_workers.errors import CallgaugeError

MAX_COLUMNS = 10_000

_HEADER_WITHIN_ROWS = 50
_FOOTER = re.compile(
    r"(?i)((grand )?totals?|sum|count|average|avg|mean|median|sd|std|stdev|summe|mittelwert|moyenne):?"
)
_FOOTER_ROWS = 5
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
    repeated: dict[str, str] = field(default_factory=dict)
    """Columns that share a heading are numbered, as in ``Q7 #2``. This has the heading of each."""

    @cached_property
    def _columns_by_key(self) -> dict[str, list[str]]:
        columns = defaultdict(list)
        for name in self.cells:
            for spelling in {name, self.repeated.get(name, name)}:
                columns[name_key(spelling)].append(name)
        return columns

    @cached_property
    def _choices_by_key(self) -> dict[str, dict[str, str]]:
        choices: dict[str, dict[str, str]] = defaultdict(dict)
        for name in self.cells:
            for dot in (at for at, character in enumerate(name) if character == "."):
                choices[name_key(name[:dot])][name] = name[dot + 1 :].strip()
        return choices

    def choices(self, question: str) -> dict[str, str]:
        """Each column named ``QUESTION.CHOICE``, with its choice."""
        return self._choices_by_key.get(name_key(question), {})

    @property
    def is_survey(self) -> bool:
        return bool(self.wording or self.find("ResponseId"))

    def find(self, *spellings: str) -> str | None:
        """The column that has the first of these names, however it is spelled."""
        for spelling in spellings:
            names = [spelling] if spelling in self.cells else self._columns_by_key.get(name_key(spelling), [])
            if len(names) > 1:
                raise CallgaugeError(
                    f"{self.name} has {len(names)} columns named {spelling!r}. Rename all but one, "
                    f"or in study.toml name the one that you mean: {listed(map(repr, names))}."
                )
            if names:
                return names[0]
        return None

    def worded(self, question: str) -> str | None:
        """The one column that asks this question."""
        names = [name for name, wording in self.wording.items() if name_key(wording) == name_key(question)]
        return names[0] if len(names) == 1 and names[0] in self.cells else None

    def optional(self, *spellings: str) -> pd.Series:
        """The column, or blanks if there is none."""
        name = self.find(*spellings)
        return self.cells[name] if name else pd.Series(None, self.cells.index, dtype="str")

    def required(self, spelling: str, wanted_by: str = "") -> pd.Series:
        if name := self.find(spelling) or self.worded(spelling):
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

    def without_secrets(self, links: dict[str, str]) -> "Table":
        """With no password or signature in any URL. ``links`` is given the whole URLs."""
        cells = self.cells.copy(deep=False)
        for name, column in self.cells.items():
            urls = column[column.str.contains("://", regex=False)]
            if len(urls) and len(urls := urls[urls.str.contains("[?@]")]):
                cleaned = {text: without_secrets(text, links) for text in urls.unique()}
                cells.loc[urls.index, name] = urls.map(cleaned)
        return replace(self, cells=cells)

    def without_footer(self, notes: list[str]) -> "Table":
        """Without the last rows, where they hold a spreadsheet's sums or means."""
        last = self.cells.tail(_FOOTER_ROWS).iloc[::-1]
        footer = list(
            takewhile(lambda row: _FOOTER.fullmatch(next(iter(last.loc[row].dropna()), "")), last.index)
        )
        if footer:
            notes.append(f"{self.name}: left out as a footer, row {listed(sorted(footer))}.")
        return replace(self, cells=self.cells.drop(footer)) if footer else self

    def refuse(self, faulty: pd.Series, cells: pd.Series, problem: str) -> None:
        """Stop at the first faulty row, naming it, its column and its value."""
        if faulty.any():
            position = int(faulty.to_numpy().argmax())
            value, others = cells.iloc[position], int(faulty.sum()) - 1
            shown = "" if pd.isna(value) else f" {without_secrets(str(value)[:10_000], {})[:80]!r}"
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
    if not filled and not any(header):
        raise CallgaugeError(f"{name} is empty. Give it a header row, or delete it.")
    if len(header) - header.count("") > MAX_COLUMNS:
        raise CallgaugeError(
            f"{name} has more than {MAX_COLUMNS:,} columns. Delete some, or give it one rating a row."
        )
    if not header[0] and _starts_with_names(islice(ways[way](), header_row + 1, header_row + 20)):
        header[0] = "column 1"
    header, repeated = _numbered_where_repeated(header)
    cells, wording, zone = qualtrics.without_header_rows(
        _read_body(rows, header, repeated, header_row + 2, name)
    )
    return Table(name, cells, way, zone, wording, repeated)


def _find_header(reading: Reading, keys: set[str]) -> tuple[tuple[int, int], int]:
    """How many expected names and how many names in all the header has, and its position."""
    rows: list[list[str]] = []
    # The wrong separator often breaks the quoting; the right one reports it when the body is read.
    with suppress(CallgaugeError):
        for row in islice(reading(), _HEADER_WITHIN_ROWS):
            rows.append([cell for cell in row[: MAX_COLUMNS + 1] if len(cell) < 500])
    named = [set(map(name_key, row)) - {""} for row in rows]
    scores = [(len(names & keys), len(names)) for names in named] or [(0, 0)]
    hits, filled = max(scores)
    if (short_names := qualtrics.row_of_short_names(rows)) is not None:
        return (hits, filled), short_names
    # Among rows that name as many columns, a later one must be far fuller: data may overflow its header.
    first = next(row for row, score in enumerate(scores) if score[0] == hits and 2 * score[1] > filled - 0.5)
    return scores[first], first


def _starts_with_names(rows: Iterable[list[str]]) -> bool:
    """R and pandas give the rows' names no heading. Mere numbers of rows say nothing."""
    return any(row and row[0].strip() and not row[0].strip().isdigit() for row in rows)


def _numbered_where_repeated(header: list[str]) -> tuple[list[str], dict[str, str]]:
    times, seen, names = Counter(header), Counter[str](), []
    for name in header:
        seen[name] += 1
        while times[name] > 1 and f"{name} #{seen[name]}" in times:
            seen[name] += 1
        names.append(f"{name} #{seen[name]}" if name and times[name] > 1 else name)
    return names, {new: old for new, old in zip(names, header, strict=True) if new != old}


def _read_body(
    rows: Iterator[list[str]], header: list[str], repeated: dict[str, str], first_row: int, name: str
) -> pd.DataFrame:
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
    return cells[
        cells.notna().any(axis=1)
        & (cells != [repeated.get(heading, heading) for heading in cells]).any(axis=1)
    ]

"""The rows of a CSV, TSV or XLSX file, before anything is known about its header."""

import csv
import io
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from functools import partial
from itertools import islice
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook

from callgauge.text_files import plain_text, read_text, refuse_large
from callgauge_workers.errors import CallgaugeError

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
TABLES = (".csv", ".tsv", *WORKBOOKS)
MAX_WORKBOOK_MEGABYTES = 100
MAX_CELL_CHARACTERS = 10_000_000

Reading = Callable[[], Iterator[list[str]]]


def readings(path: Path, name: str) -> dict[str, Reading]:
    """Each way to read the file as rows: by each separator, or by each sheet of a workbook."""
    if path.suffix.lower() in WORKBOOKS:
        refuse_large(path, name, MAX_WORKBOOK_MEGABYTES)
        try:
            with CalamineWorkbook.from_path(path) as book:
                sheets = {
                    s: book.get_sheet_by_name(s, load_merged_cells=False).to_python(skip_empty_area=False)
                    for s in book.sheet_names
                }
        except CalamineError as error:
            raise CallgaugeError(f"{name} cannot be read as a workbook ({error}). Save it again.") from None
        return {f"sheet {sheet}": partial(_sheet_rows, rows, name) for sheet, rows in sheets.items()}
    # Kept as bytes, since a StringIO takes four for each character.
    content = read_text(path, name).encode()
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    return {separator: partial(_text_rows, content, separator, name) for separator in ",;\t|"}


def _text_rows(content: bytes, separator: str, name: str) -> Iterator[list[str]]:
    def lines() -> Iterator[str]:
        return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8")

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=True)
    row, lines_before = 1, 0
    try:
        for cells in reader:
            yield cells
            row, lines_before = row + 1, reader.line_num
    except csv.Error:
        # The module has one error for every fault, so the length of the row tells which this is.
        if sum(map(len, islice(lines(), lines_before, reader.line_num))) > MAX_CELL_CHARACTERS:
            raise _too_long(name, row) from None
        raise CallgaugeError(
            f"{name}, row {row}: a quoted cell is not closed, or has text after its closing quote. "
            'If the file was cut short, download it again; a quote within a cell is written "".'
        ) from None


def _sheet_rows(rows: list[list], name: str) -> Iterator[list[str]]:
    for number, row in enumerate(rows, 1):
        cells = [_as_text(cell) for cell in row]
        if max(map(len, cells), default=0) > MAX_CELL_CHARACTERS:
            raise _too_long(name, number)
        yield cells


def _too_long(name: str, row: int) -> CallgaugeError:
    return CallgaugeError(
        f"{name}, row {row}: a cell has more than {MAX_CELL_CHARACTERS:,} characters. "
        "Shorten it or delete its column, or close the quote that opens it."
    )


def _as_text(cell: object) -> str:
    if isinstance(cell, timedelta):
        cell = cell.total_seconds()
    if isinstance(cell, float):
        # A spreadsheet keeps 15 digits; a longer number shows as 1.2e+17, and is refused as an id.
        return f"{cell:.15g}"
    return cell.isoformat() if isinstance(cell, date) else plain_text(str(cell))

"""What commands print: tables for people, JSON for programs."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

import click

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Users' text, without the characters that a terminal would obey."""
    return _CONTROL_CHARACTERS.sub("\ufffd", text)


def print_json(document: Any) -> None:
    """Print data frames as lists of rows, and whatever is undefined as null."""
    from callgauge.plain import plain

    click.echo(json.dumps(plain(document), indent=2, allow_nan=False))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]], *, text_columns: int = 1) -> None:
    """Print aligned columns, never cut: the first ``text_columns`` to the left and the rest to the right."""
    lines = [list(headings), *([" ".join(printable(_cell(value)).split()) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        padded = (
            text.ljust(width) if index < text_columns else text.rjust(width)
            for index, (text, width) in enumerate(zip(line, widths, strict=True))
        )
        click.echo("  ".join(padded).rstrip())


def _cell(value: object) -> str:
    if value is None or value != value:
        return "-"
    return f"{value:.3f}" if isinstance(value, float) else str(value)

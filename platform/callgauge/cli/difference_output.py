"""How differences between groups are printed."""

import math
from typing import TYPE_CHECKING, Any

import click

from callgauge.cli.output import print_table, printable
from callgauge.phrases import joined

if TYPE_CHECKING:
    import pandas as pd


def print_differences(table: "pd.DataFrame", kind: str) -> None:
    """A table that ``compare`` returned, whose groups are of that ``kind``, with what it takes to read it."""
    from callgauge.decisions.differences import NOTES, Note

    print_table(
        [
            "rubric or measure" if table["measure"].notna().any() else "rubric",
            kind,
            "against",
            "n",
            "raw means",
            "difference",
            "95% interval",
            "verdict",
        ],
        map(_row, table.itertuples()),
        text_columns=3,
    )
    click.echo()
    if held := [name.replace("_", " ") for name in table["within"].explode().dropna().unique()]:
        click.echo(f"Differences are taken within the same {joined(held)}, wherever the data allows.")
    compared = table[table["n_compared"] > 0]
    if (compared["n_compared"] < compared["n"] + compared["n_against"]).any():
        other = "versions" if kind == "task" else "tasks"
        click.echo(
            f"Calls of {other} or people that only one side has may be in the raw means and not in the "
            "difference: n then says how many are."
        )
    tried = "pairs and measures" if table["measure"].notna().any() else "pairs"
    click.echo(f"Intervals count callers and raters as samples. Verdicts allow for the number of {tried}.")
    for predictor, rows in table.groupby("predictor"):
        worth = (rows["worth_ratings"] / rows["n_compared"]).median()
        click.echo(
            printable(f"With {predictor}'s predictions for all calls, each rating was worth {worth:.1f}.")
        )
    for note in table["notes"].explode().dropna().unique():
        remedy = " --across-tasks compares them all the same." * (note == Note.NO_SHARED_TASK)
        click.echo(printable(f"{_words(note).capitalize()}: {NOTES[note]}{remedy}"))


def subject(row: Any) -> str:
    """What a row compares: ``success = yes (caller)``, or a measure's name."""
    if isinstance(row.measure, str):
        return row.measure
    label = f" = {row.label}" if isinstance(row.label, str) else ""
    return row.rubric + label + (f" ({row.role})" if isinstance(row.role, str) else "")


def decimals(row: Any) -> int:
    """Two, or for a small measure as many as show its interval."""
    width = row.high - row.low
    return min(max(2, -math.floor(math.log10(width / 2))), 6) if width > 1e-8 else 2


def signed(value: float, places: int) -> str:
    return f"{round(value, places) + 0.0:+.{places}f}" if value == value else "-"


def interval(row: Any) -> str:
    return (
        " to ".join(signed(end, decimals(row)) for end in (row.low, row.high)) if row.low == row.low else "-"
    )


def _words(note: str) -> str:
    return note.replace("_", " ")


def _row(row: Any) -> tuple[str, ...]:
    if row.low != row.low:
        verdict = _words(row.notes[0])
    else:
        verdict = "unclear" if not row.clear else "higher" if row.difference > 0 else "lower"
        verdict += "".join(f" ({_words(note)})" for note in row.notes)
    worth = f" (worth {row.worth_ratings:,.0f} in all)" if row.unrated_calls else ""
    used = f" ({row.n_compared} compared)" if 0 < row.n_compared < row.n + row.n_against else ""
    return (
        subject(row),
        row.group,
        row.against,
        f"{row.n} vs {row.n_against}{used}{worth}",
        f"{row.mean:.{decimals(row)}f} vs {row.mean_against:.{decimals(row)}f}",
        signed(row.difference, decimals(row)),
        interval(row),
        verdict,
    )

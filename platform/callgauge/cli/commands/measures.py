"""``measures``."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from callgauge.cli.bars import progress_bars
from callgauge.cli.options import filter_options, json_option, study_option, workers_option
from callgauge.cli.output import print_json, print_table

if TYPE_CHECKING:
    import pandas as pd

    from callgauge.study.filters import Filters


@click.command()
@click.option(
    "--level", type=click.Choice(["call", "turn"]), default="call", help="A row for each.  [default: call]"
)
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), help="Write every row: F.csv or F.parquet."
)
@study_option
@filter_options
@workers_option
@json_option
def measures(
    level: Literal["call", "turn"],
    out: Path | None,
    study: str | None,
    filters: "Filters",
    workers: int | None,
    as_json: bool,
) -> None:
    """Measure reply times, interruptions, dead air, repeats, recognition errors and sound quality.

    It needs no ratings. It prints a summary; --json and --out give each call's or turn's own values.
    """
    from callgauge.cluster.connecting import ALL_CORES
    from callgauge.export.files import FORMATS
    from callgauge.features.measures import call_measures
    from callgauge.home import Home

    if out and out.suffix.lower()[1:] not in FORMATS:
        raise click.UsageError(f"{out} should end in .csv or .parquet.")
    with progress_bars() as progress:
        table = call_measures(
            Home(), level=level, study=study, filters=filters, workers=workers or ALL_CORES, progress=progress
        )
    if out:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_bytes(FORMATS[out.suffix.lower()[1:]](table))
        click.echo(f"Wrote {out}. Rows: {len(table):,}.", err=True)
    if as_json:
        print_json(table)
    else:
        _print_summary(table, level)


def _print_summary(table: "pd.DataFrame", level: str) -> None:
    from callgauge.features.measure_names import CALL_MEASURES, TURN_MEASURES

    parts = table.groupby("speaker") if level == "turn" else [("", table)]
    rows = []
    for speaker, part in parts:
        for name, measure in (TURN_MEASURES if level == "turn" else CALL_MEASURES).items():
            if len(values := part[name].dropna().astype(float)):
                if measure.unit == "yes or no":
                    shown = [f"{values.mean():.1%}", None, None]
                else:
                    shown = [measure.text(each) for each in (values.mean(), *values.quantile([0.5, 0.9]))]
                rows.append((f"{speaker} {name}".strip(), f"{len(values):,}", *shown))
    if rows:
        print_table(["measure", f"{level}s", "mean", "median", "90th percentile"], rows)
    else:
        click.echo("There is nothing to measure: no call here has turns or a recording.")

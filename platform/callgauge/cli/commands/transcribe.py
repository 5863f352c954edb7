from typing import TYPE_CHECKING, Literal

import click

from callgauge.cli.bars import progress_bars
from callgauge.cli.options import filter_options, json_option, study_option, workers_option
from callgauge.cli.output import print_json, print_table

if TYPE_CHECKING:
    from callgauge.study.filters import Filters


@click.command()
@click.option(
    "--size",
    type=click.Choice(["tiny", "base", "small"]),
    default="base",
    help="Of the Whisper model. A larger one is slower and errs less.  [default: base]",
)
@study_option
@filter_options
@workers_option
@json_option
def transcribe(
    size: Literal["tiny", "base", "small"],
    study: str | None,
    filters: "Filters",
    workers: int | None,
    as_json: bool,
) -> None:
    """Recognise and store the words of the turns that have none.

    The language is detected, unless study.toml or calls.csv gives it. Recordings stay on your machines.
    """
    from callgauge.cluster.connecting import ALL_CORES
    from callgauge.features import transcribing
    from callgauge.home import Home

    with progress_bars() as progress:
        table = transcribing.transcribe(
            Home(), size=size, study=study, filters=filters, workers=workers or ALL_CORES, progress=progress
        )
    if as_json:
        print_json(table)
    elif table.empty:
        click.echo("No words were recognised: no recording here has speech whose words are missing.")
    else:
        totals = table.groupby(table["language"].fillna("no speech")).agg(
            calls=("call_id", "size"), turns=("turns", "sum"), words=("words", "sum")
        )
        print_table(["language", "calls", "turns", "words"], list(totals.itertuples()))

import logging
from pathlib import Path

import click

from callgauge.cli.bars import progress_bars
from callgauge.cli.options import json_option
from callgauge.cli.output import print_json, printable


@click.command()
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--dry-run", is_flag=True, help="Show what would change, and write nothing.")
@click.option(
    "--recordings",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="Match the files in DIR to calls by name.",
)
@click.option("--fetch", is_flag=True, help="Download the recordings that are URLs.")
@click.option(
    "--fetch-private", is_flag=True, help="The same, even where a worker's URL leads to a private address."
)
@json_option
def ingest(
    path: Path, dry_run: bool, recordings: Path | None, fetch: bool, fetch_private: bool, as_json: bool
) -> None:
    """Load a study folder: all of it, or nothing.

    Run it again whenever the folder changes. What is new is added, and what changed is corrected.
    """
    from callgauge.home import Home
    from callgauge.ingest import ingest_study

    with progress_bars() as progress:
        report = ingest_study(
            Home(),
            path,
            dry_run=dry_run,
            recordings=recordings,
            fetch=fetch,
            fetch_private=fetch_private,
            progress=progress,
        )
    for warning in report.warnings():
        logging.getLogger("callgauge").warning(warning)
    if as_json:
        print_json(report)
    else:
        click.echo(printable("\n".join(report.summary())))

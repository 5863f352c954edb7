"""``callgauge undo``."""

import click

from callgauge.cli.options import json_option
from callgauge.cli.output import print_json, print_table, printable


@click.command()
@click.option("--study", metavar="NAME", help="The study. The default is the one that was ingested last.")
@click.option(
    "--ingest", type=click.IntRange(1, 2**31 - 1), metavar="N", help="Only if ingest N is its study's latest."
)
@click.option("--list", "listing", is_flag=True, help="List the ingests, and undo nothing.")
@click.option("--dry-run", is_flag=True, help="Show what would change, and write nothing.")
@json_option
def undo(study: str | None, ingest: int | None, listing: bool, dry_run: bool, as_json: bool) -> None:
    """Take back the latest ingest, recordings included.

    Run it again to take back the one before. Your own files are not touched.
    """
    from callgauge.home import Home
    from callgauge.privacy.undoing import list_ingests, undo_ingest

    if not listing:
        report = undo_ingest(Home(), study=study, ingest=ingest, dry_run=dry_run)
        print_json(report) if as_json else click.echo(printable("\n".join(report.summary())))
    elif as_json:
        print_json(list_ingests(Home(), study=study))
    else:
        print_table(
            ["ingest", "study", "time (UTC)", "folder", "ratings added", "changed", "withdrawn"],
            (
                [row.ingest, row.study, f"{row.ingested_at:%Y-%m-%d %H:%M}", row.folder]
                + [counts.get("ratings", 0) for counts in (row.added, row.changed, row.withdrawn)]
                for row in list_ingests(Home(), study=study).itertuples()
            ),
            text_columns=4,
        )

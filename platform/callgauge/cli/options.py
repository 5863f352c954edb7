"""Options that many commands share."""

import click

study_option = click.option(
    "--study", metavar="NAME", help="Needed only when the home holds several studies."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
workers_option = click.option(
    "--workers",
    type=click.IntRange(1, 512),
    metavar="N",
    help="Local worker processes.  [default: one a core]",
)

from typing import TYPE_CHECKING

import click

from callgauge.cli.options import filter_options, json_option
from callgauge.cli.output import print_json, print_table, printable

if TYPE_CHECKING:
    from callgauge.study.filters import Filters

_FAILURES_SHOWN = 20


@click.command()
@click.option("--study", metavar="NAME", help="Only this study.")
@click.option(
    "--all-failures", is_flag=True, help=f"List every failed recording, not just {_FAILURES_SHOWN}."
)
@filter_options
@json_option
def status(study: str | None, all_failures: bool, filters: "Filters", as_json: bool) -> None:
    """Show what is stored, and which recordings failed."""
    from callgauge.home import Home
    from callgauge.study.status import detection_notes, failed_recordings, study_status

    home = Home()
    table = study_status(home, study=study, filters=filters)
    if as_json:
        print_json(table)
        return
    if table.empty:
        click.echo(
            "There is no study here yet. Load one with `callgauge ingest FOLDER`, or try `callgauge demo`."
        )
        return
    print_table(
        ["study", "calls", "turns", "ratings", "excluded ratings", "failed recordings"],
        [
            (name + " (synthetic)" * synthetic, *totals)
            for name, *totals, synthetic, _, _ in table.itertuples(index=False)
        ],
    )
    for row in table.itertuples():
        notes = detection_notes(home, study=row.study, filters=filters)
        if row.detected_turns or row.transcribed_calls or notes:
            totals = f"Turns: {row.detected_turns:,}. Calls with recognised words: {row.transcribed_calls:,}."
            click.echo(
                "\n  ".join(map(printable, [f"\nDetected in the recordings of {row.study}:", totals, *notes]))
            )
    for name in table.loc[table["failed_recordings"] > 0, "study"]:
        failures = failed_recordings(home, study=name, filters=filters)
        shown = failures if all_failures else failures.head(_FAILURES_SHOWN)
        click.echo(printable(f"\nFailed recordings of {name}:"))
        for failure in shown.itertuples():
            click.echo(printable(f"  call {failure.call}, {failure.recording}: {failure.reason}"))
        if len(shown) < len(failures):
            click.echo(f"  and {len(failures) - len(shown)} more, which --all-failures lists.")

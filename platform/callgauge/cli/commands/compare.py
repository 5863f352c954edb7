from typing import Any

import click

from callgauge.cli.bars import progress_bars
from callgauge.cli.decision_options import all_calls_options
from callgauge.cli.difference_output import print_differences
from callgauge.cli.options import filter_options, json_option, study_option, workers_option
from callgauge.cli.output import print_json, printable


@click.command()
@click.option(
    "--by",
    default="system_version",
    show_default=True,
    metavar="COLUMN",
    help="task, batch, role, or any other column of calls.",
)
@click.option("--against", metavar="NAME", help="Compare each group with this one only.")
@click.option("--rubric", metavar="NAME", help="Compare only this one, which is quicker.")
@click.option("--measures", is_flag=True, help="Also compare reply times, repeats and the other measures.")
@all_calls_options
@click.option("--across-tasks", is_flag=True, help="Do not hold the task equal.")
@study_option
@filter_options
@workers_option
@json_option
def compare(by: str, workers: int | None, as_json: bool, **question: Any) -> None:
    """Show how groups of calls differ, like with like, with 95% intervals.

    Groups are compared within tasks, and callers and raters who saw both sides with themselves. Roles are
    compared on the calls that both rated. Unordered labels are compared by each label's share.
    """
    from callgauge.cluster.connecting import ALL_CORES
    from callgauge.decisions.comparison import compare as compare_groups
    from callgauge.decisions.comparison import unrated_groups
    from callgauge.home import Home

    home = Home()
    with progress_bars() as progress:
        table = compare_groups(home, by, workers=workers or ALL_CORES, progress=progress, **question)
    kind = by.replace("_", " ")
    if as_json:
        print_json(table)
    elif table.empty:
        needed = "calls that two roles rated" if by == "role" else f"ratings of more than one {kind}"
        hint = "" if question["measures"] or by == "role" else " --measures needs no ratings."
        lacking = f"{question['rubric']} has no" if question["rubric"] else "no rubric has"
        click.echo(printable(f"There is nothing to compare: {lacking} {needed}.{hint}"))
    else:
        print_differences(table, kind)
        if question["measures"] and table["measure"].isna().all():
            click.echo("There are no measures to compare: those need turns or recordings on both sides.")
        if unrated := unrated_groups(home, by, study=question["study"], filters=question["filters"]):
            click.echo(printable(f"No ratings yet, so none are compared: {', '.join(unrated)}."))

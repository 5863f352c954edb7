from typing import Any

import click

from callgauge.cli.decision_options import rubric_options
from callgauge.cli.options import filter_options, json_option, study_option
from callgauge.cli.output import print_json, print_table, printable

_FEW_RATINGS = 50


@click.command()
@rubric_options
@click.option(
    "--difference", type=float, required=True, metavar="D", help="In points, or for a label as a share."
)
@click.option("--power", default=0.8, show_default=True, help="The chance of seeing it that you want.")
@study_option
@filter_options
@json_option
def plan(as_json: bool, **question: Any) -> None:
    """Say how many calls and ratings it takes to see a difference between two versions.

    The study's ratings so far are the pilot, and the new study is taken to be run like it.
    """
    from callgauge.decisions.planning import plan as make_plan
    from callgauge.home import Home

    found = make_plan(Home(), **question)
    if as_json:
        print_json(found)
        return
    asked = found.rubric + (f" = {found.label}" if found.label else "")
    chance = f"{found.power:.0%} of such studies"
    click.echo(
        printable(f"To see a difference of {found.difference:g} in {asked} ({found.role}) in {chance}:\n")
    )
    rows = [
        ("calls", f"{found.calls_per_version:,}", f"{found.calls:,}"),
        ("ratings", f"{found.ratings_per_version:,}", f"{found.ratings:,}"),
        ("callers", "shared" if found.same_callers else "their own", f"{found.callers:,}"),
    ]
    if found.role != "caller":
        rows.append(("raters", "shared" if found.same_raters else "their own", f"{found.raters:,}"))
    print_table(["", "each version", "in all"], rows)
    rough = " That is few, so take it as a rough guide." * (found.based_on < _FEW_RATINGS)
    click.echo(f"\nThis rests on the noise in the {found.based_on:,} ratings so far.{rough}")
    if not found.same_raters:
        who = "caller tries" if found.role == "caller" else "rater hears"
        click.echo(f"Fewer will usually do if each {who} both versions.")
    elif found.role != "caller" and found.raters > 1:
        click.echo("Fewer raters will do if they agree about which version is better.")

from typing import TYPE_CHECKING

import click

from callgauge.cli.options import filter_options, json_option, study_option
from callgauge.cli.output import print_json, print_table, printable

if TYPE_CHECKING:
    import pandas as pd

    from callgauge.study.filters import Filters

_MOST_SHOWN = 60


@click.command()
@click.option("--exclude", metavar="ID", help="Stop counting this rater's ratings. Needs --reason.")
@click.option("--reason", metavar="TEXT", help="Why the rater is excluded, for the record.")
@click.option("--restore", metavar="ID", help="Count this rater's ratings again.")
@click.option("--history", is_flag=True, help="Show every exclusion, with its reason and dates.")
@click.option("--all", "everyone", is_flag=True, help=f"List everyone, even if they are over {_MOST_SHOWN}.")
@study_option
@filter_options
@json_option
def raters(
    exclude: str | None,
    reason: str | None,
    restore: str | None,
    history: bool,
    everyone: bool,
    study: str | None,
    filters: "Filters",
    as_json: bool,
) -> None:
    """Show the quality of each rater, or exclude or restore one."""
    from callgauge.home import Home
    from callgauge.ratings.exclusions import exclude_rater, exclusion_history, restore_rater
    from callgauge.ratings.raters import rater_quality

    if (exclude is not None) + (restore is not None) + history > 1:
        raise click.UsageError("Give only one of --exclude, --restore and --history.")
    if reason is not None and exclude is None:
        raise click.UsageError("--reason goes with --exclude.")
    if filters.conditions() and (exclude is not None or restore is not None or history):
        raise click.UsageError(
            "An exclusion covers all of a rater's work in the study, so it takes no filters."
        )
    home = Home()
    if exclude is not None:
        _print_change(exclude, True, exclude_rater(home, exclude, reason or "", study=study), as_json)
    elif restore is not None:
        _print_change(restore, False, restore_rater(home, restore, study=study), as_json)
    elif history:
        (print_json if as_json else _print_history)(exclusion_history(home, study=study))
    elif as_json:
        print_json(rater_quality(home, study=study, filters=filters))
    else:
        _print_quality(rater_quality(home, study=study, filters=filters), everyone)


def _print_change(rater: str, excluded: bool, stale_runs: list[int], as_json: bool) -> None:
    if as_json:
        print_json({"rater": rater, "excluded": excluded, "stale_runs": stale_runs})
        return
    outcome = "no longer count. --restore undoes this." if excluded else "count again."
    click.echo(printable(f"The ratings of {rater} {outcome}"))
    if stale_runs:
        click.echo(f"Runs that are now stale: {', '.join(map(str, stale_runs))}. Run them again.")


def _print_history(table: "pd.DataFrame") -> None:
    if table.empty:
        click.echo("No rater has been excluded.")
        return

    def when(time: "pd.Timestamp | None") -> str | None:
        return f"{time:%Y-%m-%d %H:%M}" if time and time == time else None

    rows = [
        (
            row.rater,
            row.reason,
            when(row.excluded_at),
            row.excluded_by,
            when(row.restored_at),
            row.restored_by,
        )
        for row in table.itertuples()
    ]
    print_table(["rater", "reason", "excluded (UTC)", "by", "restored (UTC)", "by"], rows, text_columns=6)


def _print_quality(table: "pd.DataFrame", everyone: bool) -> None:
    from callgauge.ratings.raters import FLAGS

    flagged = table["flags"].map(len) > 0
    shown = table if everyone or len(table) <= _MOST_SHOWN else table[flagged | table["excluded"]]
    if len(shown):
        print_table(
            [
                "rater",
                "role",
                "flags",
                "ratings",
                "checks failed",
                "same answer",
                "time",
                "correlation",
                "bias",
            ],
            [
                (
                    row.rater + " (excluded)" * row.excluded,
                    row.role,
                    ", ".join(row.flags),
                    row.ratings,
                    f"{row.checks_failed} of {row.checks}" if row.checks else None,
                    _figure(row.same_answer_share, "{:.0%}"),
                    _figure(row.relative_time, "{:.2f}x"),
                    _figure(row.correlation, "{:.2f}"),
                    _figure(row.bias, "{:+.2f}"),
                )
                for row in shown.itertuples()
            ],
            text_columns=3,
        )
        click.echo()
    click.echo(f"Raters: {len(table)}. Flagged: {flagged.sum()}. Excluded: {table['excluded'].sum()}.")
    raised = table["flags"].explode().value_counts()
    for flag, times in raised.items():
        click.echo(f"  {flag} ({times}): {FLAGS[flag]}")
    if len(shown) < len(table):
        click.echo("Only flagged and excluded raters are listed; --all lists everyone.")
    if len(raised):
        click.echo("A flag excludes nobody. To exclude: callgauge raters --exclude ID --reason TEXT")


def _figure(value: float, pattern: str) -> str | None:
    return pattern.format(value) if value == value else None

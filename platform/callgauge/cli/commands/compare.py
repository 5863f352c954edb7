from typing import Any

import click

from callgauge.cli.options import json_option, study_option
from callgauge.cli.output import print_json, print_table


@click.command()
@click.option("--by", type=click.Choice(["task", "system_version", "batch", "role"]), required=True)
@click.option("--against", metavar="NAME", help="Compare each group with this one only.")
@study_option
@json_option
def compare(by: str, against: str | None, study: str | None, as_json: bool) -> None:
    """Show differences in ratings, with 95% intervals over callers.

    Roles are compared on the calls that both rated. Unordered labels are compared by each label's share.
    """
    from callgauge.decisions.comparison import compare as compare_ratings
    from callgauge.home import Home

    table = compare_ratings(Home(), by, against=against, study=study)
    kind = by.replace("_", " ")
    if as_json:
        print_json(table)
    elif table.empty:
        needed = "calls that two roles rated" if by == "role" else f"ratings of more than one {kind}"
        click.echo(f"There is nothing to compare: no rubric has {needed}.")
    else:
        print_table(
            ["rubric", kind, "against", "n", "mean", "difference", "95% interval", "verdict"],
            map(_row, table.itertuples()),
            text_columns=3,
        )
        click.echo("\nEach interval stands alone: where nothing differs, one in 20 still comes out clear.")


def _row(row: Any) -> tuple[str, ...]:
    rubric = row.rubric + (f" = {row.label}" if isinstance(row.label, str) else "")
    if row.low != row.low:
        interval, verdict = "-", "too few callers"
    else:
        interval = f"{row.low:+.2f} to {row.high:+.2f}"
        verdict = "unclear" if not row.clear else "higher" if row.difference > 0 else "lower"
    return (
        rubric + (f" ({row.role})" if isinstance(row.role, str) else ""),
        row.group,
        row.against,
        f"{row.n} vs {row.n_against}",
        f"{row.mean:.2f} vs {row.mean_against:.2f}",
        f"{row.difference:+.2f}",
        interval,
        verdict,
    )

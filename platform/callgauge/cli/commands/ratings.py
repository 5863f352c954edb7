from typing import TYPE_CHECKING

import click

from callgauge.cli.options import filter_options, json_option, study_option
from callgauge.cli.output import print_json, print_table

if TYPE_CHECKING:
    from callgauge.study.filters import Filters


@click.command()
@study_option
@filter_options
@json_option
def ratings(study: str | None, filters: "Filters", as_json: bool) -> None:
    """Show the distributions of the ratings that count."""
    from callgauge.home import Home
    from callgauge.ratings.distributions import rating_distributions

    table = rating_distributions(Home(), study=study, filters=filters)
    if as_json:
        print_json(table)
    elif table.empty:
        which = "These calls have" if filters.conditions() else "The study has"
        click.echo(f"{which} no ratings that count. `callgauge status` shows how many are excluded.")
    else:
        print_table(
            ["rubric", "role", "task", "answers (times given)", "n", "mean"],
            [
                (row.rubric, row.role, row.task, _answers(row.counts), row.n, row.mean)
                for row in table.assign(task=table["task"].fillna("(all)")).itertuples()
            ],
            text_columns=4,
        )


def _answers(counts: dict[str, int]) -> str:
    return ", ".join(f"{value} ({times})" for value, times in counts.items())

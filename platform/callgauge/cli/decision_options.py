"""Options that compare, gate, plan and explain share."""

from collections.abc import Callable

import click

by_option = click.option(
    "--by",
    default="system_version",
    show_default=True,
    metavar="COLUMN",
    help="The column of calls to group by.",
)


def sides_options(command: Callable[..., None]) -> Callable[..., None]:
    baseline = click.option("--baseline", required=True, metavar="A", help="The version to compare with.")
    candidate = click.option("--candidate", required=True, metavar="B", help="The version in question.")
    return baseline(candidate(by_option(command)))


def rubric_options(command: Callable[..., None]) -> Callable[..., None]:
    rubric = click.option("--rubric", metavar="NAME", help="Needed when several are rated.")
    role = click.option(
        "--role",
        type=click.Choice(["caller", "expert", "crowd"], case_sensitive=False),
        help="Whose ratings.  [default: who rated the most calls]",
    )
    label = click.option("--label", metavar="NAME", help="For unordered labels: the one whose share matters.")
    return rubric(role(label(command)))


def all_calls_options(command: Callable[..., None]) -> Callable[..., None]:
    all_calls = click.option(
        "--all-calls", is_flag=True, help="Use unrated calls too, through predicted ratings."
    )
    judge = click.option(
        "--judge", metavar="NAME", help="--all-calls, with this automatic judge's scores as predictions."
    )
    return all_calls(judge(command))

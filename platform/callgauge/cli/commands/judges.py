from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from callgauge.cli.options import filter_options, json_option, study_option
from callgauge.cli.output import print_json, print_table, printable

if TYPE_CHECKING:
    import pandas as pd

    from callgauge.study.filters import Filters

_PAIRING = ["rater", "rubric", "role"]
_BEYOND_CHANCE = 3
"""Standard errors."""
_HEADINGS = {
    "n": "n",
    "pearson": "Pearson",
    "human_pearson": "human Pearson",
    "qwk": "QWK",
    "bias": "bias",
    "accuracy": "accuracy",
    "human_accuracy": "human accuracy",
}
_LEGEND = """
Each judge is set against the humans' mean for the same calls and turns. Bias is the judge less the
humans, in points. The human figures say how well one person matches the others there."""


@click.command()
@click.option("--by", metavar="COLUMN", help="A row for each value of this column of calls.")
@study_option
@filter_options
@json_option
def judges(by: str | None, study: str | None, filters: "Filters", as_json: bool) -> None:
    """Set each automatic judge against the humans: overall, by task and by version."""
    from callgauge.home import Home
    from callgauge.ratings.judging import judges as assess_judges

    home = Home()
    table = assess_judges(home, by, study=study, filters=filters)
    columns = () if by else ("task", "system_version")
    parts = {name: assess_judges(home, name, study=study, filters=filters) for name in columns}
    if as_json:
        print_json(
            [
                row | {f"by_{name}": _of(part, row) for name, part in parts.items()}
                for row in table.to_dict("records")
            ]
        )
    elif table.empty:
        click.echo(
            "No automatic judge has scored these calls. Load its scores in ratings.csv, with the role model."
        )
    else:
        _print(table, by)
        for name, part in parts.items():
            if part["group"].nunique() > 1:
                click.echo()
                _print(part, name)
        click.echo(_LEGEND)
        for warning in _warnings(table, parts.get("system_version")):
            click.echo(printable(warning))


def _warnings(table: "pd.DataFrame", by_version: "pd.DataFrame | None") -> Iterator[str]:
    if by_version is None:
        return
    for row in table.to_dict("records"):
        subject = f"On {row['rubric']} ({row['role']}), {row['rater']}"
        if row["pearson"] * row["n"] ** 0.5 < -_BEYOND_CHANCE:
            yield f"{subject} scores high what people rate low. Is its scale upside down?"
        versions = _of(by_version, row).set_index("group")
        if versions["bias_low"].max() > versions["bias_high"].min():
            yield (
                f"{subject} favours {versions['bias_low'].idxmax()} over {versions['bias_high'].idxmin()} "
                "more than people do. Compare versions with `compare --judge`, not by its scores alone."
            )


def _of(part: "pd.DataFrame", row: dict[Any, Any]) -> "pd.DataFrame":
    return part[(part[_PAIRING] == [row[name] for name in _PAIRING]).all(axis=1)].drop(columns=_PAIRING)


def _print(table: "pd.DataFrame", by: str | None) -> None:
    names = {"rater": "judge", "rubric": "rubric", "role": "against"} | (
        {"group": by.replace("_", " ")} if by else {}
    )
    shown = names | _HEADINGS
    print_table(list(shown.values()), table[list(shown)].itertuples(index=False), text_columns=len(names))

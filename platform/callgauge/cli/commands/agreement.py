from typing import TYPE_CHECKING

import click

from callgauge.cli.options import filter_options, json_option, study_option
from callgauge.cli.output import print_json, print_table

if TYPE_CHECKING:
    from callgauge.study.filters import Filters

_HEADINGS = {
    "rubric": "rubric",
    "role": "role",
    "items": "items",
    "raters": "raters",
    "fleiss_kappa": "kappa",
    "krippendorff_alpha": "alpha",
    "icc": "ICC",
    "human_accuracy": "accuracy",
    "human_qwk": "QWK",
    "human_pearson": "Pearson",
}
_LEGEND = """
Items are the calls and turns that several people of one role rated.
Fleiss' kappa, Krippendorff's alpha and ICC(1,1) are 1 for full agreement and 0 for chance. An alpha from 0.8
is usually called reliable, and one from 0.667 good enough for tentative conclusions.
Accuracy, QWK and Pearson are the human level: how well one rater predicts the others."""


@click.command()
@study_option
@filter_options
@json_option
def agreement(study: str | None, filters: "Filters", as_json: bool) -> None:
    """Show how far raters agree with each other."""
    from callgauge.home import Home
    from callgauge.ratings.agreement import agreement as measure_agreement

    table = measure_agreement(Home(), study=study, filters=filters)
    if as_json:
        print_json(table)
    elif not table["items"].any():
        click.echo(
            "Agreement needs calls or turns that several people of one role rated. This study has none."
        )
    else:
        print_table(list(_HEADINGS.values()), table[list(_HEADINGS)].itertuples(index=False), text_columns=2)
        click.echo(_LEGEND)

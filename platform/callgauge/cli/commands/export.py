"""``callgauge export``."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from callgauge.cli.options import filter_options, json_option, study_option
from callgauge.cli.output import print_json, print_table

if TYPE_CHECKING:
    from callgauge.study.filters import Filters


@click.command()
@click.option(
    "--out",
    default="callgauge-export",
    show_default=True,
    metavar="DIR",
    type=click.Path(path_type=Path),
    help="A new folder, or that of an earlier export.",
)
@click.option("--format", "file_format", default="csv", show_default=True, metavar="csv|parquet")
@click.option("--features", is_flag=True, help="Also write the feature vectors that runs have cached.")
@study_option
@filter_options
@json_option
def export(
    out: Path, file_format: str, features: bool, study: str | None, filters: "Filters", as_json: bool
) -> None:
    """Write every table of a study, with pseudonyms for worker ids."""
    from callgauge.cluster.connecting import ALL_CORES
    from callgauge.export import export_study
    from callgauge.home import Home

    written = export_study(
        Home(),
        out,
        study=study,
        format=file_format.lower(),
        features=features,
        filters=filters,
        workers=ALL_CORES,
    )
    if as_json:
        print_json(written)
    else:
        print_table(["file", "rows"], written[["file", "rows"]].itertuples(index=False))

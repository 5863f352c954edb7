"""``report``."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from callgauge.cli.bars import progress_bars
from callgauge.cli.options import filter_options, study_option, workers_option

if TYPE_CHECKING:
    from callgauge.study.filters import Filters


@click.command()
@click.argument("run", type=int, required=False)
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), default="report.html", show_default=True
)
@filter_options
@study_option
@workers_option
def report(run: int | None, out: Path, filters: "Filters", study: str | None, workers: int | None) -> None:
    """Write one self-contained HTML page about the study and each rubric's latest run, or RUN."""
    from callgauge.cluster.connecting import ALL_CORES
    from callgauge.home import Home
    from callgauge.report.page import html_report

    with progress_bars() as progress:
        page = html_report(
            Home(), run, study=study, filters=filters, workers=workers or ALL_CORES, progress=progress
        )
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(page, encoding="utf-8")
    click.echo(f"Wrote {out}.", err=True)

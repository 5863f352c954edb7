"""``report``."""

from pathlib import Path

import click

from callgauge.cli.options import study_option


@click.command()
@click.argument("run", type=int, required=False)
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), default="report.html", show_default=True
)
@study_option
def report(run: int | None, out: Path, study: str | None) -> None:
    """Write one self-contained HTML page about the study and its latest run, or RUN."""
    from callgauge.home import Home
    from callgauge.report.page import html_report

    page = html_report(Home(), run, study=study)
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(page, encoding="utf-8")
    click.echo(f"Wrote {out}.", err=True)

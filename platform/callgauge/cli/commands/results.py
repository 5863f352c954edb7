"""``results``."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from callgauge.cli.options import filter_options, json_option, study_option
from callgauge.cli.output import print_json
from callgauge.cli.result_output import print_results

if TYPE_CHECKING:
    from callgauge.study.filters import Filters

_FORMAT_OF_SUFFIX = {".csv": "csv", ".md": "markdown", ".tex": "latex"}


@click.command()
@click.argument("run", type=int, required=False)
@click.option("--all", "everything", is_flag=True, help="Show every cell, task and left-out call.")
@click.option("--format", "form", type=click.Choice(list(_FORMAT_OF_SUFFIX.values()), case_sensitive=False))
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Write F.csv, F.md or F.tex.")
@filter_options
@study_option
@json_option
def results(
    run: int | None,
    everything: bool,
    form: str | None,
    out: Path | None,
    filters: "Filters",
    study: str | None,
    as_json: bool,
) -> None:
    """Is the model any good? A line for each rubric of the latest run, or of RUN."""
    from callgauge.home import Home
    from callgauge.results.reading import run_results
    from callgauge.results.stored_runs import scored_runs
    from callgauge.results.tables import FORMATS

    if out and not (form := form or _FORMAT_OF_SUFFIX.get(out.suffix.lower())):
        raise click.UsageError(f"{out} should end in .csv, .md or .tex, or come with --format.")
    home = Home()
    found = run_results(home, run, study=study, filters=filters)
    if out and form:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_text(FORMATS[form](found), encoding="utf-8", newline="")
        click.echo(f"Wrote {out}.", err=True)
    if as_json:
        print_json(found)
    elif form and not out:
        click.echo(FORMATS[form](found), nl=False)
    elif not out:
        print_results(found, everything=everything)
        latest = {runs[0] for runs in scored_runs(home, study=found.study).values()} - {found.run}
        if run is None and latest:
            click.echo(f"Other rubrics are in earlier runs: {', '.join(map(str, sorted(latest)))}.")

"""``run`` and ``runs``."""

from typing import Any

import click

from callgauge.cli.bars import progress_bars
from callgauge.cli.experiment_options import experiment_options, experiment_settings
from callgauge.cli.options import json_option, study_option
from callgauge.cli.output import print_json, print_table
from callgauge.cli.result_output import print_results


@click.command()
@click.option(
    "--preset", type=click.Choice(["ets", "behaviors"], case_sensitive=False), help="A paper's whole grid."
)
@experiment_options
@click.option("--learning-curve", is_flag=True, default=None, help="Also train on parts of the callers.")
@click.option("--resume", type=int, metavar="RUN", help="Go on with that run, with the settings that it has.")
@click.option("--execute", type=int, hidden=True)
@json_option
def run(resume: int | None, execute: int | None, as_json: bool, **options: Any) -> None:
    """Cross-validate: how well do features predict the ratings?

    With no arguments, runs every rubric and role. --rubric, --role, --level, --features, --learner and
    --drop-label can be repeated, and every option is also a key of SPEC.toml. Finished work is never
    repeated, so after an interruption, give the same command again.
    """
    from callgauge.home import Home
    from callgauge.runs.execution import NothingScored, execute_run, run_experiment
    from callgauge.runs.records import requeue_run

    home = Home()
    settings = experiment_settings(**options)
    queued = execute if resume is None else requeue_run(home, resume)
    try:
        with progress_bars() as progress:
            if queued is None:
                found = run_experiment(home, progress=progress, **settings)
            else:
                found = execute_run(home, queued, workers=settings["workers"], progress=progress)
    except NothingScored as error:
        if as_json:
            print_json(error.found)
        raise
    click.echo(
        "Recordings extracted: {recordings_extracted}. Cells fitted: {cells_fitted}; "
        "reused from earlier runs: {cells_reused}.".format(**found.work),
        err=True,
    )
    print_json(found) if as_json else print_results(found)


@click.command()
@click.option("--cancel", type=int, metavar="RUN", help="Stop that run. Its finished cells are kept.")
@study_option
@json_option
def runs(cancel: int | None, study: str | None, as_json: bool) -> None:
    """List a study's runs, or cancel one."""
    from callgauge.home import Home
    from callgauge.runs.records import cancel_run, list_runs
    from callgauge.runs.spec import describe_spec

    if cancel is not None:
        cancel_run(Home(), cancel)
        click.echo(f"Run {cancel} is being cancelled.", err=True)
        return
    listed = list_runs(Home(), study=study)
    if as_json:
        print_json(listed)
        return
    rows = (
        [
            row.run,
            f"{row.created_at:%Y-%m-%d %H:%M}",
            row.status + (", stale" if isinstance(row.stale, str) else ""),
            f"{row.cells_scored}/{row.cells}",
            describe_spec(row.spec),
        ]
        for row in listed.itertuples()
    )
    print_table(["run", "started (UTC)", "status", "cells scored", "settings"], rows, text_columns=5)

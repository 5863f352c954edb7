"""``demo``."""

import click

from callgauge.cli.bars import progress_bars
from callgauge.cli.options import workers_option
from callgauge.cli.result_output import print_results


@click.command()
@click.option("--no-dashboard", is_flag=True, help="Stop after printing the results.")
@click.option("--port", type=click.IntRange(1, 65535), metavar="N", help="The dashboard's port.")
@workers_option
def demo(no_dashboard: bool, port: int | None, workers: int | None) -> None:
    """See it all at work on a synthetic study: simulate, ingest, run, compare, and open the dashboard.

    Downloads nothing. The study is added to the home; `callgauge remove --study synthetic-ets` takes it out.
    """
    from pathlib import Path
    from tempfile import TemporaryDirectory

    from callgauge.cluster.connecting import ALL_CORES
    from callgauge.decisions.sentences import verdict
    from callgauge.decisions.two_sides import Sides, leading_gap, rating_gaps
    from callgauge.features.measures import call_measures
    from callgauge.home import Home
    from callgauge.ingest import ingest_study
    from callgauge.runs.execution import run_experiment
    from callgauge.simulate.demo import simulate_demo

    home = Home()
    with progress_bars() as progress:
        with TemporaryDirectory() as scratch:
            folder = Path(scratch, "demo")
            simulate_demo(folder, progress=progress)
            study = ingest_study(home, folder, progress=progress).study
        found = run_experiment(
            home,
            study=study,
            features="emobase2010",
            learner=("svc", "forest"),
            workers=workers or ALL_CORES,
            progress=progress,
        )
        for level in ("call", "turn"):
            call_measures(home, level=level, study=study, progress=progress)
    print_results(found)
    gaps = rating_gaps(home, Sides("system_version", "v1", "v2"), study=study)
    click.echo(f"\n{verdict(list(gaps.itertuples())[leading_gap(gaps)])}")
    click.echo("To see why, open Compare, or run: callgauge explain --baseline v1 --candidate v2")
    if not no_dashboard:
        from callgauge.serving import serve_dashboard

        serve_dashboard(home, port=port, open_browser=True)

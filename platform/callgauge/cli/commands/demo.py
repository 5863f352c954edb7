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
    """See it all at work on a synthetic study: simulate, ingest, run, and open the dashboard.

    Downloads nothing. The study is added to the home; `callgauge remove --study synthetic-ets` takes it out.
    """
    from tempfile import TemporaryDirectory

    from callgauge.cluster.connecting import ALL_CORES
    from callgauge.home import Home
    from callgauge.ingest import ingest_study
    from callgauge.runs.execution import run_experiment
    from callgauge.simulate import simulate_study

    home = Home()
    with progress_bars() as progress:
        with TemporaryDirectory() as folder:
            simulate_study(folder, calls=200, progress=progress)
            study = ingest_study(home, folder, progress=progress).study
        found = run_experiment(
            home,
            study=study,
            features="emobase2010",
            learner=("svc", "forest"),
            workers=workers or ALL_CORES,
            progress=progress,
        )
    print_results(found)
    if not no_dashboard:
        from callgauge.serving import serve_dashboard

        serve_dashboard(home, port=port, open_browser=True)

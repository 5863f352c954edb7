"""``callgauge simulate``."""

from pathlib import Path

import click

from callgauge.cli.bars import progress_bars
from callgauge.cli.options import json_option
from callgauge.cli.output import print_json


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--calls", default=200, show_default=True, metavar="N", help="How many calls to write.")
@click.option("--seed", default=0, show_default=True, metavar="N", help="The same seed gives the same study.")
@click.option("--video", is_flag=True, help="Also write a video of each caller.")
@click.option(
    "--no-signal", is_flag=True, help="Draw the ratings apart from the calls: nothing predicts them."
)
@click.option(
    "--shape",
    type=click.Choice(["ets", "behaviors"]),
    default="ets",
    show_default=True,
    help="Rated calls on four tasks, or exchanges labelled with the caller's state.",
)
@click.option(
    "--length",
    type=click.Choice(["short", "full"]),
    default="short",
    show_default=True,
    help="Calls of a few seconds, or as long as the paper's.",
)
@json_option
def simulate(
    folder: Path, calls: int, seed: int, video: bool, no_signal: bool, shape: str, length: str, as_json: bool
) -> None:
    """Write a synthetic study to DIR, ready to ingest."""
    import shlex

    from callgauge.simulate import simulate_study

    with progress_bars() as progress:
        study = simulate_study(
            folder,
            calls=calls,
            seed=seed,
            video=video,
            signal=not no_signal,
            shape=shape,
            length=length,
            progress=progress,
        )
    if as_json:
        print_json(study)
        return
    click.echo(
        f"Wrote the synthetic study {study.name}: {study.calls:,} calls by {study.callers:,} callers, "
        f"{study.seconds / 60:,.0f} minutes in all.\n"
        f"Load it with: callgauge ingest {shlex.quote(str(study.folder))}"
    )

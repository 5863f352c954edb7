"""``train`` and ``accuracy-by-time``."""

from pathlib import Path
from typing import Any

import click

from callgauge.cli.bars import progress_bars
from callgauge.cli.experiment_options import experiment_options, experiment_settings
from callgauge.cli.model_output import card_lines, title_of
from callgauge.cli.options import json_option
from callgauge.cli.output import print_json, printable
from callgauge.cli.result_output import print_scores


@click.command()
@click.option("--out", type=click.Path(path_type=Path), metavar="MODEL", help="The file to write.")
@click.option(
    "--refit",
    type=click.Path(path_type=Path),
    metavar="MODEL",
    help="Train this model again by its own settings. Without --out, it is replaced.",
)
@experiment_options
@json_option
def train(out: Path | None, refit: Path | None, as_json: bool, **options: Any) -> None:
    """Fit a model of one rubric on all its rated calls, for `predict` and for live use.

    Unlike `run`, it takes one rubric, role and level. By default these are the only rubric, the experts
    (unless they rated far fewer calls) and the level that was rated, with features and learner auto. Given
    several features or learners, it takes the best.
    """
    from callgauge.home import Home
    from callgauge.models.refitting import refit_model
    from callgauge.models.training import train_model

    with progress_bars() as progress:
        settings = experiment_settings(**options)
        if refit:
            trained = refit_model(Home(), refit, out, progress=progress, **settings)
        elif out:
            trained = train_model(Home(), out, progress=progress, **settings)
        else:
            raise click.UsageError(
                "Name the file to write with --out, or a model to train again with --refit."
            )
    if as_json:
        print_json(trained)
    else:
        click.echo(printable("\n".join([f"Wrote {trained.path} (run {trained.run}).", *card_lines(trained)])))


@click.command("accuracy-by-time")
@click.option("--every", type=float, metavar="SECONDS", help="[default: 0.5, 1, 2, 4 and so on]")
@experiment_options
@json_option
def accuracy_by_time(every: float | None, as_json: bool, **options: Any) -> None:
    """How soon is a live estimate right? Accuracy on held-out callers, by the seconds heard.

    It scores the model that `train` would make with the same options.
    """
    from callgauge.home import Home
    from callgauge.models import by_time

    with progress_bars() as progress:
        found = by_time.accuracy_by_time(
            Home(), every=every, progress=progress, **experiment_settings(**options)
        )
    if as_json:
        print_json(found)
        return
    click.echo(printable(f"Run {found.run}: {title_of(found)}"))
    heard = [f"{seconds:g} s" if seconds and seconds > 0 else "all" for seconds in found.results["seconds"]]
    print_scores(found.results.assign(heard=heard), ["heard"])
    for note in found.notes:
        click.echo(printable(note))

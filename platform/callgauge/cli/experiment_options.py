"""The options that describe an experiment, which ``run`` and ``train`` share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from callgauge.cli.options import filter_options, study_option, workers_option

Command = TypeVar("Command", bound=Callable[..., Any])


def _choice(*words: str) -> click.Choice[str]:
    return click.Choice(words, case_sensitive=False)


_OPTIONS = (
    click.argument(
        "spec_file",
        metavar="[SPEC.toml]",
        required=False,
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
    ),
    click.option("--rubric", multiple=True, metavar="NAME", help="The question whose ratings are predicted."),
    click.option(
        "--role",
        multiple=True,
        type=_choice("caller", "expert", "crowd"),
        help="Whose ratings.",
    ),
    click.option(
        "--level", multiple=True, type=_choice("call", "turn", "exchange"), help="[default: as rated]"
    ),
    click.option(
        "--features",
        multiple=True,
        metavar="NAME[+NAME]",
        help="Such as auto, emobase2010 or emobase2010+sift3d.",
    ),
    click.option(
        "--learner",
        multiple=True,
        metavar="NAME",
        help="Such as auto, svc, knn, tree, boosting, adaboost or forest.",
    ),
    click.option("--folds", type=int, metavar="N", help="[default: 10]"),
    click.option("--fold-column", metavar="COLUMN", help="Take the folds from this column of calls."),
    click.option(
        "--test-set", metavar="COLUMN=VALUE", help="Score only these calls, and learn from all the others."
    ),
    click.option(
        "--group-by", type=_choice("caller", "call", "none"), help="What folds keep whole.  [default: caller]"
    ),
    click.option("--objective", type=_choice("accuracy", "qwk", "harmonic_mean"), help="[default: accuracy]"),
    click.option(
        "--tune/--no-tune", default=None, help="Search each learner's settings inside the training folds."
    ),
    click.option(
        "--scale/--no-scale", default=None, help="Standardise the columns.  [default: where it matters]"
    ),
    click.option("--drop-label", multiple=True, metavar="LABEL", help="Leave out the spans with this label."),
    click.option("--seed", type=int, metavar="N", help="[default: 0]"),
    filter_options,
    workers_option,
    study_option,
)


def experiment_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def experiment_settings(spec_file: Path | None, **flags: Any) -> dict[str, Any]:
    """The file's settings with the flags laid over them, as keywords for the API."""
    from callgauge.cluster.connecting import ALL_CORES
    from callgauge.runs.spec import as_keywords, read_settings

    given = {name: value for name, value in flags.items() if value not in (None, ())}
    return as_keywords({"workers": ALL_CORES} | (read_settings(spec_file) if spec_file else {}) | given)

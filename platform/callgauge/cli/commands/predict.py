"""``predict``."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from callgauge.cli.bars import progress_bars
from callgauge.cli.model_output import card_lines
from callgauge.cli.options import json_option, study_option, workers_option
from callgauge.cli.output import print_json, print_table, printable
from callgauge_workers.hiding import import_without


@click.command()
@click.argument("model_file", metavar="MODEL", type=click.Path(path_type=Path))
@click.argument("paths", metavar="[PATH...]", nargs=-1, type=click.Path(path_type=Path))
@click.option(
    "--channel", type=click.IntRange(0), metavar="N", help="The caller's, from 0.  [default: as in training]"
)
@click.option(
    "--every", type=float, metavar="SECONDS", help="Play each file live, with an estimate this often."
)
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), metavar="F.csv", help="Write the table there."
)
@workers_option
@study_option
@json_option
def predict(
    model_file: Path,
    paths: tuple[Path, ...],
    channel: int | None,
    every: float | None,
    out: Path | None,
    workers: int | None,
    study: str | None,
    as_json: bool,
) -> None:
    """Score calls with a trained model. A PATH is a recording, a transcript, a call log or a folder of them.

    A call that cannot be judged gets a reason and no value, and a file that cannot be read is named. With no
    PATH, it scores the study's unrated calls, and stores the estimates apart from the ratings.
    """
    if paths and study:
        raise click.UsageError("Give recordings or --study, not both.")
    if not paths and (channel is not None or every is not None):
        raise click.UsageError("--channel and --every are for recordings. Give at least one PATH.")
    if out:
        if out.suffix.lower() != ".csv":
            raise click.UsageError(f"{out} should end in .csv.")
        out.parent.mkdir(parents=True, exist_ok=True)
    with _loading():
        # First, since skops seeks each of its functions in all the modules that were imported before it.
        import scipy.special  # noqa: F401

        if paths:
            import_without("sklearn", "pandas")
        from callgauge_workers.models.model_file import load_model

        model = load_model(model_file)
        from callgauge.cluster.connecting import ALL_CORES
        from callgauge.models.estimate_tables import EstimateTable
        from callgauge.plain import plain
        from callgauge.spreadsheet import safe_csv_of_rows
    click.echo(printable("\n".join(card_lines(model.card))), err=True)
    workers = workers or ALL_CORES
    with progress_bars() as progress:
        if paths:
            from callgauge.models.files import score_files

            found = score_files(model, paths, channel, every, workers, None, progress)
        else:
            from callgauge.home import Home
            from callgauge.models.unrated import predict_unrated

            frame = predict_unrated(Home(), model, study=study, workers=workers, progress=progress)
            found = EstimateTable(list(frame), frame.to_dict("records"))
    table = found.flat(model.card.answers)
    answered = [row for row in found.rows if row["value"] is not None]
    if not paths:
        click.echo(f"Unrated calls whose estimates are now stored: {len(answered):,}.", err=True)
    if any(str(row["value"]) != max(row["probabilities"], key=row["probabilities"].get) for row in answered):
        click.echo(
            "A value follows the rule that was cross-validated, so it need not be the likeliest.", err=True
        )
    if out:
        cells = ([plain(row[name]) for name in table.columns] for row in table.rows)
        out.write_text(
            safe_csv_of_rows([table.columns, *cells]), encoding="utf-8", errors="replace", newline=""
        )
        click.echo(f"Wrote {out}.", err=True)
    if as_json:
        print_json([{name: row[name] for name in found.columns} for row in found.rows])
    elif table.rows and not out:
        # The warnings have given the reasons, which are too long for a column.
        filled = (
            name for name in table.columns if any(plain(row[name]) not in (None, "") for row in table.rows)
        )
        shown = [name for name in filled if name != "reason"]
        print_table(shown, ([row[name] for name in shown] for row in table.rows))


@contextmanager
def _loading() -> Iterator[None]:
    """What is loaded here lasts as long as the process, so it is never searched for garbage."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()

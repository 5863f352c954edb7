"""``features``."""

from pathlib import Path

import click

from callgauge.cli.bars import progress_bars
from callgauge.cli.options import workers_option


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--set",
    "feature_set",
    default="emobase2010",
    show_default=True,
    metavar="NAME",
    help="Or emobase, proficiency, embedding, timing, appearance.",
)
@click.option(
    "--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="F.csv or F.parquet."
)
@click.option(
    "--channel",
    type=click.IntRange(0),
    metavar="N",
    help="The caller's, from 0.  [default: all, mixed; for timing, guessed]",
)
@click.option("--every", type=float, metavar="SECONDS", help="A row for each window of this length.")
@click.option("--frames", is_flag=True, help="A row for every 10 ms, with the frame-level descriptors.")
@workers_option
def features(
    paths: tuple[Path, ...],
    feature_set: str,
    out: Path,
    channel: int | None,
    every: float | None,
    frames: bool,
    workers: int | None,
) -> None:
    """Write a row of features for each recording. A PATH is a file or a folder; no study is needed.

    A file that cannot be used is named and left out.
    """
    from callgauge.cluster.connecting import ALL_CORES
    from callgauge.features.file_features import describe_files

    if out.suffix.lower() not in (".csv", ".parquet"):
        raise click.UsageError(f"{out} should end in .csv or .parquet.")
    out.parent.mkdir(parents=True, exist_ok=True)
    with progress_bars() as progress:
        found = describe_files(
            paths, feature_set, channel, every, frames, workers or ALL_CORES, None, progress
        )
    found.write(out)
    click.echo(f"Wrote {out}. Files described: {len(found.files)}; left out: {found.unusable}.", err=True)

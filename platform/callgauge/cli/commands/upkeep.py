"""``migrate``, ``backup``, ``restore`` and ``clean``."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from callgauge.cli.bars import progress_bars
from callgauge.cli.options import json_option
from callgauge.cli.output import print_json, printable

if TYPE_CHECKING:
    from callgauge.upkeep.copying import Copied

_folder = click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))


@click.command()
def migrate() -> None:
    """Create or upgrade the database, as any other command would."""
    from callgauge.db.upgrade import stored_revision
    from callgauge.home import Home

    with Home().reading() as connection:
        click.echo(f"The database has schema {stored_revision(connection)}, the newest.")


@click.command()
@_folder
@json_option
def backup(folder: Path, as_json: bool) -> None:
    """Copy the database, recordings and features to a new folder."""
    from callgauge.home import Home
    from callgauge.upkeep.copying import back_up

    with progress_bars() as progress:
        copied = back_up(Home(), folder, progress=progress)
    _describe(copied, "Backed up", as_json)


@click.command()
@_folder
@json_option
def restore(folder: Path, as_json: bool) -> None:
    """Fill an empty home from a backup, or move a home to PostgreSQL.

    To move, set CALLGAUGE_DATABASE_URL (and CALLGAUGE_STORE_URL), and give the old home as DIR.
    """
    from callgauge.home import Home
    from callgauge.upkeep.copying import restore

    with progress_bars() as progress:
        copied = restore(Home(), folder, progress=progress)
    _describe(copied, "Restored", as_json)


def _describe(copied: "Copied", verb: str, as_json: bool) -> None:
    if as_json:
        print_json(copied._asdict())
    else:
        files = f"{copied.recordings:,} recordings and {copied.features:,} cached features"
        click.echo(printable(f"{verb} {', '.join(copied.studies) or 'no study'}, with {files}."))
    if lost := copied.lost_recordings:
        raise click.ClickException(
            f"Recordings missing or damaged at the source, and left out: {len(lost):,}, such as "
            f"recordings/{lost[0]}. All else was copied. Ingest their study again to bring them back."
        )


@click.command()
@click.option("--set", "sets", multiple=True, metavar="NAME", help="Also all features of this set.")
@click.option("--dry-run", is_flag=True, help="Only say what would go.")
@json_option
def clean(sets: tuple[str, ...], dry_run: bool, as_json: bool) -> None:
    """Clear unused features and leftovers from the store."""
    from callgauge.home import Home
    from callgauge.upkeep.cleaning import clean_store

    cleaned = clean_store(Home(), feature_sets=sets, dry_run=dry_run)
    if as_json:
        print_json(cleaned._asdict())
        return
    click.echo(
        f"{'Would delete' if dry_run else 'Deleted'} {cleaned.features:,} cached features and "
        f"{cleaned.other_files:,} leftover files ({cleaned.megabytes:,.1f} MB)."
    )

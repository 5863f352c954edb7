"""``callgauge remove``."""

from functools import partial

import click

from callgauge.cli.options import json_option
from callgauge.cli.output import print_json, printable


@click.command()
@click.option(
    "--batch",
    metavar="NAME",
    help="What to remove: a file's name in the study folder, or the path of a file or folder.",
)
@click.option(
    "--study", metavar="NAME", help="The study to remove, or with --batch, the study that it is in."
)
@click.option("--dry-run", is_flag=True, help="Show what would be removed, and remove nothing.")
@click.option("--yes", is_flag=True, help="Do not ask, even if ratings that are in no file would be lost.")
@json_option
def remove(batch: str | None, study: str | None, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Take a batch, another file or a whole study out of the home. Your own files are not touched."""
    from callgauge.home import Home
    from callgauge.privacy.removing import remove_batch, remove_study

    if batch is not None:
        removing = partial(remove_batch, Home(), batch, study=study)
    elif study is not None:
        removing = partial(remove_study, Home(), study)
    else:
        raise click.UsageError("Say what to remove: --batch NAME or --study NAME.")
    if not (yes or dry_run) and (lost := removing(dry_run=True).ratings_in_no_file):
        question = f"{lost:,} of its ratings were given in the dashboard and are in no file. Delete them too?"
        click.confirm(question, abort=True, err=True)
    removal = removing(dry_run=dry_run)
    if as_json:
        print_json(removal)
        return
    what = f"the batch {removal.batch} from" if removal.batch else "the study"
    click.echo(printable(f"{'Would remove' if dry_run else 'Removed'} {what} {removal.study}."))
    for name in ("calls", "assignments", "ratings", "recordings"):
        click.echo(f"  {name}: {getattr(removal, name):,}")
    if removal.restored_ratings:
        click.echo(f"  ratings that get their earlier value back: {removal.restored_ratings:,}")
    lists = (
        ("runs deleted", removal.deleted_runs),
        ("runs made stale", removal.stale_runs),
        ("model files that learned from removed data", removal.stale_models),
    )
    for name, items in lists:
        if items:
            click.echo(printable(f"  {name}: {', '.join(map(str, items))}"))

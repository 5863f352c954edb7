"""``callgauge forget``."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from callgauge.cli.options import json_option
from callgauge.cli.output import print_json, printable

if TYPE_CHECKING:
    from callgauge.privacy.forgetting import Erasure


@click.command()
@click.argument("person")
@click.option(
    "--study", metavar="NAME", help="Only in this study, where the same id is someone else's in others."
)
@click.option(
    "--role",
    type=click.Choice(["caller", "rater", "any"]),
    help="Whose id it is, where a short one such as 3 is both a caller's and an expert's or crowd worker's.",
)
@click.option(
    "--in-backup", type=click.Path(path_type=Path), metavar="DIR", help="There, and not in the home."
)
@click.option("--yes", is_flag=True, help="Do not ask for confirmation.")
@json_option
def forget(
    person: str,
    study: str | None,
    role: Literal["caller", "rater", "any"] | None,
    in_backup: Path | None,
    yes: bool,
    as_json: bool,
) -> None:
    """Erase a caller or rater for good, by any of their ids.

    Their ratings, calls, recordings, features and predictions go, and no later ingest brings them back.
    """
    from callgauge.home import Home
    from callgauge.privacy.forgetting import forget_person
    from callgauge.upkeep.copying import open_backup

    home = open_backup(in_backup) if in_backup else Home()
    if not yes:
        click.echo(
            _describe(forget_person(home, person, study=study, role=role, dry_run=True), "To be erased"),
            err=True,
        )
        click.confirm(printable(f"Forget {person}? This cannot be undone"), abort=True, err=True)
    erasure = forget_person(home, person, study=study, role=role)
    if as_json:
        print_json(erasure)
        return
    click.echo(_describe(erasure, "Erased"))
    click.echo("Later ingests will leave this id out. Your study folders, exports and reports are unchanged.")
    if not in_backup:
        click.echo("For each backup made with `callgauge backup`, run this again with --in-backup DIR.")


def _describe(erasure: "Erasure", verb: str) -> str:
    lines = [
        f"{verb} from {', '.join(erasure.studies)}:"
        if erasure.studies
        else ("" if erasure.mentions else "Nothing was erased. ")
        + "No call or rating here has this id. Check its spelling, unless this finishes an earlier try."
    ]
    counts = {
        "calls, with their turns and predictions": erasure.calls,
        "recordings, with their features": erasure.recordings,
        "ratings": erasure.ratings,
        "assignments": erasure.assignments,
        "mentions in other text": erasure.mentions,
        "copies of their recordings in other people's calls": erasure.others_calls_losing_a_recording,
    }
    lines += [f"  {name}: {count:,}" for name, count in counts.items() if count]
    lists = (
        ("Their other ids", erasure.ids[1:]),
        ("Similar numbers, which stay until you forget them too", erasure.similar_ids),
        ("Stale runs", erasure.stale_runs),
        ("Models that need retraining", erasure.models_to_retrain),
        ("Backups deleted, since they could not be edited", erasure.deleted_backups),
        ("Files in the home that are not callgauge's and still hold the id", erasure.files_to_check),
    )
    for heading, items in lists:
        if items:
            lines += [f"{heading}:", *(f"  {item}" for item in items)]
    return printable("\n".join(lines))

from pathlib import Path

import click

from callgauge.cli.output import printable


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--study", metavar="NAME", help="Add to this study, with the mapping and settings that it has.")
def init(folder: Path, study: str | None) -> None:
    """Draft study.toml from the tables and recordings in DIR."""
    from callgauge.home import Home
    from callgauge.ingest import write_draft
    from callgauge.ingest.remembering import remembered_for

    remembered, doubts = remembered_for(Home(), folder, study=study)
    draft = write_draft(folder, remembered=remembered)
    draft.doubts[:0] = doubts
    lines = [f"Wrote {folder / 'study.toml'}:", "", draft.toml]
    if draft.doubts:
        lines += ["Unsure, so please check:", *(f"- {doubt}" for doubt in draft.doubts), ""]
    click.echo(printable("\n".join([*lines, f"Then: callgauge ingest {folder} --dry-run"])))

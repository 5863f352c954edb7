from pathlib import Path

import click

from callgauge.cli.output import printable


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path))
def init(folder: Path) -> None:
    """Draft study.toml from the tables and recordings in DIR."""
    from callgauge.ingest import write_draft

    draft = write_draft(folder)
    lines = [f"Wrote {folder / 'study.toml'}:", "", draft.toml]
    if draft.doubts:
        lines += ["Unsure, so please check:", *(f"- {doubt}" for doubt in draft.doubts), ""]
    click.echo(printable("\n".join([*lines, f"Then: callgauge ingest {folder} --dry-run"])))

"""``callgauge models``."""

import click

from callgauge.cli.options import json_option
from callgauge.cli.output import print_json, print_table


@click.command()
@click.argument("action", type=click.Choice(["list", "fetch"]), default="list")
@click.argument("names", metavar="[NAME]...", nargs=-1)
@json_option
def models(action: str, names: tuple[str, ...], as_json: bool) -> None:
    """List the pretrained models, or fetch them ahead of use: the named ones, or else all.

    They are kept in CALLGAUGE_MODELS (your cache folder). Each is also fetched when first needed.
    """
    from callgauge_workers.pretrained import MODELS, is_present, locate, models_folder

    present = {name: is_present(name) for name in names or MODELS}
    if action == "fetch":
        for name in present:
            present[name] = locate(name).is_dir()
    rows = [
        {
            "model": name,
            "maker": MODELS[name].maker,
            "licence": MODELS[name].licence,
            "used_by": list(MODELS[name].used_by),
            "megabytes": MODELS[name].megabytes,
            "present": is_here,
        }
        for name, is_here in present.items()
    ]
    if as_json:
        print_json(rows)
        return
    shown = (
        row | {"used_by": ", ".join(MODELS[name].used_by), "present": "yes" if present[name] else "no"}
        for name, row in zip(present, rows, strict=True)
    )
    print_table(
        ("model", "maker", "licence", "used by", "MB", "present"),
        (list(row.values()) for row in shown),
        text_columns=4,
    )
    click.echo(f"\nKept in {models_folder()}")

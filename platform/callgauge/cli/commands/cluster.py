"""``certificates``, ``scheduler``, ``worker`` and ``cluster``."""

from pathlib import Path

import click

from callgauge.cli.options import json_option, workers_option
from callgauge.cli.output import print_json, print_table

_health_option = click.option(
    "--health-port", type=click.IntRange(0, 65535), default=0, metavar="N", help="Answer /health on loopback."
)


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--days", type=click.IntRange(1, 36500), default=730, show_default=True, help="Until they expire."
)
def certificates(folder: Path, days: int) -> None:
    """Make a cluster's certificates for mutual TLS."""
    from callgauge.cluster.certificates import make_certificates

    for role, path in make_certificates(folder, days=days).items():
        click.echo(f"For the {role}: CALLGAUGE_CERTIFICATE={path}")
    click.echo("Keep them secret: each lets its holder run code on the cluster.")


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Any other needs CALLGAUGE_CERTIFICATE.")
@click.option("--port", type=click.IntRange(1, 65535), metavar="N", help="[default: 8786]")
@_health_option
def scheduler(host: str, port: int | None, health_port: int) -> None:
    """Start a cluster's scheduler."""
    from callgauge.cluster.members import serve_scheduler
    from callgauge.cluster.settings import SCHEDULER_PORT, endpoint_at
    from callgauge.home import Home

    serve_scheduler(endpoint_at(host, port or SCHEDULER_PORT, Home().certificate), health_port=health_port)


@click.command()
@click.argument("address", required=False)
@workers_option
@_health_option
def worker(address: str | None, workers: int | None, health_port: int) -> None:
    """Lend this machine's cores to a scheduler.

    ADDRESS is HOST or HOST:PORT. It defaults to CALLGAUGE_SCHEDULER, and else to this machine.
    """
    from callgauge.cluster.members import serve_workers
    from callgauge.cluster.settings import parse_endpoint
    from callgauge.home import Home

    home = Home(scheduler=address)
    endpoint = parse_endpoint(home.scheduler or "127.0.0.1", home.certificate)
    serve_workers(endpoint, workers=workers, health_port=health_port)


@click.command()
@click.option(
    "--set", "sets", multiple=True, metavar="NAME", help="Also this feature set's extra and models."
)
@json_option
def cluster(sets: tuple[str, ...], as_json: bool) -> None:
    """Check each worker's versions and access to the store."""
    from callgauge.cluster.checking import check_workers
    from callgauge.home import Home

    checked = check_workers(Home(), feature_sets=sets)
    if as_json:
        print_json(checked)
    elif checked.empty:
        click.echo("The scheduler has no workers. Start one with `callgauge worker`.")
    else:
        rows = ([row.worker, row.fault or "ready"] for row in checked.itertuples())
        print_table(["worker", "state"], rows, text_columns=2)
    if checked.empty or checked["fault"].notna().any():
        raise SystemExit(1)

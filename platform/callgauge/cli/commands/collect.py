"""``collect``."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from callgauge.cli.options import json_option, study_option
from callgauge.cli.output import print_json, print_table, printable

if TYPE_CHECKING:
    import pandas as pd

    from callgauge.home import Home


@click.command()
@click.argument("name", required=False)
@click.option("--expert", "experts", multiple=True, metavar="NAME", help="Give an expert a personal link.")
@click.option("--status", is_flag=True, help="Show how far each collection is.")
@click.option("--close", is_flag=True, help="End the link of the collection, or of the --expert.")
@click.option(
    "--lists",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Write the workers to approve and to review, for Prolific.",
)
@click.option("--no-serve", is_flag=True, help="Only print the links, for a server that is already running.")
@click.option(
    "--public-url",
    envvar="CALLGAUGE_PUBLIC_URL",
    metavar="URL",
    help="The address at which workers reach this server, to print links with.",
)
@click.option(
    "--port", type=click.IntRange(1, 65535), metavar="N", help="[default: the first free one from 8601]"
)
@click.option("--host", default="127.0.0.1", show_default=True, help="Loopback, unless behind a proxy.")
@click.option(
    "--behind-proxy", is_flag=True, help="Run as a service: open nothing, print no link, and trust the proxy."
)
@study_option
@json_option
def collect(
    name: str | None,
    experts: tuple[str, ...],
    status: bool,
    close: bool,
    lists: Path | None,
    no_serve: bool,
    public_url: str | None,
    port: int | None,
    host: str,
    behind_proxy: bool,
    study: str | None,
    as_json: bool,
) -> None:
    """Serve the rating page to experts and crowd workers, and print their links.

    It opens the collection NAME of study.toml, or with no NAME, each that has not been closed.
    """
    from callgauge.addresses import host_and_port
    from callgauge.collect.approvals import write_approval_lists
    from callgauge.collect.web.server import USUAL_PORTS, serve_collections
    from callgauge.home import Home

    if status + close + (lists is not None) + no_serve + behind_proxy > 1:
        raise click.UsageError("Give only one of --status, --close, --lists, --no-serve and --behind-proxy.")
    if (experts and (status or lists or behind_proxy)) or (name and behind_proxy):
        raise click.UsageError("Links are made by a command of their own: add --no-serve to that one.")
    if public_url and not public_url.startswith(("https://", "http://")):
        raise click.UsageError("--public-url starts with https://.")
    home = Home()
    if status:
        _print_status(home, name, study, as_json)
    elif close:
        _close(home, name, experts, study, as_json)
    elif lists:
        _print_lists(write_approval_lists(home, lists, name, study=study), lists, as_json)
    else:
        paths = [] if behind_proxy else _open(home, name, experts, study)

        def announce(address: str) -> None:
            _print_links(paths, (public_url or address).rstrip("/"), as_json)
            if not no_serve:
                click.echo(f"The rating page is served at {address} (Ctrl-C stops it).", err=True)

        if no_serve:
            announce(f"http://{host_and_port(host, port or USUAL_PORTS[0])}")
        else:
            serve_collections(home, port=port, host=host, behind_proxy=behind_proxy, on_listening=announce)


def _open(
    home: "Home", name: str | None, experts: tuple[str, ...], study: str | None
) -> list[tuple[str, ...]]:
    """The name, role and path of each link."""
    from callgauge.collect.collections import open_collection
    from callgauge.collect.experts import invite_expert
    from callgauge.collect.progress import collection_status

    known = collection_status(home, study=study).set_index("collection")
    names = [name] if name else [] if experts else known.index[known["state"] != "closed"]
    paths = {each: open_collection(home, each, study=study) for each in names}
    if not paths and not experts:
        fix = (
            "Add a section [collections.NAME] to study.toml and ingest it, or give --expert NAME."
            if known.empty
            else "To open one again, with a new link, give its name."
        )
        click.echo(f"No collection is open. {fix}", err=True)
    return [
        *((each, known.at[each, "role"], path) for each, path in paths.items()),
        *((each, "expert", invite_expert(home, each, study=study)) for each in experts),
    ]


def _print_links(paths: list[tuple[str, ...]], address: str, as_json: bool) -> None:
    if as_json:
        print_json([{"name": name, "role": role, "link": address + path} for name, role, path in paths])
        return
    uses = {
        "crowd": "paste this into Prolific as the study's URL",
        "caller": "open this after each call, with CALL_ID and WORKER_ID filled in",
        "expert": "send this to them alone",
    }
    for name, role, path in paths:
        click.echo(printable(f"{name}: {uses[role]}\n  {address}{path}"))
    if paths and address.startswith("http://"):
        click.echo(
            "Only this machine can open these. For others, add an HTTPS proxy and give --public-url.",
            err=True,
        )


def _close(
    home: "Home", name: str | None, experts: tuple[str, ...], study: str | None, as_json: bool
) -> None:
    from callgauge.collect.collections import close_collection
    from callgauge.collect.experts import revoke_expert

    if name or not experts:
        close_collection(home, name, study=study)
    for expert in experts:
        revoke_expert(home, expert, study=study)
    if as_json:
        print_json({"closed": True})
    else:
        click.echo("The link no longer works. All answers are kept.")


def _print_status(home: "Home", name: str | None, study: str | None, as_json: bool) -> None:
    from callgauge.collect.progress import collection_status
    from callgauge.study.filters import refuse_unknown

    table = collection_status(home, study=study)
    if name:
        refuse_unknown("collection", [name], table["collection"].tolist())
        table = table[table["collection"] == name]
    if as_json:
        print_json(table)
        return
    if table.empty:
        click.echo("The study has no collection. Add a section [collections.NAME] to study.toml.")
        return
    rows = [
        (
            row.collection,
            row.state,
            row.calls_done if row.role == "caller" else f"{row.calls_done} of {row.calls}",
            row.ratings if row.role == "caller" else f"{row.ratings} of {row.ratings_wanted}",
            row.sessions_finished,
            row.sessions_active,
            row.sessions_abandoned,
        )
        for row in table.itertuples()
    ]
    headings = ["collection", "state", "calls done", "ratings", "sessions finished", "active", "abandoned"]
    print_table(headings, rows, text_columns=2)
    for row in table.itertuples():
        if row.calls_unplayable:
            click.echo(
                printable(f"{row.collection}: workers could not play {row.calls_unplayable} of its calls.")
            )
        if row.sessions_finished + row.sessions_active + row.sessions_abandoned >= row.max_sessions:
            click.echo(printable(f"{row.collection} takes no more workers. Raise its max_sessions."))


def _print_lists(workers: "pd.DataFrame", folder: Path, as_json: bool) -> None:
    if as_json:
        print_json(workers)
        return
    approved = (workers["decision"] == "approve").sum()
    click.echo(f"To approve: {approved} ({folder / 'approve.txt'}).")
    click.echo(
        f"To review: {len(workers) - approved} ({folder / 'review.txt'}). The reasons are in workers.csv."
    )

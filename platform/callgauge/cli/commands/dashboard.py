"""``dashboard``."""

import sys

import click


@click.command()
@click.option(
    "--port", type=click.IntRange(1, 65535), metavar="N", help="[default: the first free one from 8501]"
)
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
@click.option("--host", default="127.0.0.1", show_default=True, help="Loopback, unless behind a proxy.")
@click.option(
    "--behind-proxy",
    is_flag=True,
    help="Trust the headers X-Callgauge-User and X-Callgauge-Role. Only the proxy may reach the port.",
)
@click.option("--public-host", multiple=True, metavar="NAME", help="The proxy's host name. Can be repeated.")
def dashboard(
    port: int | None, no_browser: bool, host: str, behind_proxy: bool, public_host: tuple[str, ...]
) -> None:
    """See ratings and predictions, play and rate calls, upload batches and launch runs."""
    from callgauge.home import Home
    from callgauge.serving import serve_dashboard

    serve_dashboard(
        Home(),
        port=port,
        open_browser=not no_browser and sys.stderr.isatty(),
        host=host,
        behind_proxy=behind_proxy,
        public_hosts=public_host,
    )

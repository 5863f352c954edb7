"""Options that many commands share."""

from collections.abc import Callable
from datetime import datetime
from functools import wraps
from typing import Any

import click

study_option = click.option(
    "--study", metavar="NAME", help="Needed only when the home holds several studies."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
workers_option = click.option(
    "--workers",
    type=click.IntRange(1, 512),
    metavar="N",
    help="Local worker processes.  [default: one a core]",
)

_DAY: dict[str, Any] = {"type": click.DateTime(["%Y-%m-%d"]), "metavar": "YYYY-MM-DD"}
_NAMES: dict[str, Any] = {"multiple": True, "metavar": "NAME"}
_FILTERS = (
    click.option("--task", "tasks", help="Only calls of this task. May be repeated.", **_NAMES),
    click.option(
        "--version", "versions", help="Only calls of this system version. May be repeated.", **_NAMES
    ),
    click.option("--batch", "batches", help="Only calls of this batch. May be repeated.", **_NAMES),
    click.option("--since", help="Only calls from this day on (UTC).", **_DAY),
    click.option("--until", help="Only calls up to and including this day (UTC).", **_DAY),
)


def filter_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the dashboard's filters to a command, which gets them as its one argument ``filters``."""

    @wraps(command)
    def with_filters(
        *,
        tasks: tuple[str, ...],
        versions: tuple[str, ...],
        batches: tuple[str, ...],
        since: datetime | None,
        until: datetime | None,
        **others: Any,
    ) -> None:
        from callgauge.study.filters import Filters

        if since and until and since > until:
            raise click.UsageError("--since is later than --until, so no call can pass.")
        first, last = (day.date() if day else None for day in (since, until))
        command(filters=Filters(tasks, batches, versions, first, last), **others)

    for option in reversed(_FILTERS):
        option(with_filters)
    return with_filters

"""Checks the workers of a cluster that this process did not start, before they are given work."""

import io
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from callgauge.cluster.connecting import choose_cluster
from callgauge_workers.errors import CallgaugeError, Unavailable
from callgauge_workers.readiness import Requirements, installed_versions
from callgauge_workers.store import Store

if TYPE_CHECKING:
    import pandas as pd
    from distributed import Client

    from callgauge.home import Home

_FAULTS_NAMED = 5


@contextmanager
def requirements_for(store_url: str | None) -> Iterator[Requirements]:
    if store_url is None:
        yield Requirements(installed_versions())
        return
    store, marker = Store(store_url), f"scratch/check-{uuid.uuid4().hex}"
    store.write(marker, io.BytesIO())
    try:
        yield Requirements(installed_versions(), store_url, marker)
    finally:
        with suppress(Unavailable):
            store.delete(marker)


def require_ready_workers(client: "Client", requirements: Requirements) -> None:
    """Raises ``Unavailable`` only if every fault may pass by itself."""
    faults = [fault for fault in _faults(client, requirements).values() if fault]
    if not faults:
        return
    lines = [str(fault) for fault in faults[:_FAULTS_NAMED]]
    if len(faults) > _FAULTS_NAMED:
        lines.append(f"Nor are {len(faults) - _FAULTS_NAMED} more: `callgauge cluster` lists them.")
    passing = all(isinstance(fault, Unavailable) for fault in faults)
    raise (Unavailable if passing else CallgaugeError)("\n".join(lines))


def _faults(client: "Client", requirements: Requirements) -> dict[str, CallgaugeError | None]:
    """By the name of each worker."""
    from callgauge_workers.on_dask import find_fault

    workers = client.scheduler_info(n_workers=-1)["workers"]
    answers = (
        client.run(find_fault, requirements, workers=list(workers), on_error="return") if workers else {}
    )
    faults: dict[str, CallgaugeError | None] = {}
    for address, answer in answers.items():
        name = str(workers[address]["name"])
        if answer is None or isinstance(answer, CallgaugeError):
            faults[name] = answer
        elif not isinstance(answer, OSError):  # Otherwise it has just left.
            faults[name] = CallgaugeError(
                f"The worker {name} is not ready. It cannot load callgauge ({answer}). "
                "Install the coordinator's version on it."
            )
    return faults


def check_workers(
    home: "Home", *, client: "Client | None" = None, feature_sets: tuple[str, ...] = ()
) -> "pd.DataFrame":
    """Check that a cluster's workers can do a run.

    Args:
        feature_sets: The sets that the run would compute.
        home, client: See ``help(callgauge)``.

    Returns:
        A row for each ``worker``, with the ``fault`` that would stop the run, if any.

    Example:
        >>> from distributed import Client
        >>> with Client(n_workers=1, processes=False, dashboard_address=None) as client:
        ...     len(check_workers(home, client=client))
        1
    """
    import pandas as pd

    from callgauge_workers.features import FEATURE_SETS

    for name in feature_sets:
        FEATURE_SETS[name]
    cluster = choose_cluster(client, None, home)
    if cluster is None:
        raise CallgaugeError("No scheduler is set, so runs use this machine. Set CALLGAUGE_SCHEDULER.")
    _ = home.store
    with cluster.connect() as connected, requirements_for(cluster.store_url) as requirements:
        faults = _faults(connected, requirements._replace(feature_sets=tuple(feature_sets)))
    rows = [(name, fault and str(fault)) for name, fault in sorted(faults.items())]
    return pd.DataFrame(rows, columns=["worker", "fault"], dtype=object)

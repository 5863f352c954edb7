"""One coordinator at a time executes a run. Its lease is renewed by a thread, and lapses if it dies."""

import os
import socket
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Self

import sqlalchemy as sa

from callgauge.db.schema import now
from callgauge.db.tables.runs import runs
from callgauge.home import Home
from callgauge.results.stored_runs import is_held
from callgauge_workers.errors import CallgaugeError, Unavailable

_RENEW_SECONDS = 1


class RunCancelled(CallgaugeError):
    pass


class LeaseLost(CallgaugeError):
    pass


class Lease:
    def __init__(self, home: Home, run: int) -> None:
        self._home = home
        self._run = run
        self._holder = f"{socket.gethostname()} {os.getpid()} {uuid.uuid4().hex}"
        self._mine = sa.and_(runs.c.id == run, runs.c.lease_holder == self._holder)
        self._progress: dict[str, Any] | None = None
        self._stop_reason: CallgaugeError | None = None
        self._released = threading.Event()
        self._renewer = threading.Thread(target=self._keep_renewing, daemon=True)

    def __enter__(self) -> Self:
        """Wait out a holder that has gone silent, and refuse if it turns out to be alive."""
        first_seen = None
        while held := self._try_to_take():
            if first_seen not in (None, held.lease_renewed_at):
                host, process, _ = held.lease_holder.split(" ")
                raise CallgaugeError(
                    f"Run {self._run} is being executed by process {process} on {host}. "
                    f"Wait for it, or stop it with `callgauge runs --cancel {self._run}`."
                )
            first_seen = held.lease_renewed_at
            time.sleep(_RENEW_SECONDS / 2)
        self._renewer.start()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._released.set()
        self._renewer.join()
        ending: dict[str, Any] = {"status": "finished", "finished_at": now()}
        if isinstance(error, RunCancelled | KeyboardInterrupt):
            ending = {"status": "cancelled"}
        elif error is not None:
            ending = {"status": "failed", "error": str(error) or type(error).__name__}
        # If the database is away, the lease lapses by itself and the run shows as interrupted.
        with suppress(Unavailable), self._home.writing() as connection:
            connection.execute(
                runs.update().where(self._mine).values(lease_holder=None, progress=None, **ending)
            )

    def report(self, stage: str, done: int, total: int) -> None:
        self._progress = {"stage": stage, "done": done, "total": total}

    def check(self) -> None:
        """Raise if the run was cancelled, removed or taken over."""
        if self._stop_reason:
            raise self._stop_reason

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """A transaction that commits only while the lease is ours."""
        with self._home.writing() as connection:
            self._renew(connection)
            self.check()
            yield connection

    def _try_to_take(self) -> Any:
        """Return None on success, or else the run's row."""
        with self._home.writing() as connection:
            run = connection.execute(runs.select().where(runs.c.id == self._run).with_for_update()).one()
            if is_held(run):
                return run
            # Cancelled while this process was starting. To show it as running again would hide its Resume.
            if run.status == "cancelled" and run.cancel_requested:
                raise self._cancelled()
            taken = {
                "lease_holder": self._holder,
                "lease_renewed_at": now(),
                "status": "running",
                "error": None,
            }
            connection.execute(runs.update().where(runs.c.id == self._run).values(taken))
        return None

    def _renew(self, connection: sa.Connection) -> None:
        renewal = runs.update().where(self._mine).values(lease_renewed_at=now(), progress=self._progress)
        cancelled = connection.scalar(renewal.returning(runs.c.cancel_requested))
        if cancelled is None:
            self._stop_reason = LeaseLost(f"Run {self._run} was removed, or taken over by another process.")
        elif cancelled:
            self._stop_reason = self._cancelled()

    def _cancelled(self) -> RunCancelled:
        return RunCancelled(f"Run {self._run} was cancelled. Its finished cells are kept.")

    def _keep_renewing(self) -> None:
        while not self._released.wait(_RENEW_SECONDS):
            with suppress(Unavailable), self._home.writing() as connection:
                self._renew(connection)

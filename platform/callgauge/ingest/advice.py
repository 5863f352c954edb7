"""A message's fix, worded for its reader: at the command line, or on the page where files are uploaded."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from callgauge_workers.errors import CallgaugeError

AS_TOML = "under “Edit as study.toml”"
_on_the_page = ContextVar("on the upload's page", default=False)


def advice(command: str, *, page: str) -> str:
    """``page`` names only what that page has: no flag and no path."""
    return page if _on_the_page.get() else command


@contextmanager
def worded_for_upload(folder: Path) -> Iterator[None]:
    """``folder`` is where the upload waits, which means nothing to whoever sent it."""
    token = _on_the_page.set(True)
    try:
        yield
    except CallgaugeError as error:
        message = str(error).replace(f"{folder}/", "").replace(str(folder), "the upload")
        error.args = (message[:1].upper() + message[1:] if str(error).startswith(f"{folder} ") else message,)
        raise
    finally:
        _on_the_page.reset(token)

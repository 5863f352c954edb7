"""A message's fix, worded for its reader: at the command line, or on the page where files are uploaded."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

AS_TOML = "under “Edit as study.toml”"
_on_the_page = ContextVar("on the upload's page", default=False)


def advice(command: str, *, page: str) -> str:
    """``page`` names only what that page has: no flag and no path."""
    return page if _on_the_page.get() else command


def folder_named(folder: Path) -> str:
    """To open a sentence with. Where an upload waits means nothing to whoever sent it."""
    return advice(str(folder), page="The upload")


@contextmanager
def worded_for_upload() -> Iterator[None]:
    """Messages made in here are for the page."""
    token = _on_the_page.set(True)
    try:
        yield
    finally:
        _on_the_page.reset(token)

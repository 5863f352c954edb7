"""Load, check, compare and predict the ratings of dialog system calls.

Tables come back as pandas data frames. A fault in your files or settings raises ``CallgaugeError``, and
warnings go to the logger ``callgauge``. These arguments mean the same in every function that has them:

Args:
    home: Where callgauge keeps its data: a ``Home``, or the path of its folder.
    study: The study's name. It is needed only if the home holds several.
    filters: ``Filters`` that choose calls by task, version, batch or date. By default, all calls.
    workers: How many local processes do the work, or 0 for one on each core. A script then needs
        ``if __name__ == "__main__":``. By default it is done in this process, or on the home's scheduler.
    client: A Dask ``Client`` to do the work instead.
    progress: A function that is called with the stage's name, the steps done and the total.
    dry_run: Report what would change, and change nothing.

The examples assume ``from callgauge import *``, and a ``home`` with the study in the folder ``pilot``.
"""

import inspect
from typing import Any

import lazy_loader

from callgauge.arguments import forgiving

# The names are listed in __init__.pyi, and each is imported when it is first used.
_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    found = _load(name)
    globals()[name] = forgiving(found) if inspect.isfunction(found) else found
    return globals()[name]

"""Keeps a library from importing optional packages that are slow to load and of no use here."""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any


def import_without(name: str, *optional: str) -> ModuleType:
    """Import a module as if the ``optional`` ones were not installed. They can be imported afterwards."""
    hidden: dict[str, Any] = {each: None for each in optional if each not in sys.modules}
    sys.modules.update(hidden)
    try:
        return import_module(name)
    finally:
        for each in hidden:
            del sys.modules[each]

"""Named plug-ins, imported only when they are used."""

from collections.abc import Mapping
from functools import cached_property
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import Generic, TypeVar

from callgauge_workers.errors import CallgaugeError

Plugin = TypeVar("Plugin")


class Registry(Generic[Plugin]):
    """Maps names to ``module:attribute`` addresses: our own, and those of an entry point group."""

    def __init__(self, noun: str, group: str, built_in: Mapping[str, str]) -> None:
        self._noun = noun
        self._group = group
        self._built_in = built_in
        self.given: dict[str, Plugin] = {}
        """Those that a caller handed to this process as objects. ``names`` does not offer them."""

    @cached_property
    def _addresses(self) -> dict[str, str]:
        installed = {point.name: point.value for point in entry_points(group=self._group)}
        return {**self._built_in, **installed, **self._built_in}

    def names(self) -> list[str]:
        return list(self._addresses)

    def is_built_in(self, name: str) -> bool:
        return name in self._built_in

    def __getitem__(self, name: str) -> Plugin:
        if name in self.given:
            return self.given[name]
        # Scanning entry points reads every installed package, so our own names skip it.
        address = self._built_in.get(name) or self._addresses.get(name)
        if address is None and " #" in name:
            raise CallgaugeError(f"The {self._noun} {name} was an object in Python. Pass it again there.")
        if address is None:
            raise CallgaugeError(
                f"There is no {self._noun} called {name!r}. Choose from: {', '.join(self.names())}."
            )
        return resolve_name(address)

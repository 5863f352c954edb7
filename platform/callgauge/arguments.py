"""Lets the public functions take arguments as people write them, and names those that cannot work."""

import inspect
import os
from collections.abc import Callable
from functools import cache, wraps
from typing import Any

from callgauge_workers.errors import CallgaugeError

_PATHS = ("path", "folder", "out", "recordings")


@cache
def forgiving(function: Callable[..., Any]) -> Callable[..., Any]:
    """The same function, which also takes a path as its ``home``, and one name as its ``feature_sets``."""
    signature = inspect.signature(function)

    @wraps(function)
    def call(*args: Any, **keywords: Any) -> Any:
        try:
            bound = signature.bind(*args, **keywords)
        except TypeError as error:
            takes = ", ".join(signature.parameters)
            raise TypeError(f"{function.__name__}: {error}. It takes: {takes}.") from None
        given = dict(bound.arguments)
        for name, value in given.items():
            if value is not None or signature.parameters[name].default is not None:
                bound.arguments[name] = _converted(name, value)
        try:
            return function(*bound.args, **bound.kwargs)
        finally:
            if (home := bound.arguments.get("home")) is not given.get("home"):
                home.close()  # type: ignore[union-attr]

    return call


def _converted(name: str, value: Any) -> Any:
    if name == "home":
        return _home(value)
    if name == "filters":
        return _filters(value)
    if name == "feature_sets" and isinstance(value, str):
        return (value,)
    if name in _PATHS and not isinstance(value, str | os.PathLike):
        hint = " For data frames, use ingest_frames." if name == "path" else ""
        raise CallgaugeError(f"{name} must be a path, not {type(value).__name__}.{hint}")
    return value


def _home(value: Any) -> Any:
    # Imported here, since scoring files needs none of the database's libraries.
    from callgauge.home import Home

    if isinstance(value, Home):
        return value
    if not isinstance(value, str | os.PathLike):
        raise CallgaugeError(f"home must be a Home or the path of one, not {type(value).__name__}.")
    home = Home(value)
    if not home.exists and (home.path / "study.toml").exists():
        raise CallgaugeError(
            f"{value} is a study's folder, and a home is where callgauge keeps what it has loaded. "
            f"Load it first: ingest_study('callgauge-data', {os.fspath(value)!r})."
        )
    return home


def _filters(value: Any) -> Any:
    from callgauge.study.filters import EVERY_CALL, Filters

    if not isinstance(value, Filters | None):
        raise CallgaugeError(f"filters must be like Filters(tasks='pizza'), not {value!r}.")
    return value or EVERY_CALL

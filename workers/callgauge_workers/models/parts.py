"""A model's fitted parts as bytes: a skops archive, with names in place of the addresses of classes."""

import dataclasses
import inspect
import io
import json
import zipfile
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from types import ModuleType
from typing import Any

from callgauge_workers.errors import CallgaugeError
from callgauge_workers.hiding import import_without
from callgauge_workers.learning.contract import Learner, Problem
from callgauge_workers.learning.persistence import PARTS

_SCHEMA = "schema.json"
_NAMED = "callgauge part"
"""Stands for the module of a class that goes by name. Nothing can be imported under it."""
_OPTIONAL = ("pytest", *(f"sklearn.externals.array_api_compat.{name}" for name in ("dask", "torch", "cupy")))
"""They hold no estimator. Dask's takes 0.15 s to import, and PyTorch's, if it is installed, far longer."""

Addresses = Mapping[str, str]
"""Where each named class is now."""


def plug_in_parts(learner: Learner, problem: Problem) -> Addresses:
    """The classes that another package's learner brings: its estimator, those in that, and its ``parts``."""
    estimator = learner.build(problem)
    inner = estimator.get_params(deep=True).values() if hasattr(estimator, "get_params") else ()
    classes = (*(type(each) for each in inner if hasattr(each, "fit")), *learner.parts)
    named = {f"learner's {each.__name__}": _address(each) for each in classes}
    return {
        name: address
        for name, address in (named | {"learner's estimator": _address(type(estimator))}).items()
        if address not in PARTS.values() and not address.startswith("sklearn.")
    }


def dump_parts(parts: Any, brought: Addresses) -> bytes:
    """Raises ``CallgaugeError`` if ``load_parts`` would refuse them."""
    addresses, archive = {**PARTS, **brought}, _skops().dumps(parts)
    if unknown := _untrusted(archive, addresses):
        raise CallgaugeError(
            f"The model holds {unknown}, which its file cannot. Leave out what brings it, such as a "
            "search's `scoring`. A plug-in lists such classes in its learner's `parts`."
        )
    names = {address: f"{_NAMED}.{name}" for name, address in addresses.items()}
    return _renamed(archive, names.get, compression=zipfile.ZIP_DEFLATED)


def unstorable(part: Any) -> str:
    """The classes and functions in ``part`` that a model file cannot hold, if any."""
    return _untrusted(_skops().dumps(part), PARTS)


def load_parts(archive: bytes, brought: Addresses, within: Iterable[str] = ()) -> Any:
    """The parts, or only the one that the keys and attributes ``within`` lead to. No other code is loaded."""
    skops, addresses = _skops(), {**PARTS, **brought}
    archive = _renamed(archive, {f"{_NAMED}.{name}": at for name, at in addresses.items()}.get, within)
    try:
        parts = skops.loads(archive, trusted=list(addresses.values()))
    except skops.exceptions.UntrustedTypesFoundException:
        unknown = _untrusted(archive, addresses).replace(f"{_NAMED}.", "the ")
        raise CallgaugeError(
            f"It holds {unknown}, which is not installed or could run code, and is not loaded."
        ) from None
    _add_new_fields(parts, set(addresses.values()))
    return parts


def name_parts(archive: bytes, is_part: Callable[[str], bool]) -> bytes:
    """Give each class whose address passes the test its own name."""
    return _renamed(archive, lambda at: f"{_NAMED}.{at.rpartition('.')[2]}" if is_part(at) else None)


@cache
def _skops() -> ModuleType:
    """To list what it trusts, skops imports all of scikit-learn. The optional parts are hidden meanwhile."""
    return import_without("skops.io", *_OPTIONAL)


def _address(kind: type) -> str:
    return f"{kind.__module__}.{kind.__name__}"


def _untrusted(archive: bytes, addresses: Addresses) -> str:
    return ", ".join(sorted(set(_skops().get_untrusted_types(data=archive)) - set(addresses.values())))


def _renamed(
    archive: bytes,
    rename: Callable[[str], str | None],
    within: Iterable[str] = (),
    compression: int = zipfile.ZIP_STORED,
) -> bytes:
    def visit(node: dict[str, Any]) -> dict[str, Any]:
        if isinstance(node.get("__loader__"), str) and (
            new := rename(f"{node['__module__']}.{node['__class__']}")
        ):
            node["__module__"], _, node["__class__"] = new.rpartition(".")
        return node

    written = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(archive)) as old, zipfile.ZipFile(written, "w", compression) as new:
        schema = part = json.loads(old.read(_SCHEMA), object_hook=visit)
        for key in within:
            part = (part["content"] if part["__loader__"] == "ObjectNode" else part)["content"][key]
        new.writestr(_SCHEMA, json.dumps(part | {key: schema[key] for key in ("protocol", "_skops_version")}))
        for name in old.namelist():
            if name != _SCHEMA:
                new.writestr(name, old.read(name))
    return written.getvalue()


def _add_new_fields(part: Any, addresses: set[str]) -> None:
    """Instances are restored without their constructors, so those of older files lack newer fields."""
    inner: Iterable[Any] = ()
    if isinstance(part, dict | list | tuple):
        inner = part.values() if isinstance(part, dict) else part
    elif _address(type(part)) in addresses and hasattr(part, "__dict__"):
        inner = list(vars(part).values())
        vars(part).update(
            {name: value for name, value in _defaults(type(part)).items() if name not in vars(part)}
        )
    for each in inner:
        _add_new_fields(each, addresses)


def _defaults(kind: type) -> dict[str, Any]:
    parameters = inspect.signature(kind).parameters.values()
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    return {each.name: each.default for each in parameters if each.default is not each.empty} | {
        each.name: each.default_factory() for each in fields if callable(each.default_factory)
    }

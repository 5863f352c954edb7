"""A model as one file, which is read without running any code from it.

Line 1 names the format, line 2 is the SHA-256 of all that follows, line 3 is JSON (the card, and
the versions of all that the model depends on), and the rest is the fitted parts, as skops writes them.
"""

import hashlib
import json
import os
import zipfile
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from callgauge_workers.errors import CallgaugeError
from callgauge_workers.extraction import require_installed
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.learners import LEARNERS
from callgauge_workers.learning.bag import BAG_VERSION
from callgauge_workers.learning.persistence import TRUSTED_TYPES
from callgauge_workers.learning.streams import parse_streams
from callgauge_workers.models.inputs import Inputs
from callgauge_workers.models.model import Card, Model

FORMAT = 1
_MAGIC = b"callgauge model "
_PICKLE = b"\x80"
_MAX_BYTES = 4 << 30


def save_model(model: Model, path: Path) -> None:
    """The file is replaced whole or not at all."""
    from skops import io

    inputs = model.inputs
    header = {
        "card": asdict(model.card),
        "streams": "+".join(map(str, inputs.streams)),
        "readings": inputs.readings,
        "versions": _versions(inputs, model.card.learner),
    }
    parts = {
        "fitted": model.fitted,
        "bags": [inputs.bags.get(stream) for stream in inputs.streams],
        "calibrators": [list(each.items()) for each in (model.calibrators, model.call_calibrators)],
    }
    body = json.dumps(header).encode() + b"\n" + io.dumps(parts, compression=zipfile.ZIP_DEFLATED)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        partial.write_bytes(b"%b%d\n%b\n%b" % (_MAGIC, FORMAT, _checksum(body), body))
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def load_model(path: str | Path) -> Model:
    """Raises ``CallgaugeError`` for a file that is damaged, or would not estimate as it did when trained."""
    text, _, payload = _checked_body(Path(path)).partition(b"\n")
    try:
        header = json.loads(text)
        card, streams = Card(**header["card"]), parse_streams(header["streams"])
        inputs = Inputs(card.level, streams, {}, header["readings"])
        _compare_versions(header["versions"], _versions(inputs, card.learner))
        for name in inputs.sets:
            require_installed(name)
        parts = _load_parts(payload)
        inputs.bags.update((stream, bag) for stream, bag in zip(streams, parts["bags"], strict=True) if bag)
        of_spans, of_calls = map(dict, parts["calibrators"])
        return Model(card, inputs, parts["fitted"], of_spans, of_calls)
    except CallgaugeError as error:
        raise CallgaugeError(f"{path} cannot be used here. {error}") from None
    except Exception as error:
        raise CallgaugeError(f"{path} is not a model as `callgauge train` writes them ({error}).") from None


def _checksum(body: bytes) -> bytes:
    return hashlib.sha256(body).hexdigest().encode()


def _checked_body(path: Path) -> bytes:
    if not path.is_file():
        raise CallgaugeError(f"There is no model file {path}. Make one with `callgauge train --out {path}`.")
    with path.open("rb") as file:
        first = file.readline(len(_MAGIC) + 8)
        if first.startswith(_PICKLE):
            raise CallgaugeError(
                f"{path} looks like a pickle, which can run code, so it is not loaded. "
                "Make a model with `callgauge train`."
            )
        if not first.startswith(_MAGIC) or path.stat().st_size > _MAX_BYTES:
            raise CallgaugeError(
                f"{path} is not a callgauge model, or is damaged. Give a file made by `callgauge train`."
            )
        written = first.removeprefix(_MAGIC).strip()
        if written.isdigit() and int(written) > FORMAT:
            raise CallgaugeError(
                f"{path} is in model format {int(written)}, and this callgauge reads format {FORMAT}. "
                "Upgrade callgauge, or train the model again."
            )
        checksum, body = file.readline(80), file.read()
    if first != b"%b%d\n" % (_MAGIC, FORMAT) or checksum != _checksum(body) + b"\n":
        raise CallgaugeError(
            f"{path} is damaged: it is cut short or was changed. Copy it again, or train the model again."
        )
    return body


def _versions(inputs: Inputs, learner: str) -> dict[str, str]:
    found = {f"the feature set {name}": FEATURE_SETS[name].version for name in inputs.sets}
    found[f"the learner {learner}"] = LEARNERS[learner].version
    if any(stream.size for stream in inputs.streams):
        found["bags"] = BAG_VERSION
    # scikit-learn changes what its estimators hold between minor releases, and not between patches.
    release = ".".join(version("scikit-learn").split(".")[:2])
    return {what: str(number) for what, number in found.items()} | {"scikit-learn": release}


def _compare_versions(then: dict[str, str], now: dict[str, str]) -> None:
    for what, installed in now.items():
        if then[what] != installed:
            raise CallgaugeError(
                f"It was trained with version {then[what]} of {what}, and version {installed} is installed, "
                "so its estimates could be wrong. Train it again, or install what it was trained with."
            )


def _load_parts(payload: bytes) -> dict[str, Any]:
    from skops import io
    from skops.io.exceptions import UntrustedTypesFoundException

    try:
        return io.loads(payload, trusted=list(TRUSTED_TYPES))
    except UntrustedTypesFoundException:
        unknown = sorted(set(io.get_untrusted_types(data=payload)) - set(TRUSTED_TYPES))
        raise CallgaugeError(
            f"It holds {', '.join(unknown)}, which could run code and is not loaded."
        ) from None

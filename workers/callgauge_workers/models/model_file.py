"""A model as one file, which is read without running any code from it.

Line 1 names the format, line 2 is the SHA-256 of all that follows, line 3 is JSON (the card, and
the versions of all that the model depends on), and the rest is the fitted parts.
"""

import hashlib
import json
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from callgauge_workers.errors import CallgaugeError
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.learners import LEARNERS
from callgauge_workers.learning.streams import parse_streams
from callgauge_workers.models import format_1
from callgauge_workers.models.card import Card
from callgauge_workers.models.context import Reading
from callgauge_workers.models.inputs import Inputs, Recognition
from callgauge_workers.models.model import Model
from callgauge_workers.models.parts import Addresses, dump_parts, load_parts, plug_in_parts
from callgauge_workers.models.versions import Dependency, changes, dependencies, describe_changes

FORMAT = 2
_MAGIC = b"callgauge model "
_PICKLE = b"\x80"
_MAX_BYTES = 4 << 30


def save_model(model: Model, path: Path) -> None:
    """Write the model to a file, which is replaced whole or not at all."""
    inputs = model.inputs
    brought = plug_in_parts(LEARNERS[model.card.learner], model.fitted.problem)
    header = {
        "card": asdict(model.card),
        "streams": "+".join(map(str, inputs.streams)),
        "readings": inputs.readings,
        "versions": dependencies(inputs.streams, model.card.learner),
        "needs_learner": bool(brought),
        "needs_speech": inputs.needs_speech,
        "separates_parties": inputs.separates_parties,
        "recognition": inputs.recognition,
        "clip_seconds": inputs.clip_seconds,
    }
    parts = {
        "fitted": model.fitted,
        "encoders": [inputs.encoders.get(stream) for stream in inputs.streams],
        "familiarity": model.familiarity,
        "calibrators": [list(each.items()) for each in (model.calibrators, model.call_calibrators)],
    }
    body = json.dumps(header).encode() + b"\n" + dump_parts(parts, brought)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        partial.write_bytes(b"%b%d\n%b\n%b" % (_MAGIC, FORMAT, _checksum(body), body))
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def load_model(path: str | Path) -> Model:
    """Read a model that ``train_model`` wrote. No code in the file is run.

    If a feature set or the learner has changed since, a warning says so, and so do its ``changes``. Raises
    ``CallgaugeError`` for a file that is damaged, or whose fitted parts cannot be trusted here.

    Args:
        path: The model's file.

    Returns:
        The model. Its ``card`` says what it predicts, and how well.

    Example:
        >>> load_model("experience.model").card.rubric
        'experience'
    """
    path = Path(path)
    with _opened(path) as (number, header, archive):
        card, streams = Card.from_json(header["card"]), parse_streams(header["streams"])
        changed = changes(
            (Dependency(*each) for each in header["versions"]), dependencies(streams, card.learner)
        )
        # The parts are objects of scikit-learn's, and of a learner that brings its own classes.
        code = ("library", "learner") if header["needs_learner"] else ("library",)
        if unsafe := [each for each in changed if each.then.kind in code]:
            raise CallgaugeError(describe_changes(unsafe, path))
        brought: Addresses = {}
        if header["needs_learner"]:
            brought = plug_in_parts(LEARNERS[card.learner], load_parts(archive, {}, ("fitted", "problem")))
        parts = format_1.migrate_parts(header, archive) if number == 1 else load_parts(archive, brought)
        inputs = Inputs(
            card.level,
            streams,
            {stream: each for stream, each in zip(streams, parts["encoders"], strict=True) if each},
            {name: [Reading(*each) for each in usual] for name, usual in header["readings"].items()},
            header["needs_speech"],
            header["separates_parties"],
            Recognition(*header["recognition"]) if header.get("recognition") else None,
            header.get("clip_seconds", Inputs.clip_seconds),
        )
        for name in inputs.sets:
            FEATURE_SETS[name].require_installed(name)
        of_spans, of_calls = map(dict, parts["calibrators"])
        model = Model(card, inputs, parts["fitted"], of_spans, of_calls, parts["familiarity"], path, changed)
    if changed:
        state = "is out of date" if model.outdated else "gives the estimates that it always gave"
        logging.getLogger("callgauge").warning("%s %s. %s", path, state, describe_changes(changed, path))
    return model


def is_model_file(path: Path) -> bool:
    """Whether it starts as one, damaged or not."""
    with path.open("rb") as file:
        return _MAGIC.startswith(file.read(len(_MAGIC)))


def read_card(path: str | Path) -> Card:
    """What a model says of itself, even if it can no longer be loaded."""
    with _opened(Path(path)) as (_, header, _):
        return Card.from_json(header["card"])


@contextmanager
def _opened(path: Path) -> Iterator[tuple[int, dict[str, Any], bytes]]:
    """The file's format, its header in the present format, and its parts. Any fault names the file."""
    number, body = _checked_body(path)
    text, _, archive = body.partition(b"\n")
    try:
        header = json.loads(text)
        yield number, format_1.migrate_header(header, archive) if number == 1 else header, archive
    except CallgaugeError as error:
        raise CallgaugeError(f"{path} cannot be used here. {error}") from None
    except Exception as error:
        raise CallgaugeError(f"{path} is not a model as `callgauge train` writes them ({error}).") from None


def _checksum(body: bytes) -> bytes:
    return hashlib.sha256(body).hexdigest().encode()


def _checked_body(path: Path) -> tuple[int, bytes]:
    """The file's format, and all that follows its checksum."""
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
    formats = {b"%b%d\n" % (_MAGIC, number): number for number in range(1, FORMAT + 1)}
    if first not in formats or checksum != _checksum(body) + b"\n":
        raise CallgaugeError(
            f"{path} is damaged: it is cut short or was changed. Copy it again, or train the model again."
        )
    return formats[first], body

"""Trains a model on all of a study's rated calls, and writes it to a file."""

import hashlib
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Any

import numpy as np
import sqlalchemy as sa

from callgauge.db.frames import chunks
from callgauge.db.schema import now
from callgauge.db.tables.models import model_calls, models
from callgauge.db.tables.runs import runs
from callgauge.home import Home
from callgauge.models.choosing import Choice, choose_cell
from callgauge.models.study_rows import readings_of, sample_rates
from callgauge.plain import plain
from callgauge.progress import Progress, no_progress
from callgauge.results.tables import describe_weights
from callgauge.runs.cell_inputs import ReadyCell
from callgauge.study.calls import Call, load_calls
from callgauge.study.studies import Study
from callgauge_workers.errors import CallgaugeError
from callgauge_workers.learning.streams import Stream
from callgauge_workers.models.inputs import Inputs
from callgauge_workers.models.model import Card, Model
from callgauge_workers.models.model_file import save_model
from callgauge_workers.models.training import CALIBRATION_FOLDS, calibrate, fit_rows, gather_features
from callgauge_workers.spans import SAMPLE_RATE

if TYPE_CHECKING:
    from distributed import Client

_SCORE = (
    *("n", "callers", "accuracy", "accuracy_interval", "baseline", "beats_baseline", "recalls"),
    *("harmonic_mean", "harmonic_mean_interval", "qwk", "qwk_interval", "pearson", "pearson_interval"),
    *("group_by", "folds", "picked_afterwards"),
)


@dataclass(frozen=True)
class TrainedModel(Card):
    """A model's card, with where it came from and went."""

    path: Path = Path()
    run: int = 0
    streams: str = ""


def train_model(
    home: Home,
    out: str | Path,
    *,
    study: str | None = None,
    workers: int | None = None,
    client: "Client | None" = None,
    progress: Progress = no_progress,
    **settings: Any,
) -> TrainedModel:
    """Cross-validate as ``run_experiment`` does with ``settings``, then fit the best cell on everything."""
    path = Path(out)
    _check_writable(path)
    choice = choose_cell(home, study, settings, workers, client, progress)
    cell, rows = choice.cell, choice.cell.dataset.rows.array
    call_ids = cell.dataset.examples["call_id"].to_numpy()
    with home.reading() as connection:
        sources = load_calls(connection, choice.study.id)
        calls = [sources[call_id] for call_id in np.unique(call_ids).tolist()]
        card = _card(connection, choice, calls)

    def step(done: int) -> None:
        progress("Training", done, CALIBRATION_FOLDS + 1)

    step(0)
    everything = np.ones(len(rows), bool)
    problem, features, bags = gather_features(
        cell.problem, stored_inputs(cell), home.store.read_array, everything
    )
    calibrators = calibrate(cell.learner, problem, features, rows, call_ids, step)
    step(CALIBRATION_FOLDS)
    inputs = inputs_of(cell, calls)
    inputs.bags.update(bags)
    model = Model(card, inputs, fit_rows(cell.learner, problem, features, rows), *calibrators)
    step(CALIBRATION_FOLDS + 1)
    try:
        with home.writing() as connection:
            _record_calls(connection, choice, model, path)
    except sa.exc.IntegrityError:
        raise CallgaugeError("Calls were removed while the model was trained. Train it again.") from None
    return TrainedModel(**asdict(card), path=path, run=choice.found.run, streams=choice.result["streams"])


def stored_inputs(cell: ReadyCell) -> dict[Stream, np.ndarray]:
    return {stream: cell.dataset.streams[stream].array for stream in cell.streams}


def inputs_of(cell: ReadyCell, calls: list[Call]) -> Inputs:
    """As yet without codebooks."""
    inputs = Inputs(cell.target.level, cell.streams, {}, {})
    inputs.readings.update(readings_of(inputs.sets, calls, inputs.level))
    return inputs


def _check_writable(path: Path) -> None:
    """Before the work, which may take minutes."""
    if path.exists() and not path.is_file():
        raise CallgaugeError(f"{path} is not a file. Name the file to write, such as {path / 'my.model'}.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise CallgaugeError(f"{path} cannot be written: {error.strerror}. Choose another place.") from None


def _card(connection: sa.Connection, choice: Choice, calls: list[Call]) -> Card:
    target, result, found = choice.cell.target, choice.result, choice.found
    score = {key: result[key] for key in _SCORE}
    pooled = found.pooled_calls[found.pooled_calls["cell"] == result["cell"]].to_dict("records")
    score["pooled_calls"] = {key: pooled[0][key] for key in _SCORE if key in pooled[0]} if pooled else None
    notes = list(found.notes)
    dropped = (target.labelling.get("dropped") or {}).get("labels", [])
    if dropped:
        notes.append(
            f"It never answers {' or '.join(dropped)} for any call: use it only where that is ruled out."
        )
    if isinstance(result["stream_weights"], dict):
        notes.append(f"In cross-validation it weighed {describe_weights(result['stream_weights'])}.")
    if result["picked_afterwards"]:
        rivals = found.results["cell"][found.results["level"] == target.level].nunique()
        notes.append(f"It was picked afterwards as the best of {rivals} cells, so its score flatters it.")
    if not result["beats_baseline"]:
        notes.append("In cross-validation it was not clearly better than always giving the commonest answer.")
    channels = {call.channel for call in calls if (audio := call.recording("audio")) and audio.channels > 1}
    listens = inputs_of(choice.cell, []).sets_of("audio")
    return Card(
        target.rubric,
        target.role,
        target.level,
        list(target.classes.values()),
        result["features"],
        result["learner"],
        plain(score),
        notes,
        channels.pop() if len(channels) == 1 else None,
        [],
        sorted({min(rate, SAMPLE_RATE) for rate in sample_rates(connection, calls if listens else ())}),
        dropped,
    )


def _record_calls(connection: sa.Connection, choice: Choice, model: Model, path: Path) -> None:
    """The file is written inside the transaction, so that none exists whose calls are not on record."""
    if stale := connection.scalar(sa.select(runs.c.stale).where(runs.c.id == choice.found.run)):
        raise CallgaugeError(f"The study changed while the model was trained ({stale}). Train it again.")
    save_model(model, path)
    model_id = record_model(connection, choice.study, model.card, path)
    connection.execute(model_calls.delete().where(model_calls.c.model_id == model_id))
    for chunk in chunks(choice.cell.dataset.examples["call_id"].unique().tolist()):
        connection.execute(model_calls.insert(), [{"model_id": model_id, "call_id": each} for each in chunk])


def record_model(connection: sa.Connection, study: Study, card: Card, path: Path) -> int:
    """The number of the file's row, which is made if the study has none."""
    with path.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    place = {"path": str(path.absolute())}
    same = models.update().where(models.c.study_id == study.id, models.c.sha256 == sha256)
    if known := connection.scalar(same.values(place).returning(models.c.id)):
        return known
    about = {name: getattr(card, name) for name in ("role", "level", "features", "learner")}
    ids = {"study_id": study.id, "rubric_id": study.rubric(card.rubric).id}
    added = models.insert().values(**ids, **about, **place, sha256=sha256, created_at=now())
    return connection.execute(added.returning(models.c.id)).scalar_one()

"""Trains a model on all of a study's rated calls, and writes it to a file."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING

import numpy as np
import sqlalchemy as sa

from callgauge.db.frames import chunks
from callgauge.db.tables.models import model_calls
from callgauge.db.tables.runs import runs
from callgauge.db.tables.studies import studies
from callgauge.home import Home
from callgauge.models.cards import card_of
from callgauge.models.choosing import Choice, choose_cell
from callgauge.models.records import record_model
from callgauge.models.study_rows import inputs_of
from callgauge.progress import Progress, no_progress
from callgauge.results.frozen import Examples
from callgauge.runs.cell_inputs import ReadyCell
from callgauge.runs.spec import GroupBy, Learners, Level, Preset, Role, settings_among
from callgauge.study.calls import Call, load_calls_by_id
from callgauge.study.filters import EVERY_CALL, Filters
from callgauge_workers.errors import CallgaugeError
from callgauge_workers.learners import LEARNERS
from callgauge_workers.learning.contract import Objective
from callgauge_workers.models.card import Card
from callgauge_workers.models.inputs import Inputs
from callgauge_workers.models.model import Model
from callgauge_workers.models.model_file import is_model_file, save_model
from callgauge_workers.models.parts import unstorable
from callgauge_workers.models.training import CALIBRATION_FOLDS, TrainingData, fit_model

if TYPE_CHECKING:
    from distributed import Client


@dataclass(frozen=True)
class TrainedModel(Card):
    """What a model predicts and how well, with its file and the run that scored it."""

    path: Path = Path()
    run: int = 0
    streams: str = ""

    def __fspath__(self) -> str:
        """So that it serves wherever a model's file does."""
        return str(self.path)


def train_model(
    home: Home,
    out: str | Path,
    *,
    rubric: str | None = None,
    role: Role | None = None,
    level: Level | None = None,
    features: str | Sequence[str] | None = None,
    learner: Learners | None = None,
    preset: Preset | None = None,
    folds: int | None = None,
    fold_column: str | None = None,
    test_set: str | None = None,
    group_by: GroupBy | None = None,
    objective: Objective | None = None,
    tune: bool | None = None,
    scale: bool | None = None,
    drop_label: str | Sequence[str] | None = None,
    learning_curve: bool | None = None,
    seed: int | None = None,
    study: str | None = None,
    filters: Filters = EVERY_CALL,
    workers: int | None = None,
    client: "Client | None" = None,
    progress: Progress = no_progress,
) -> TrainedModel:
    """Train a model on all of a rubric's rated calls, and write it to a file.

    It first cross-validates, and takes the best features and learner if given several. The other arguments
    are those of ``run_experiment``.

    Args:
        out: The file to write.
        rubric: What to predict. By default, the only rubric that has ratings.
        role: Whose ratings to predict. By default the experts', unless they rated far fewer calls.
        features: By default, ``"auto"``.
        learner: By default, ``"auto"``. An estimator must be made of scikit-learn's own classes.
        home, study, filters, workers, client, progress: See ``help(callgauge)``.

    Returns:
        What the model predicts and how well, with its ``path``.

    Example:
        >>> train_model(home, "new.model", features="dialog", learner="ridge", folds=2).rubric
        'experience'
    """
    settings = settings_among(locals())
    path = Path(out)
    _check_writable(path)
    _check_storable(learner)
    choice = choose_cell(home, study, settings, workers, client, progress)
    call_ids = choice.cell.dataset.examples["call_id"].to_numpy()
    with home.reading() as connection:
        calls = load_calls_by_id(connection, choice.study.id, call_ids)
        of_study = connection.scalar(sa.select(studies.c.settings).filter_by(id=choice.study.id)) or {}
    inputs, data = training_of(home, choice.cell, calls, progress)
    learned_from = [calls[call_id] for call_id in np.unique(call_ids).tolist()]
    card = card_of(choice, inputs, learned_from, of_study.get("speakers", {}))

    def step(done: int) -> None:
        progress("Training", done, CALIBRATION_FOLDS + 1)

    step(0)
    model = fit_model(card, inputs, LEARNERS[card.learner], data, call_ids, step)
    step(CALIBRATION_FOLDS + 1)
    try:
        with home.writing() as connection:
            _record_calls(connection, choice, model, path)
    except sa.exc.IntegrityError:
        raise CallgaugeError("Calls were removed while the model was trained. Train it again.") from None
    return TrainedModel.from_json(
        asdict(card), path=path, run=choice.found.run, streams=choice.result["streams"]
    )


def training_of(
    home: Home, cell: ReadyCell, calls: Mapping[int, Call], progress: Progress
) -> tuple[Inputs, TrainingData]:
    """What a model of the cell is given, and what it learns from."""
    spans = Examples(cell.target, cell.dataset.examples).spans
    paths = {stream: cell.dataset.streams[stream].array for stream in cell.streams}
    return (
        inputs_of(home, cell.target.level, cell.streams, calls, spans, progress),
        TrainingData(cell.problem, cell.dataset.rows.array, paths, home.store.read_array),
    )


def _check_writable(path: Path) -> None:
    """Before the work, which may take minutes."""
    if path.exists() and not path.is_file():
        raise CallgaugeError(f"{path} is not a file. Name the file to write, such as {path / 'my.model'}.")
    try:
        if path.exists() and not is_model_file(path):
            raise CallgaugeError(f"{path} is not a model, so it is not replaced. Choose another name.")
        path.parent.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise CallgaugeError(f"{path} cannot be written: {error.strerror}. Choose another place.") from None


def _check_storable(learners: Learners | None) -> None:
    """A model file runs no code when it is opened, so it can hold only scikit-learn's own classes."""
    for each in learners if isinstance(learners, list | tuple) else [learners]:
        if hasattr(each, "get_params") and not isinstance(each, type) and (unknown := unstorable(each)):
            raise CallgaugeError(
                f"A model file cannot hold {unknown}. Use scikit-learn's own estimators, or register yours "
                "in the entry point group callgauge.learners. run_experiment takes it as it is."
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

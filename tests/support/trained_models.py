"""Small models trained with no study, on synthetic buzzes whose rating (1, 3 or 5) rises with pitch."""

import io
from functools import cache

import numpy as np

from callgauge_workers.extraction import extract
from callgauge_workers.extractors.contract import CallContext
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.learners import LEARNERS
from callgauge_workers.learning.contract import Problem
from callgauge_workers.learning.splits import ROW
from callgauge_workers.learning.streams import parse_streams
from callgauge_workers.models.card import Card
from callgauge_workers.models.inputs import Inputs
from callgauge_workers.models.training import TrainingData, fit_model
from callgauge_workers.spans import Span
from media_files import moving_pictures, recording

SCALE = Problem((1, 2, 3, 4, 5), True, ())


def buzz(seconds, pitch=150, rate=16_000, seed=0):
    times = np.arange(round(seconds * rate)) / rate
    phase = 2 * np.pi * pitch * times + 3 * np.sin(5 * times)
    sound = 0.2 * sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, 6))
    noise = np.random.default_rng(seed).normal(0, 0.01, len(times))
    return ((sound * (0.6 + 0.4 * np.sin(7 * times)) + noise) * 32767).astype(np.int16)


def as_file(sound, rate=16_000, pictures=None):
    """Lossless, with pictures at 10 a second."""
    return recording("wav" if pictures is None else "mkv", sound / 32768, pictures, rate=rate, frame_rate=10)


def features_of(data, names, spans):
    found = {name: extract(io.BytesIO(data), {name: spans}, CallContext())[name] for name in names}
    return [{name: found[name][index] for name in names} for index in range(len(spans))]


def batch_estimates(model, data, spans=(Span(),)):  # noqa: B008
    return model.estimate(model.inputs.rows(features_of(data, model.inputs.sets_for(spans[0]), spans)))


@cache
def _training_features(name):
    pictures = moving_pictures(10) if FEATURE_SETS[name].medium == "video" else None
    return [
        features_of(
            as_file(
                buzz(1, 110 + 50 * (n % 3) + n, seed=n),
                pictures=pictures and [each // (1 + n % 3) + n for each in pictures],
            ),
            [name],
            [Span()],
        )[0][name]
        for n in range(12)
    ]


@cache
def small_model(features, learner="svc", level="call"):
    streams = parse_streams(features)
    rows = np.zeros(12, ROW)
    rows["group"] = np.arange(12) // 2
    rows["label"] = rows["mean"] = 1 + 2 * (np.arange(12) % 3)
    stored = {each: np.array([[f"{name} {n}" for name in each.sets] for n in range(12)]) for each in streams}

    def read(path):
        name, number = path.split()
        return _training_features(name)[int(number)]

    card = Card("quality", "expert", level, list("12345"), features, learner, {}, [])
    data = TrainingData(SCALE, rows, stored, read)
    return fit_model(card, Inputs(level, streams), LEARNERS[learner], data, np.arange(12))

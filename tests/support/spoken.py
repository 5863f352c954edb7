"""Models and real speech for the tests that need them. Such a test skips when they cannot be had."""

import csv
from functools import cache

import numpy as np
import pytest

from callgauge_workers.errors import CallgaugeError
from callgauge_workers.extraction import is_installed
from callgauge_workers.extractors.contract import CallContext
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.media.audio import read_audio
from callgauge_workers.pretrained import locate
from callgauge_workers.spans import Span
from real_data import DATA


def need_models(*names):
    try:
        for name in names:
            locate(name)
    except CallgaugeError as error:
        pytest.skip(str(error))


def describe(name, samples, *, spans=(Span(),), turns=(), transcript=None):  # noqa: B008
    """Each span's values by column, or its Unusable."""
    feature_set = FEATURE_SETS[name]
    if not is_installed(name):
        pytest.skip(f"{name} needs an extra")
    need_models(*feature_set.models)
    extractor = feature_set.start(spans, CallContext(tuple(turns), transcript))
    for start in range(0, len(samples), 100_000):
        extractor.push(samples[start : start + 100_000])
    return [
        dict(zip(feature_set.columns, outcome, strict=True)) if isinstance(outcome, np.ndarray) else outcome
        for outcome in extractor.finish()
    ]


@cache
def sentence(index):
    """The samples and transcript of a speechocean utterance. The first twenty are by one fluent speaker."""
    if not DATA.is_dir():
        pytest.skip("set CALLGAUGE_TEST_DATA to the public data")
    with (DATA / "speechocean" / "calls.csv").open() as table:
        call = list(csv.DictReader(table))[index]
    with (DATA / "speechocean" / call["recording"]).open("rb") as source:
        return np.concatenate(list(read_audio(source))), call["transcript"]

"""What every feature set promises. A new set is held to this by its registry line alone."""

import io

import numpy as np
import pytest

from callgauge_workers.errors import CallgaugeError
from callgauge_workers.extraction import extract, is_installed
from callgauge_workers.extractors.contract import CallContext, Unusable
from callgauge_workers.extractors.terms import TERM
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.pretrained import locate
from callgauge_workers.spans import Span, Turn
from media_files import moving_pictures, recording
from synthetic_voices import cut_at_random, utterance

AUDIO_SETS = [name for name in FEATURE_SETS.names() if FEATURE_SETS[name].medium == "audio"]
SPANS = [Span(), Span(0.5, 2.5), Span(100, 101)]


def context():
    return CallContext((Turn("caller", 0.5, 2.5, "ah oh ee", attributes=(("pace", 2),)),), "ah oh ee")


@pytest.fixture(scope="module")
def clip():
    return recording("mp4", utterance(), moving_pictures(30), frame_rate=10)


@pytest.fixture(params=FEATURE_SETS.names())
def name(request):
    if not is_installed(request.param):
        pytest.skip(f"{request.param} needs an extra")
    try:
        for model in FEATURE_SETS[request.param].models:
            locate(model)
    except CallgaugeError as error:
        pytest.skip(str(error))
    return request.param


def test_each_span_gets_its_own_repeatable_outcome_of_the_stated_shape(name, clip):
    feature_set = FEATURE_SETS[name]
    assert len(set(feature_set.columns)) == len(feature_set.columns)
    assert len(feature_set.groups) in (0, len(feature_set.columns))
    whole, turn, past_the_end = extract(feature_set.medium and io.BytesIO(clip), {name: SPANS}, context())[
        name
    ]
    assert isinstance(past_the_end, Unusable)
    for outcome in (whole, turn):
        if isinstance(outcome, Unusable):
            assert feature_set.models, "only a set that looks for a face or for words may find nothing here"
        elif feature_set.vocabulary:
            assert outcome.dtype == TERM
            assert len(set(outcome["key"])) == len(outcome) > 0
            assert np.isfinite(outcome["value"]).all()
        else:
            assert (outcome.dtype, outcome.ndim) == (np.float32, 2 if feature_set.bag else 1)
            assert outcome.shape[-1] == len(feature_set.columns)
            assert not np.isinf(outcome).any()
    # Features are cached span by span, so they must not depend on which others were asked for.
    (alone,) = extract(feature_set.medium and io.BytesIO(clip), {name: SPANS[1:2]}, context())[name]
    np.testing.assert_array_equal(alone, turn)


@pytest.mark.parametrize("name", AUDIO_SETS, indirect=True)
def test_how_the_sound_is_cut_into_pieces_makes_no_difference(name):
    outcomes = []
    for pieces in ([utterance()], cut_at_random(utterance(), seed=0)):
        extractor = FEATURE_SETS[name].start([Span(0.5, 2.5)], context())
        for piece in pieces:
            extractor.push(piece)
        outcomes += extractor.finish()
    np.testing.assert_equal(*outcomes)

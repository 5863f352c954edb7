import tracemalloc

import numpy as np
import pytest
from scipy import signal

from callgauge_workers.errors import CallgaugeError
from callgauge_workers.extractors.contract import CallContext, Unusable
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.features.emobase import emobase
from callgauge_workers.features.emobase2010 import emobase2010
from callgauge_workers.spans import Span
from synthetic_voices import RATE, cut_at_random, noise, utterance, vowel

both_sets = pytest.mark.parametrize("describe", [emobase2010, emobase])


def named(describe, samples, rate=RATE):
    return dict(zip(FEATURE_SETS[describe.__name__].columns, describe(samples, rate), strict=True))


def streamed(describe, pieces, spans):
    extractor = FEATURE_SETS[describe.__name__].start(spans, CallContext())
    for piece in pieces:
        extractor.push(piece)
    return extractor.finish()


@pytest.mark.parametrize(
    ("name", "count", "landmarks"),
    [
        (
            "emobase2010",
            1582,
            {
                0: "pcm_loudness_sma_maxPos",
                38: "pcm_fftMag_mfcc_sma[0]_percentile99.0",
                714: "pcm_loudness_sma_de_maxPos",
                1428: "F0final_sma_maxPos",
                1579: "shimmerLocal_sma_de_upleveltime90",
                1581: "F0final__Turn_duration",
            },
        ),
        ("emobase", 988, {38: "mfcc_sma[1]_max", 828: "lspFreq_sma_de[3]_skewness"}),
    ],
)
def test_columns_have_their_published_names_and_order(name, count, landmarks):
    feature_set = FEATURE_SETS[name]
    assert len(set(feature_set.columns)) == len(feature_set.groups) == count
    assert {place: feature_set.columns[place] for place in landmarks} == landmarks


@pytest.mark.parametrize("hertz", [100, 150, 220])
@pytest.mark.parametrize(("jitter", "shimmer"), [(0, 0), (0.005, 0.1), (0.015, 0.05), (0, 0.03)])
def test_pitch_jitter_and_shimmer_of_a_synthetic_voice_are_recovered(hertz, jitter, shimmer):
    voice = vowel(hertz, 2, jitter=jitter, shimmer=shimmer)
    found = named(emobase2010, voice.samples)
    assert found["F0final_sma_amean"] == pytest.approx(hertz, 0.02)
    assert named(emobase, voice.samples)["F0_sma_quartile2"] == pytest.approx(hertz, 0.02)
    changes = [np.abs(np.diff(voice.periods, order)).mean() * hertz for order in (1, 2)]
    assert found["jitterLocal_sma_amean"] == pytest.approx(changes[0], rel=0.15, abs=0.001)
    assert found["jitterDDP_sma_amean"] == pytest.approx(changes[1], rel=0.15, abs=0.002)
    expected = np.abs(np.diff(voice.amplitudes)).mean()
    assert found["shimmerLocal_sma_amean"] == pytest.approx(expected, rel=0.15, abs=0.002)


def test_a_glide_has_its_slope():
    phase = 2 * np.pi * np.cumsum(np.linspace(120, 220, 2 * RATE)) / RATE
    found = named(emobase2010, 0.1 * sum(np.sin(order * phase) / order for order in range(1, 20)))
    assert found["F0final_sma_linregc1"] == pytest.approx(0.5, 0.02)
    assert found["F0finEnv_sma_de_amean"] == pytest.approx(0.5, 0.05)


def test_voiced_stretches_are_counted_and_pauses_left_out_of_pitch():
    found = named(emobase2010, utterance())
    assert found["F0final__Turn_numOnsets"] == 3
    assert found["F0final__Turn_duration"] == pytest.approx(2.94)
    assert found["F0final_sma_quartile1"] == pytest.approx(110, 0.02)


@pytest.mark.parametrize(("describe", "last"), [(emobase2010, 491 / 492), (emobase, 494)])
def test_five_seconds_have_the_published_number_of_frames(describe, last):
    swelling = np.sin(np.arange(5 * RATE) * np.pi / 8) * np.linspace(0, 1, 5 * RATE)
    assert named(describe, swelling)["pcm_loudness_sma_maxPos"] == pytest.approx(last)


@both_sets
def test_loudness_describes_the_whole_frame(describe):
    samples = noise(level=0.1)
    samples[::160] = samples[1::160] = 0
    assert named(describe, samples)["pcm_loudness_sma_amean"] == pytest.approx((0.01 / 1e-6) ** 0.3, 0.02)


@both_sets
@pytest.mark.parametrize(
    "samples",
    [
        np.zeros(RATE),
        np.ones(RATE),
        np.sign(utterance()),
        utterance() * 1e-20,
        utterance() + 1e30 * np.eye(1, len(utterance()), 5000)[0],
        np.resize([1.0, -1.0], RATE),
        np.eye(1, RATE, 5000)[0],
        vowel(200, 0.1).samples,
    ],
    ids=["silence", "offset", "clipped", "faint", "huge", "nyquist", "click", "shortest"],
)
def test_extreme_audio_gives_finite_values(describe, samples):
    vector = describe(samples, RATE)
    assert vector.dtype == np.float32
    assert np.isfinite(vector).all()


@both_sets
@pytest.mark.parametrize("seed", range(3))
def test_a_span_has_the_values_of_its_samples_however_they_are_cut(describe, seed):
    samples = utterance()
    whole, part = streamed(describe, cut_at_random(samples, seed), [Span(), Span(0.5, 2.25)])
    np.testing.assert_array_equal(whole, describe(samples, RATE))
    np.testing.assert_array_equal(part, describe(samples[8000:36000], RATE))


@both_sets
def test_a_span_that_is_too_short_says_so(describe):
    short, empty = streamed(describe, [noise()], [Span(0.5, 0.59), Span(0.5, 0.5)])
    assert short == empty == Unusable("it is too short (under 0.1 s)")


@both_sets
def test_a_long_span_keeps_less_than_its_samples_and_repeats_its_statistics(describe):
    samples = utterance()
    expected = named(describe, np.tile(samples, 10))
    tracemalloc.start()
    (vector,) = streamed(describe, [samples] * 100, [Span()])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100 * samples.nbytes * 0.75
    found = dict(zip(expected, vector, strict=True))
    spreads = [column for column in expected if column.endswith("]_stddev")]
    assert [found[column] for column in spreads] == pytest.approx([expected[c] for c in spreads], 0.03)


@both_sets
def test_integers_and_channels_describe_the_same_sound(describe):
    whole_numbers = (utterance() * 32768).astype(np.int16)
    expected = describe(whole_numbers / 32768, RATE)
    for samples in (whole_numbers, whole_numbers.astype(np.int32) << 16, np.c_[whole_numbers, whole_numbers]):
        np.testing.assert_array_equal(describe(samples, RATE), expected)


@pytest.mark.parametrize("rate", [8000, 44_100, 48_000.0])
def test_any_rate_gives_the_same_pitch_and_duration(rate):
    found = named(emobase2010, signal.resample_poly(vowel(180).samples, int(rate), RATE), rate)
    assert found["F0final_sma_amean"] == pytest.approx(180, 0.01)
    assert found["F0final__Turn_duration"] == pytest.approx(0.94)


@pytest.mark.parametrize(
    ("samples", "rate", "message"),
    [
        (np.zeros(100), RATE, "too short"),
        ([], 8000, "too short"),
        (np.full(RATE, np.nan), RATE, "NaN"),
        (np.zeros(RATE, complex), RATE, "complex128"),
        (np.zeros((100, 100)), RATE, "shape"),
        (np.zeros(RATE), 16, "sample rate"),
        (RATE, np.zeros(RATE), "samples first"),
    ],
)
def test_a_bad_array_is_refused_with_the_cause(samples, rate, message):
    with pytest.raises(CallgaugeError, match=message):
        emobase2010(samples, rate)

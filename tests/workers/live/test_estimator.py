import io
import subprocess
import sys
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from callgauge_workers.errors import CallgaugeError
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.learning.blocks import new_encoder, side_by_side
from callgauge_workers.learning.streams import parse_streams
from callgauge_workers.live.estimator import LiveEstimator
from callgauge_workers.live.following import Follower
from callgauge_workers.media.audio import read_audio
from callgauge_workers.media.video import read_video
from callgauge_workers.models.context import Reading
from callgauge_workers.models.inputs import Inputs
from callgauge_workers.spans import Span
from media_files import moving_pictures
from real_data import DATA, needs_real_data
from spoken import need_models
from trained_models import as_file, batch_estimates, buzz, features_of, small_model


def assert_same(live, batch):
    assert live.value == batch.value
    np.testing.assert_allclose(live.scores, batch.scores, atol=1e-4)
    assert live.probabilities == pytest.approx(batch.probabilities, abs=1e-4)


def push_unevenly(live, sound, seed=0):
    cuts = np.sort(np.random.default_rng(seed).integers(0, len(sound), 12))
    for chunk in np.split(sound, [0, 1, *cuts]):
        live.push_audio(chunk)


@pytest.mark.parametrize("rate", [8_000, 16_000, 44_100])
@pytest.mark.parametrize("features", ["voice:8", "emobase2010", "emobase+voice:4"])
def test_at_any_moment_the_estimate_is_that_of_the_recording_so_far(features, rate):
    model, sound = small_model(features), buzz(4, 160, rate)
    live = LiveEstimator(model, rate)
    assert live.estimate() is None
    heard = 0
    for end in (rate // 2, 3 * rate + 77, len(sound)):
        push_unevenly(live, sound[heard:end])
        heard = end
        assert_same(live.estimate(), *batch_estimates(model, as_file(sound[:end], rate)))
    assert live.estimate() == live.call_estimate()
    assert_same(live.estimate(), live.end_span())


@pytest.mark.parametrize("rate", [8_000, 16_000])
@pytest.mark.parametrize("features", ["voice:8", "emobase2010"])
def test_turns_and_their_call_get_the_batch_estimates(features, rate):
    model = small_model(features, level="turn")
    sound = np.concatenate([buzz(2, pitch, rate) for pitch in (110, 220, 220, 220)])
    spans = [Span(0.25, 1.5), Span(2.25, 4.5), Span(4.5, 7.75)]
    live, heard = LiveEstimator(model, rate), 0
    for span in spans:
        start, end = round(span.start * rate), round(span.end * rate)
        live.push_audio(sound[heard:start])
        live.start_span()
        push_unevenly(live, sound[start:end])
        assert_same(live.end_span(), *batch_estimates(model, as_file(sound[:end], rate), [span]))
        heard = end
    live.push_audio(sound[heard:])
    batch = batch_estimates(model, as_file(sound, rate), spans)
    for each in zip(live.spans, batch, strict=True):
        assert_same(*each)
    assert_same(live.call_estimate(), model.pool(batch))
    if rate == 16_000:  # As in training.
        assert [each.value for each in (*live.spans, live.call_estimate())] == [1, 5, 5, 4]


def test_pictures_alone_give_the_batch_estimate():
    model, pictures = small_model("hog:4"), moving_pictures(25)
    live = LiveEstimator(model)
    with pytest.raises(CallgaugeError, match="its time"):
        live.push_video(pictures[0])
    for number, picture in enumerate(pictures):
        live.push_video(picture, number / 10)
    assert_same(live.end_span(), *batch_estimates(model, as_file(buzz(2.5), pictures=pictures)))


@needs_real_data
@pytest.mark.parametrize("features", ["voice/face/gaze:8+face:4", "appearance+sift3d:4+sift3d-face:4"])
def test_a_span_of_a_real_face_has_its_batch_features(features):
    streams = parse_streams(features)
    inputs, span = Inputs("turn", streams, {}, {}), Span(0.7, 2.1)
    need_models(*(model for name in inputs.sets for model in FEATURE_SETS[name].models))
    data = next(iter(sorted((DATA / "faces").glob("*.mpg")))).read_bytes()
    (batch,) = features_of(data, inputs.sets, [span])
    for stream in (stream for stream in streams if stream.size):
        inputs.encoders[stream] = new_encoder(stream, 0).fit(
            [side_by_side([batch[name] for name in stream.sets])]
        )

    follower, nothing = Follower(inputs, list(streams)), {"caller": np.empty(0, np.float32)}
    followed = follower.open(span.start)
    followed.bounds = span
    sound = np.concatenate(list(read_audio(io.BytesIO(data))))
    for number, frame in enumerate(read_video(io.BytesIO(data))):
        follower.see(frame)
        follower.hear(sound[number * 640 : (number + 1) * 640])
        if number == 30:
            follower.features(followed, nothing)  # Reading must change nothing.
    outcomes, encoded = follower.features(followed, nothing)
    (live,) = inputs.rows([outcomes], [encoded])
    for stream, columns in inputs.rows([batch])[0].items():
        np.testing.assert_allclose(live[stream], columns, atol=1e-6)


@pytest.mark.parametrize(("features", "turns"), [("voice:8", False), ("emobase2010", True)])
def test_memory_stays_level(features, turns):
    live, sound = LiveEstimator(small_model(features), 8_000), buzz(5, rate=8_000)
    held = []
    tracemalloc.start()
    for _ in range(30):
        if turns:
            live.start_span()
        live.push_audio(sound)
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    # The frames of those 100 seconds would take 1.5 MB.
    assert held[-1] - held[9] < 200_000


def test_a_reused_buffer_changes_nothing():
    model, sound = small_model("emobase2010"), (buzz(1) / 32768).astype(np.float32)
    live, buffer = LiveEstimator(model), np.empty(320, np.float32)
    for chunk in sound.reshape(-1, 320):
        buffer[:] = chunk
        live.push_audio(buffer)
    assert_same(live.estimate(), *batch_estimates(model, as_file(buzz(1))))


def test_a_set_that_needs_turns_waits_for_them():
    def needing_turns(learner):
        model = small_model("voice:4+timing", learner)
        live = LiveEstimator(
            replace(model, inputs=replace(model.inputs, readings={"timing": [Reading("both")]}))
        )
        live.push_audio(buzz(1))
        return live

    assert list(needing_turns("late-fusion").estimate().missing) == ["timing"]
    live = needing_turns("svc")
    assert live.estimate() is None
    assert "trained with both speakers' turns" in live.reason
    live.push_turn("system", start=0, end=0.3)
    live.push_turn("caller", start=0.5)
    assert (live.estimate().missing, live.reason) == ({}, None)


def test_misuse_gets_a_message():
    model = small_model("voice:4")
    live = LiveEstimator(replace(model, card=replace(model.card, caller_channel=1)))
    with pytest.raises(CallgaugeError, match=r"chunk\[:, 1\]"):
        live.push_audio(np.zeros((160, 2)))
    with pytest.raises(CallgaugeError, match="floats, or integers"):
        live.push_audio(b"\0\1")
    with pytest.raises(CallgaugeError, match="divide them by 32768"):
        live.push_audio(buzz(1).astype(float))
    with pytest.raises(CallgaugeError, match="caller or system"):
        live.push_turn("agent", "hello")
    with pytest.raises(CallgaugeError, match="cannot start at 2 and end at 1"):
        live.push_turn("caller", start=2, end=1)
    assert live.end_span() is None
    with pytest.raises(CallgaugeError, match="start_span"):
        live.end_span()


def test_it_is_imported_without_the_database():
    check = "import sys; from callgauge import LiveEstimator; assert 'sqlalchemy' not in sys.modules"
    subprocess.run([sys.executable, "-c", check], check=True)

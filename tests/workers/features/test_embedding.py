import numpy as np

from callgauge_workers.extractors.contract import CallContext
from callgauge_workers.spans import Span, Turn
from callgauge_workers.speech.networks.whisper import encoder_states
from callgauge_workers.tasks import DescribeFile
from media_files import recording
from spoken import describe, need_models
from synthetic_voices import noise, utterance


def test_a_call_pools_the_frames_of_its_callers_turns_and_no_others():
    samples = np.concatenate((utterance(), noise(1)))
    turns = [Turn("caller", 0, 1), Turn("system", 1, 2), Turn("caller", 2, 4)]
    (values,) = describe("embedding", samples, turns=turns)
    last_layer = np.vstack(
        [
            encoder_states("whisper-base", part, range(1, 7))[-1]
            for part in (samples[:16_000], samples[32_000:])
        ]
    )
    for name, statistic in (("mean", np.mean), ("deviation", np.std)):
        pooled = [values[f"base6_{name}_{channel}"] for channel in range(512)]
        np.testing.assert_allclose(pooled, statistic(last_layer, axis=0), rtol=1e-3, atol=1e-4)


def test_silence_and_the_shortest_span_have_finite_values():
    for values in describe("embedding", np.zeros(8000, np.float32), spans=[Span(), Span(0, 0.02)]):
        assert np.isfinite(list(values.values())).all()


def test_a_finished_task_keeps_none_of_the_encoders_work(tmp_path):
    """A command holds every file's task until the last has ended."""
    need_models("whisper-base")
    (tmp_path / "c.wav").write_bytes(recording("wav", utterance()))
    task = DescribeFile(str(tmp_path / "c.wav"), "embedding-fast", None, context=CallContext())
    assert task.run().values.shape == (1, 3072)
    assert not task.context.shared

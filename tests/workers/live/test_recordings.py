from dataclasses import replace

import numpy as np
import pytest

from callgauge_workers.live.opening import LooseCall
from callgauge_workers.live.recordings import DescribeCalls
from callgauge_workers.live.replaying import ReplayCall
from callgauge_workers.media.audio import read_audio
from callgauge_workers.spans import Span
from callgauge_workers.speech.turns import DETECTOR_MODELS
from media_files import recording
from real_data import DATA, needs_real_data
from spoken import need_models
from trained_models import small_model

pytestmark = needs_real_data


@pytest.fixture
def bank_call(tmp_path):
    """Its first 25 seconds, channels by samples."""
    need_models(*DETECTOR_MODELS)
    path = min((DATA / "harper-valley").rglob("*.flac"))
    channels = []
    for channel in (0, 1):
        with path.open("rb") as file:
            channels.append(np.concatenate(list(read_audio(file, channel=channel)))[:400_000])
    return np.array(channels)


def loose(tmp_path, sound):
    (tmp_path / "call.wav").write_bytes(recording("wav", sound))
    return LooseCall(str(tmp_path / "call.wav"), None, 0)


@pytest.mark.parametrize("level", ["turn", "exchange"])
def test_playing_a_call_live_ends_on_its_pooled_batch_estimate(bank_call, tmp_path, level):
    model, call = small_model("voice:8+emobase2010", level=level), loose(tmp_path, bank_call)
    rows = DescribeCalls((call,), model.inputs).run()[0].rows
    timeline = ReplayCall(call, model, 10).run()
    assert len(rows) > 1 and list(timeline) == [10, 20, 25]
    np.testing.assert_allclose(
        timeline[25].scores, model.pool(model.estimate(list(rows.values()))).scores, atol=1e-4
    )


@pytest.mark.parametrize("gains", [[[1]], [[1], [0.7]]])
def test_in_a_mix_the_model_hears_the_caller_and_knows_that_it_was_one(bank_call, tmp_path, gains):
    inputs = replace(small_model("voice:8").inputs, needs_speech=True)

    def described(sound, inputs=inputs):
        ((_, mixed, rows, *_),) = DescribeCalls((loose(tmp_path, sound),), inputs).run()
        return mixed, next(iter(rows[Span()].values()))

    mix = bank_call.sum(axis=0) * gains
    (apart, own), (alone, _), (mixed, found) = map(described, (bank_call, bank_call[0], mix))
    assert (apart, alone, mixed) == (False, False, True)
    _, both = described(mix, replace(inputs, separates_parties=False))
    assert np.abs(found - own).sum() < np.abs(both - own).sum()

from dataclasses import replace

import numpy as np
import pytest

from callgauge_workers.extractors.contract import Unusable
from callgauge_workers.live.recordings import DescribeCall, LooseCall, ReplayCall
from callgauge_workers.media.audio import read_audio
from media_files import recording
from real_data import DATA, needs_real_data
from spoken import need_models
from trained_models import small_model

pytestmark = needs_real_data


@pytest.fixture
def bank_call(tmp_path):
    """Its first 25 seconds, channels by samples."""
    need_models("silero-vad")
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
    _, rows = DescribeCall(call, model.inputs).run()
    _, timeline = ReplayCall(call, model, 10).run()
    assert len(rows) > 1 and list(timeline) == [10, 20, 25]
    np.testing.assert_allclose(
        timeline[25].scores, model.pool(model.estimate(list(rows.values()))).scores, atol=1e-4
    )


def test_ordinary_stereo_has_no_turns_of_the_system(bank_call, tmp_path):
    inputs = replace(small_model("timing").inputs, readings={"timing": ["both speakers' turns"]})

    def timing(sound):
        ((columns,),) = map(dict.values, DescribeCall(loose(tmp_path, sound), inputs).run()[1].values())
        return columns

    assert isinstance(timing(bank_call), np.ndarray)
    assert isinstance(timing(bank_call.mean(axis=0) * [[1], [0.7]]), Unusable)

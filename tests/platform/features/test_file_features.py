import numpy as np
import pandas as pd
import pytest

from callgauge import file_features
from callgauge_workers.errors import CallgaugeError
from media_files import recording
from trained_models import buzz


@pytest.fixture
def call(tmp_path):
    """A second at 120 Hz, one at 240 Hz, and 50 ms more."""
    path = tmp_path / "call.wav"
    path.write_bytes(recording("wav", np.concatenate([buzz(1, 120), buzz(1.05, 240)]) / 32768))
    return path


def test_each_window_has_the_values_of_a_file_of_its_own(call, cli, tmp_path):
    assert cli("features", call, "--every", 1, "--out", tmp_path / "f.csv").exit_code == 0
    windows = pd.read_csv(tmp_path / "f.csv")
    assert windows[["start", "end"]].to_numpy().tolist() == [[0, 1], [1, 2]]
    assert windows["F0final_sma_quartile2"].tolist() == pytest.approx([120, 240], rel=0.03)
    (tmp_path / "first.wav").write_bytes(recording("wav", buzz(1, 120) / 32768))
    np.testing.assert_allclose(
        windows.iloc[:1, 3:], file_features(tmp_path / "first.wav").iloc[:, 1:], rtol=1e-5
    )
    assert file_features(call, every=1.5)["end"].tolist() == [1.5, 2.05]


@pytest.mark.parametrize(("name", "pitch"), [("emobase2010", "F0final_sma"), ("emobase", "F0_sma")])
def test_frames_are_the_contours_that_the_functionals_sum_up(call, name, pitch):
    frames, whole = file_features(call, name, frames=True).set_index("start"), file_features(call, name)
    assert frames.loc[[0.5, 1.5], pitch].tolist() == pytest.approx([120, 240], rel=0.03)
    for contour in ("pcm_loudness_sma", "lspFreq_sma_de[3]"):
        assert frames[contour].std(ddof=0) == pytest.approx(whole[f"{contour}_stddev"][0], rel=1e-3)


def test_a_bags_frames_can_be_had_and_what_cannot_is_named(call):
    assert file_features([call], "voice", frames=True).shape == (205, 3 + 41)
    for options, message in (
        ({"feature_set": "timing", "frames": True}, "choose from: emobase2010, emobase, voice"),
        ({"every": 1, "frames": True}, "not both"),
        ({"every": float("nan")}, "from 0.1"),
    ):
        with pytest.raises(CallgaugeError, match=message):
            file_features(call, **options)

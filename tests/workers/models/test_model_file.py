import hashlib
import pickle
from dataclasses import replace
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from callgauge_workers.errors import CallgaugeError
from callgauge_workers.features import voice
from callgauge_workers.learners import LEARNERS
from callgauge_workers.models import model_file
from callgauge_workers.models.model_file import load_model, save_model
from trained_models import as_file, batch_estimates, buzz, small_model


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "voice.model"
    save_model(small_model("voice:4"), path)
    return path


@pytest.mark.parametrize("learner", LEARNERS.names())
def test_every_learner_estimates_the_same_after_loading(learner, tmp_path):
    model, call = small_model("voice:4+voice:3", learner), as_file(buzz(1, 170))
    save_model(model, tmp_path / "m")
    loaded = load_model(tmp_path / "m")
    assert loaded.card == model.card
    assert batch_estimates(loaded, call) == batch_estimates(model, call)
    assert [path.name for path in tmp_path.iterdir()] == ["m"]


@given(st.floats(0, 1, exclude_max=True), st.integers(0, 7), st.booleans())
def test_any_flipped_bit_or_lost_end_is_refused(saved, share, bit, cut):
    data = bytearray(saved.read_bytes())
    at = int(share**6 * len(data))  # Mostly early, where the lines that are parsed are.
    data[at] ^= 1 << bit
    saved.with_name("damaged").write_bytes(data[:at] if cut else data)
    with pytest.raises(CallgaugeError, match=r"is damaged|model format"):
        load_model(saved.with_name("damaged"))


def test_a_pickle_is_refused_by_name(tmp_path):
    (tmp_path / "m").write_bytes(pickle.dumps(small_model("voice:4")))
    with pytest.raises(CallgaugeError, match="pickle"):
        load_model(tmp_path / "m")


def test_a_type_that_is_not_ours_is_not_loaded(tmp_path):
    model = small_model("voice:4")
    save_model(replace(model, fitted=replace(model.fitted, estimator=Fraction(1, 2))), tmp_path / "m")
    with pytest.raises(CallgaugeError, match=r"fractions\.Fraction"):
        load_model(tmp_path / "m")


def test_a_newer_format_asks_for_an_upgrade(saved, tmp_path):
    (tmp_path / "m").write_bytes(saved.read_bytes().replace(b"model 1\n", b"model 2\n", 1))
    with pytest.raises(CallgaugeError, match=r"format 2.*Upgrade"):
        load_model(tmp_path / "m")


def test_another_version_of_a_feature_set_is_refused(saved, monkeypatch):
    monkeypatch.setattr(voice, "FEATURE_SET", replace(voice.FEATURE_SET, version=99))
    with pytest.raises(CallgaugeError, match=r"feature set voice, and version 99.*Train it again"):
        load_model(saved)


def test_scikit_learn_may_differ_by_a_patch_and_no_more(saved, monkeypatch):
    major, minor = model_file.version("scikit-learn").split(".")[:2]
    monkeypatch.setattr(model_file, "version", lambda _: f"{major}.{minor}.99")
    assert load_model(saved).card.rubric == "quality"
    monkeypatch.setattr(model_file, "version", lambda _: f"{major}.99.0")
    with pytest.raises(CallgaugeError, match="scikit-learn"):
        load_model(saved)


def test_other_contents_under_a_right_checksum_give_a_message(tmp_path):
    body = b"[]\nnothing"
    (tmp_path / "m").write_bytes(
        b"callgauge model 1\n%b\n%b" % (hashlib.sha256(body).hexdigest().encode(), body)
    )
    with pytest.raises(CallgaugeError, match="is not a model"):
        load_model(tmp_path / "m")

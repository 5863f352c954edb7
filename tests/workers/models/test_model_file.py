import hashlib
import pickle
import zipfile
from copy import deepcopy
from dataclasses import replace
from fractions import Fraction

import pytest
import skops.io
from hypothesis import given
from hypothesis import strategies as st

from callgauge_workers.errors import CallgaugeError
from callgauge_workers.features import voice
from callgauge_workers.learners import LEARNERS, svc
from callgauge_workers.models import model_file, versions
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


def test_a_type_that_is_not_ours_is_neither_saved_nor_loaded(tmp_path, monkeypatch):
    model = small_model("voice:4")
    model = replace(model, fitted=replace(model.fitted, estimator=Fraction(1, 2)))
    with pytest.raises(CallgaugeError, match=r"fractions\.Fraction.*`parts`"):
        save_model(model, tmp_path / "m")
    monkeypatch.setattr(model_file, "dump_parts", lambda parts, _: skops.io.dumps(parts))
    save_model(model, tmp_path / "m")
    with pytest.raises(CallgaugeError, match=r"fractions\.Fraction"):
        load_model(tmp_path / "m")


def test_the_file_names_none_of_our_modules(saved):
    schema = zipfile.ZipFile(saved).read("schema.json")
    assert b"Calibrator" in schema
    assert b"callgauge_workers" not in schema


PLUG_IN = """
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression

from callgauge_workers.learners.contract import Learner

class Inner(LogisticRegression):
    pass

class Memo:
    pass

class {name}(BaseEstimator):
    def __init__(self, inner{more}):
        self.inner = inner

    def fit(self, features, labels):
        self.classes_, self.memo_ = self.inner.fit(features, labels).classes_, Memo()
        return self

    def predict_proba(self, features):
        return self.inner.predict_proba(features)

    def get_params(self, deep=True):
        return dict(inner=self.inner)

LEARNER = Learner(version={version}, build=lambda problem: {name}(Inner()), scaled=True, parts=(Memo,))
"""


def test_a_plug_in_may_move_rename_and_extend_its_estimator_but_not_change_it(tmp_path, monkeypatch):
    def install(module, **fields):
        (tmp_path / f"{module}.py").write_text(PLUG_IN.format(**fields))
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.setattr(LEARNERS, "_addresses", {**LEARNERS._addresses, "own": f"{module}:LEARNER"})

    install("first_place", name="Before", more="", version=1)
    model, call = small_model("voice:4", "own"), as_file(buzz(1, 170))
    save_model(model, tmp_path / "m")
    install("second_place", name="After", more=", added=7", version=1)
    loaded = load_model(tmp_path / "m")
    assert (type(loaded.fitted.estimator).__name__, loaded.fitted.estimator.added) == ("After", 7)
    assert batch_estimates(loaded, call) == batch_estimates(model, call)
    install("third_place", name="After", more="", version=2)
    with pytest.raises(CallgaugeError, match=r"learner own, and version 2.*--refit"):
        load_model(tmp_path / "m")


def test_a_field_that_a_file_lacks_gets_its_default(tmp_path):
    model = deepcopy(small_model("voice:4"))
    del vars(model.fitted)["details"], vars(*model.inputs.encoders.values())["seed"]
    save_model(model, tmp_path / "m")
    loaded = load_model(tmp_path / "m")
    assert (loaded.fitted.details, next(iter(loaded.inputs.encoders.values())).seed) == ({}, 0)


def test_a_newer_format_asks_for_an_upgrade(saved, tmp_path):
    (tmp_path / "m").write_bytes(saved.read_bytes().replace(b"model 2\n", b"model 3\n", 1))
    with pytest.raises(CallgaugeError, match=r"format 3.*Upgrade"):
        load_model(tmp_path / "m")


def test_with_another_version_of_a_set_it_opens_says_so_and_gives_no_estimate(saved, monkeypatch, caplog):
    monkeypatch.setattr(voice, "FEATURE_SET", replace(voice.FEATURE_SET, version=99))
    model = load_model(saved)
    assert "feature set voice, and version 99" in caplog.text
    with pytest.raises(CallgaugeError, match=f"callgauge train --refit {saved}"):
        model.require_current()
    assert "changed since" in batch_estimates(model, as_file(buzz(1, 170)))[0].reason


def test_another_way_of_fitting_changes_no_estimate(saved, monkeypatch, caplog):
    monkeypatch.setattr(svc, "LEARNER", replace(svc.LEARNER, version=99))
    call = as_file(buzz(1, 170))
    assert batch_estimates(load_model(saved), call) == batch_estimates(small_model("voice:4"), call)
    assert "learner svc, and version 99" in caplog.text


def test_scikit_learn_may_differ_by_a_patch_and_no_more(saved, monkeypatch):
    major, minor = versions.version("scikit-learn").split(".")[:2]
    monkeypatch.setattr(versions, "version", lambda _: f"{major}.{minor}.99")
    assert load_model(saved).card.rubric == "quality"
    monkeypatch.setattr(versions, "version", lambda _: f"{major}.99.0")
    with pytest.raises(CallgaugeError, match=r"scikit-learn.*--refit"):
        load_model(saved)
    assert model_file.read_card(saved).rubric == "quality"


def test_other_contents_under_a_right_checksum_give_a_message(tmp_path):
    body = b"[]\nnothing"
    (tmp_path / "m").write_bytes(
        b"callgauge model 1\n%b\n%b" % (hashlib.sha256(body).hexdigest().encode(), body)
    )
    with pytest.raises(CallgaugeError, match="is not a model"):
        load_model(tmp_path / "m")

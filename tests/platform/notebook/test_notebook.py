import subprocess
import sys
import wave

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.dummy import DummyClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import callgauge
from callgauge import CallgaugeError, Filters
from pilot_frames import RUBRICS, pilot_frames


@pytest.fixture
def pilot(sqlite_home):
    callgauge.ingest_frames(sqlite_home, "pilot", **pilot_frames(), rubrics=RUBRICS)
    return sqlite_home


def test_frames_come_back_as_they_went_in(home):
    frames = pilot_frames()
    callgauge.ingest_frames(home, "pilot", **frames, rubrics=RUBRICS)
    for name, read in (("calls", callgauge.call_table), ("turns", callgauge.turn_table)):
        found = read(home)[frames[name].columns]
        assert found.fillna("").to_numpy().tolist() == frames[name].fillna("").to_numpy().tolist()
    given = frames["ratings"].query("role == 'expert'").set_index(["call_id", "rater_id"])["experience"]
    found = callgauge.rating_table(home).query("role == 'expert'").set_index(["call_id", "rater_id"])["code"]
    assert found.to_dict() == given.to_dict()


def test_a_frame_replaces_the_last_of_its_kind_and_leaves_the_others(pilot):
    turns = len(callgauge.turn_table(pilot))
    callgauge.ingest_frames(pilot, "pilot", ratings=pilot_frames()["ratings"].query("rater_id == 'ann'"))
    assert set(callgauge.rating_table(pilot)["rater_id"]) == {"ann"}
    assert len(callgauge.turn_table(pilot)) == turns
    callgauge.undo_ingest(pilot)
    assert len(callgauge.rating_table(pilot)) == 72


def test_frames_may_have_an_index_numbers_as_ids_and_relative_paths(sqlite_home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with wave.open("a.wav", "wb") as sound:
        sound.setparams((1, 2, 16000, 0, "NONE", ""))
        sound.writeframes((9000 * np.sin(np.arange(16000) / 12)).astype("<i2").tobytes())
    calls = pd.DataFrame({"call_id": [1.0, 2.0], "caller_id": [7, np.nan], "recording": ["a.wav", None]})
    callgauge.ingest_frames(sqlite_home, "s", calls=calls.set_index("call_id"))
    found = callgauge.call_table(sqlite_home)
    assert found["call_id"].tolist() == ["1", "2"]
    assert (found["caller_id"][0], found["seconds"][0]) == ("7", 1)


def test_ratings_that_do_not_count_come_only_on_request(pilot):
    callgauge.exclude_rater(pilot, "bob", "careless")
    assert "bob" not in set(callgauge.rating_table(pilot)["rater_id"])
    assert callgauge.rating_table(pilot, excluded=True)["excluded"].count() == 24


def test_a_dataset_has_named_columns_the_raters_mean_and_callers_as_groups(pilot):
    features, mean, groups = callgauge.dataset(pilot, features="dialog", mean=True)
    retries = np.arange(24) // 2 % 3
    assert features["state_share=retry"].to_numpy() == pytest.approx(retries / (retries + 2))
    experts = pilot_frames()["ratings"].query("role == 'expert'")
    assert mean.to_dict() == experts.groupby("call_id")["experience"].mean().to_dict()
    assert pd.factorize(groups)[0].tolist() == (np.arange(24) // 2).tolist()


def test_a_rows_values_do_not_depend_on_the_other_rows(pilot):
    whole = callgauge.dataset(pilot, features=["dialog", "timing"]).X
    part = callgauge.dataset(pilot, features=["dialog", "timing"], filters=Filters(system_versions="v2")).X
    assert len(part) == 12
    pd.testing.assert_frame_equal(part, whole.loc[part.index, part.columns])


@pytest.mark.parametrize("features", ["ngrams", "dialog+voice:8"])
def test_a_learned_codebook_or_vocabulary_is_refused_with_the_alternative(pilot, features):
    with pytest.raises(CallgaugeError, match=r"would leak.*run_experiment"):
        callgauge.dataset(pilot, features=features)


def test_a_regressors_predictions_are_those_of_scikit_learn_on_the_same_folds(pilot):
    callgauge.run_experiment(pilot, features="dialog", learner=Ridge(alpha=3), folds=3)
    found = callgauge.prediction_table(pilot).set_index("call_id")
    features, mean, _ = callgauge.dataset(pilot, features="dialog", mean=True)
    for _, tested in found.groupby("fold"):
        peer = make_pipeline(SimpleImputer(), Ridge(alpha=3))
        peer.fit(features.drop(tested.index), mean.drop(tested.index))
        assert tested["expected"].to_numpy() == pytest.approx(
            peer.predict(features.loc[tested.index]), abs=1e-3
        )


@pytest.mark.parametrize(
    "learner",
    [
        DummyClassifier(strategy="constant", constant=3),
        make_pipeline(StandardScaler(), LogisticRegression(C=1e-6, class_weight={3: 1000})),
    ],
)
def test_a_class_in_an_estimators_parameters_is_that_point_of_the_scale(pilot, learner):
    callgauge.run_experiment(pilot, features="dialog", learner=learner, folds=3)
    assert set(callgauge.prediction_table(pilot)["predicted"]) == {"3"}


def test_a_parameter_that_scikit_learn_refuses_is_refused(pilot):
    with pytest.raises(CallgaugeError, match="'alpha' parameter"):
        callgauge.run_experiment(pilot, features="dialog", learner=Ridge(alpha=-1), folds=2)


def test_pipelines_are_named_after_their_last_step(pilot):
    pipeline = make_pipeline(StandardScaler(), Ridge(alpha=7))
    found = callgauge.run_experiment(pilot, features="dialog", learner=pipeline, folds=2)
    assert found.results["learner"][0].startswith("Pipeline to Ridge(alpha=7)")


def test_a_rubric_may_be_true_or_false_or_have_ends_read_from_a_column_with_gaps(sqlite_home):
    rated = pd.DataFrame(
        {
            "call_id": [1, 2, 3],
            "rater_id": "a",
            "role": "expert",
            "ok": [True, False, True],
            "q": [1, None, 5],
        }
    )
    rubrics = {"ok": [False, True], "q": (rated["q"].min(), rated["q"].max())}
    callgauge.ingest_frames(sqlite_home, "s", ratings=rated, rubrics=rubrics)
    found = callgauge.rating_table(sqlite_home).groupby("rubric")["code"].agg(list)
    assert found.to_dict() == {"ok": [1, 0, 1], "q": [1, 5]}


class Stubborn(DecisionTreeClassifier):
    def predict(self, features):
        return np.zeros(len(features), int)


def test_a_class_of_ones_own_gives_its_own_answers_and_is_kept_out_of_model_files(pilot, tmp_path):
    callgauge.run_experiment(pilot, features="dialog", learner=Stubborn(), folds=3)
    assert set(callgauge.prediction_table(pilot)["predicted"]) <= {"1", "2"}
    with pytest.raises(CallgaugeError, match=r"cannot hold .*Stubborn"):
        callgauge.train_model(pilot, tmp_path / "m", features="dialog", learner=Stubborn())


def test_a_model_of_a_pipeline_opens_in_another_process(pilot, tmp_path):
    pipeline = make_pipeline(StandardScaler(), LogisticRegression())
    callgauge.train_model(pilot, tmp_path / "m", features="dialog", learner=pipeline, folds=2)
    script = "import callgauge, sys; print(callgauge.load_model(sys.argv[1]).card.learner)"
    assert "Pipeline" in subprocess.check_output([sys.executable, "-c", script, tmp_path / "m"], text=True)


@pytest.mark.parametrize("learner", [Ridge, StandardScaler(), KMeans(2)])
def test_what_is_no_estimator_is_named(pilot, learner):
    with pytest.raises(CallgaugeError, match="is no learner"):
        callgauge.run_experiment(pilot, learner=learner)


def test_a_carriage_return_stays_in_its_cell(sqlite_home):
    calls = pd.DataFrame({"call_id": ["a", "b"], "transcript": ["one\rtwo", "ok"], "caller_id": ["p", "q"]})
    callgauge.ingest_frames(sqlite_home, "pilot", calls=calls)
    found = callgauge.call_table(sqlite_home)
    assert found["caller_id"].tolist() == ["p", "q"] and found["transcript"][0].split() == ["one", "two"]


@pytest.mark.parametrize(("first", "dtype"), [(2**60, "float64"), (2**53, "Float64"), (2**25, "float32")])
def test_ids_that_pandas_has_rounded_are_refused_and_other_large_numbers_are_not(sqlite_home, first, dtype):
    calls = pd.DataFrame({"call_id": list("abc"), "size": pd.Series([first, first + 1, None], dtype=dtype)})
    with pytest.raises(CallgaugeError, match=r"row 2.*rounded"):
        callgauge.ingest_frames(sqlite_home, "pilot", calls=calls.rename(columns={"size": "caller_id"}))
    callgauge.ingest_frames(sqlite_home, "pilot", calls=calls)
    assert float(callgauge.call_table(sqlite_home)["size"][0]) == pytest.approx(first)


@pytest.mark.parametrize(("speaker", "level"), [("caller", "turn"), ("system", "exchange")])
def test_tables_of_turns_join_on_the_turns_number(sqlite_home, speaker, level):
    frames = pilot_frames()
    turns = frames["turns"]
    turns.loc[turns["call_id"] < "c08", ["start", "end"]] = np.nan
    rated = turns.assign(turn=turns.groupby("call_id").cumcount() + 1).query("speaker == @speaker")
    ratings = rated[["call_id", "turn"]].assign(rater_id="ann", role="expert", experience=rated.index % 5 + 1)
    callgauge.ingest_frames(sqlite_home, "pilot", **frames | {"ratings": ratings}, rubrics=RUBRICS)
    callgauge.run_experiment(sqlite_home, features="dialog", learner="ridge", level=level, folds=2)
    predicted = callgauge.prediction_table(sqlite_home)
    joined = predicted.merge(ratings, on=["call_id", "turn"], validate="1:1")
    assert len(joined) == len(ratings) and (joined["mean"] == joined["experience"]).all()
    labels = callgauge.dataset(sqlite_home, features="dialog", level=level).y.reset_index()
    assert len(labels.merge(predicted, on=["call_id", "start", "end", "turn"])) == len(ratings)

import numpy as np
import pytest

from callgauge_workers.learners import LEARNERS
from callgauge_workers.learning.contract import Problem
from callgauge_workers.learning.fitting import fit
from callgauge_workers.models.parts import dump_parts, load_parts
from learning_problems import synthetic

pytestmark = pytest.mark.filterwarnings("error")
fusing = pytest.mark.parametrize("learner", ["late-fusion", "auto"])


@fusing
@pytest.mark.parametrize("ordered", [True, False])
def test_weights_follow_the_signal(learner, ordered):
    weights = synthetic(400, signals=(0.0, 0.8, 0.3), ordered=ordered).fit(learner).details["stream_weights"]
    assert weights["s0"] < 0.1 and weights["s1"] > weights["s2"]
    assert sum(weights.values()) == pytest.approx(1)


@fusing
def test_a_weaker_stream_steps_in_for_a_missing_one(learner):
    rows = synthetic(600, signals=(6.0, 1.0))
    rows.features[:60, :6] = np.nan
    fitted = rows[:300].fit(learner)
    assert rows[300:].accuracy_of(fitted) > 0.98
    rows.features[:, :6] = np.nan
    assert rows[300:].accuracy_of(fitted) > 0.75
    rows.features[:] = np.nan
    np.testing.assert_allclose(fitted.predict(rows.features).expected, rows.labels[:300].mean())


@fusing
def test_streams_that_never_occur_together_or_at_all(learner):
    rows = synthetic(400, signals=(2.0, 2.0, 2.0))
    rows.features[:200:2, :6] = rows.features[1:200:2, 6:12] = rows.features[:200, 12:] = np.nan
    fitted = rows[:200].fit(learner)
    assert rows[200:].accuracy_of(fitted) > 0.9
    assert fitted.details["stream_weights"]["s2"] == 0


@pytest.mark.parametrize("learner", ["ridge", "auto"])
def test_recognising_callers_earns_no_confidence(learner):
    random = np.random.default_rng(0)
    rows = synthetic(1200, signals=(0.0, 0.0), width=100)
    rows.groups = np.arange(1200) // 10
    rows.labels = random.integers(1, 4, 120)[rows.groups]
    rows.features += 2 * random.normal(size=(120, 200))[rows.groups]
    fitted = rows[:400].fit(learner)
    assert rows[400:].accuracy_of(fitted) < 0.45
    assert fitted.estimator.rounding_.scatter > 0.7 * rows.labels.var()
    rows.groups = np.arange(1200)
    assert rows[:400].fit(learner).estimator.rounding_.scatter < 0.2 * rows.labels.var()


def test_auto_finds_what_a_line_cannot_and_says_how():
    rows = synthetic(600, signals=(0.0, 0.0), width=2, shares=(1, 1), ordered=False)
    rows.labels = 1 + (rows.features[:, 2] * rows.features[:, 3] > 0)
    fitted = rows[:300].fit("auto")
    assert rows[300:].accuracy_of(fitted) > 0.85
    best = max(fitted.details["chosen"], key=lambda member: member["weight"])
    assert (best["stream"], best["learner"]) == ("s1", "kernel ridge")


def test_ridge_predicts_the_raters_mean_and_not_the_rounded_label():
    rows = synthetic(100, signals=(0.0,))
    means = np.clip(2 + rows.features[:, 0] / 3, 1, 3).astype(float)
    labels = np.floor(means + 0.5).astype(int)
    fitted = fit(LEARNERS["ridge"], rows.problem, rows.features, labels, means=means, groups=rows.groups)
    np.testing.assert_allclose(fitted.predict(rows.features).expected, means, atol=0.02)


def test_auto_finds_a_threshold_among_dense_columns_with_trees_which_a_model_file_keeps():
    features = np.random.default_rng(0).uniform(size=(800, 20)).astype(np.float32)
    labels = 1 + 4 * ((features[:, 0] > 0.5) & (features[:, 1] > 0.3))
    problem = Problem((1, 2, 3, 4, 5), True, (("counts", 20),))
    fitted = fit(
        LEARNERS["auto"], problem, features[:600], labels[:600], means=labels[:600], groups=np.arange(600)
    )
    assert max(fitted.details["chosen"], key=lambda member: member["weight"])["learner"] == "trees"
    predicted = load_parts(dump_parts(fitted, {}), {}).predict(features[600:]).predicted
    assert np.mean(predicted == labels[600:]) > 0.95


def test_only_a_large_stream_that_earns_it_gets_a_line():
    random = np.random.default_rng(0)
    means = random.uniform(1, 5, 600)
    features = random.normal(size=(600, 1200)).astype(np.float32)
    features[:, :600] += 0.2 * means[:, None]
    problem = Problem((1, 2, 3, 4, 5), True, (("signal", 600), ("noise", 600)))
    fitted = fit(
        LEARNERS["auto"], problem, features, means.round().astype(int), means=means, groups=np.arange(600)
    )
    kinds = {(each.name, type(each.regression).__name__) for each in fitted.estimator.members_}
    assert kinds == {("signal", "KernelRidge"), ("signal", "LinearRidge"), ("noise", "KernelRidge")}
    assert np.corrcoef(fitted.predict(features).expected, means)[0, 1] > 0.95

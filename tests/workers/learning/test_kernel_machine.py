from dataclasses import replace

import numpy as np
import pytest
from sklearn.svm import SVC

from callgauge_workers.errors import CallgaugeError
from callgauge_workers.learning.kernel_machine import MAX_ROWS
from callgauge_workers.learning.kernel_search import duals_by_pair
from learning_problems import synthetic


def test_rbf_svm_is_scikit_learns_at_the_chosen_settings():
    rows = synthetic(signals=(0.4,), shares=(1, 1))
    fitted = rows[:160].fit("rbf-svm")
    prepared = fitted.preparation.apply(rows.features)
    gamma = fitted.details["gamma"] / (2 * prepared[:160].var(axis=0).sum())
    reference = SVC(C=fitted.details["C"], gamma=gamma).fit(prepared[:160], rows.labels[:160])
    np.testing.assert_array_equal(fitted.predict(rows.features).predicted, reference.predict(prepared))


@pytest.mark.parametrize("shares", [(3, 1), (1, 1, 1, 1)])
@pytest.mark.parametrize("signals", [(0.4, 0.0, 0.4), (0.5, 0.0, 0.1)])
def test_mkl_ignores_noise_and_on_average_loses_nothing_to_the_best_kernel(shares, signals):
    gains = []
    for seed in range(4):
        rows = synthetic(1200, signals=signals, width=8, shares=shares, ordered=False, seed=seed)
        fitted = rows[:200].fit("mkl-svm")
        assert fitted.details["stream_weights"]["s1"] < 0.1
        assert sum(fitted.details["stream_weights"].values()) == pytest.approx(1)
        singles = []
        for columns in (slice(0, 8), slice(16, 24)):
            alone = replace(rows, features=rows.features[:, columns])
            singles.append(alone[200:].accuracy_of(alone[:200].fit("rbf-svm", streams=(("alone", 8),))))
        gains.append(rows[200:].accuracy_of(fitted) - max(singles))
    # Where one stream has nearly all the signal the two tie, to within the noise of 4,000 test rows.
    assert np.mean(gains) > (0.02 if signals[0] == signals[2] else -0.01)


def test_mkl_names_a_constant_stream_with_no_weight():
    rows = synthetic(80, signals=(0.0, 1.0))
    rows.features[:, :6] = 0
    assert rows.fit("mkl-svm").details["stream_weights"] == {"s0": 0, "s1": 1}


def test_unpacked_coefficients_reproduce_libsvms_decisions():
    rows = synthetic(80, signals=(0.3,), shares=(1, 1, 1, 1))
    kernel = rows.features.astype(float) @ rows.features.T
    machine = SVC(kernel="precomputed", decision_function_shape="ovo").fit(kernel, rows.labels)
    decisions = kernel @ duals_by_pair(machine, 80) + machine.intercept_
    np.testing.assert_allclose(decisions, machine.decision_function(kernel), atol=1e-8)


def test_too_many_rows_for_a_kernel_are_refused_with_an_alternative():
    with pytest.raises(CallgaugeError, match=r"at most 12,000 .* ridge"):
        synthetic(MAX_ROWS + 1).fit("rbf-svm")

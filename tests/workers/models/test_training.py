import numpy as np
import pytest
from scipy.special import expit

from callgauge_workers.extractors.contract import Unusable
from callgauge_workers.learners import LEARNERS
from callgauge_workers.learning.contract import Problem
from callgauge_workers.learning.pooling import pooled_code
from callgauge_workers.learning.splits import ROW
from callgauge_workers.learning.streams import Stream
from callgauge_workers.models.card import Card
from callgauge_workers.models.inputs import Inputs
from callgauge_workers.models.training import TrainingData, fit_model

STRONG, WEAK = Stream(("emobase",)), Stream(("timing",))
SHIFTS = np.array([1.0, 0.4])


def draw(calls, turns, seed):
    """Two normal classes, whose true log odds are ``2 * SHIFTS @ features``."""
    random = np.random.default_rng(seed)
    labels = random.integers(2, size=calls).repeat(turns)
    return labels, (random.normal(size=(len(labels), 2)) + SHIFTS * (2 * labels[:, None] - 1)).astype("f4")


def trained(learner, turns=1):
    labels, features = draw(900 // turns, turns, 0)
    rows = np.zeros(len(labels), ROW)
    rows["label"], rows["mean"], rows["group"] = labels, labels, np.arange(len(labels)) // turns
    card = Card("state", "expert", "turn", ["no", "yes"], "", learner, {}, [])
    blocks = {STRONG: features[:, :1], WEAK: features[:, 1:]}
    data = TrainingData(Problem((0, 1), False, ()), rows, blocks, np.load, blocks)
    return fit_model(card, Inputs("turn", (STRONG, WEAK)), LEARNERS[learner], data, rows["group"])


def share_of_yes(estimates):
    return np.array([estimate.probabilities["yes"] for estimate in estimates])


@pytest.mark.parametrize("learner", ["svc", "rbf-svm", "auto"])
def test_probabilities_are_near_those_of_bayes_rule(learner):
    _, features = draw(500, 1, 1)
    found = trained(learner).estimate([{STRONG: row[:1], WEAK: row[1:]} for row in features])
    assert np.abs(share_of_yes(found) - expit(2 * features @ SHIFTS)).mean() < 0.05


def test_without_its_best_stream_a_model_is_as_unsure_as_it_should_be():
    _, features = draw(500, 1, 1)
    found = trained("late-fusion").estimate([{STRONG: Unusable("gone"), WEAK: row[1:]} for row in features])
    assert found[0].missing == {"emobase": "gone"}
    assert np.abs(share_of_yes(found) - expit(2 * features[:, 1] * SHIFTS[1])).mean() < 0.04


def test_a_pooled_call_is_surer_than_the_mean_of_its_turns():
    model, (_, features) = trained("svc", turns=3), draw(200, 3, 1)
    turns = model.estimate([{STRONG: row[:1], WEAK: row[1:]} for row in features])
    calls = [model.pool(turns[first : first + 3]) for first in range(0, len(turns), 3)]
    truth = expit(2 * (features @ SHIFTS).reshape(-1, 3).sum(axis=1))
    assert np.abs(share_of_yes(calls) - truth).mean() < 0.04
    assert np.abs(share_of_yes(turns).reshape(-1, 3).mean(axis=1) - truth).mean() > 0.1


@pytest.mark.parametrize(
    ("codes", "ordered", "pooled"),
    [
        ([2, 3], True, 3),
        ([-2, -1], True, -1),
        ([1, 1, 5], True, 2),
        ([2, 0, 0], False, 0),
        ([2, 0], False, 2),
    ],
)
def test_pooling(codes, ordered, pooled):
    assert pooled_code(codes, ordered=ordered) == pooled


@pytest.mark.parametrize(("codes", "pooled"), [([2, 5, 1], 2), ([2, 4], 4), ([1, 5, 4], 4), ([1, 1], 1)])
def test_turns_are_never_pooled_to_a_point_that_was_dropped(codes, pooled):
    assert pooled_code(codes, ordered=True, dropped=["3"]) == pooled

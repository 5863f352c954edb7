from dataclasses import replace

import numpy as np
import pytest

from callgauge.ratings.contrasts import Contrast
from callgauge.ratings.powered import AllCalls, estimate_powered, looks_random
from version_simulations import Design, powered_coverage

SIZE = 20_000


def independent_calls(correlation):
    random = np.random.default_rng(0)
    signal, noise = random.normal(size=(2, SIZE))
    calls = AllCalls(np.arange(SIZE) % 2 == 0, np.zeros(SIZE, int), np.arange(SIZE), signal)
    return calls, correlation * signal + np.sqrt(1 - correlation**2) * noise


def powered(calls, values, rated):
    contrast = Contrast(calls.side[rated], calls.strata[rated], calls.callers[rated])
    return contrast.estimate(values[rated]), estimate_powered(contrast, values[rated], rated, calls)


@pytest.mark.parametrize("correlation", [0, 0.6, 0.9, -0.9])
def test_a_rating_is_worth_what_the_theory_says(correlation):
    plain, found = powered(*independent_calls(correlation), np.arange(SIZE // 10))
    assert (plain.error / found.error) ** 2 == pytest.approx(1 / (1 - 0.9 * correlation**2), rel=0.06)
    assert found.worth == pytest.approx((plain.error / found.error) ** 2, rel=0.01)


@pytest.mark.parametrize("sides", ["by caller", "by call"])
def test_as_many_ratings_as_it_is_worth_give_the_same_width_with_repeat_callers(sides):
    random, found = np.random.default_rng(0), []
    callers = np.arange(3000) // 30
    for _ in range(30):
        signal = random.normal(size=100)[callers] * (sides == "by caller") + random.normal(size=3000)
        values = signal + random.normal(0, 0.6, 3000)
        side = (callers if sides == "by caller" else np.arange(3000)) % 2 == 0
        calls, order = AllCalls(side, np.zeros(3000, int), callers, signal), random.permutation(3000)
        plain, helped = powered(calls, values, order[:300])
        more = powered(calls, values, order[: round(300 * helped.worth)])[0]
        found.append((helped.error / more.error, helped.error / plain.error))
    same_width, narrowed = np.mean(found, axis=0)
    assert same_width == pytest.approx(1, abs=0.04)
    assert narrowed < 0.92


def test_a_predictor_that_flatters_one_side_changes_nothing():
    calls, values = independent_calls(0.8)
    flattering = replace(calls, predictions=3 * calls.predictions + 10 * calls.side)
    honest, biased = (powered(each, values, np.arange(200))[1] for each in (calls, flattering))
    assert biased.interval() == pytest.approx(honest.interval())


def test_a_perfect_predictor_gives_the_answer_of_rating_everything():
    calls, values = independent_calls(1)
    found = powered(calls, values, np.arange(1000))[1]
    assert found.value == pytest.approx(values[calls.side].mean() - values[~calls.side].mean(), abs=0.002)
    assert found.error == pytest.approx(2 / np.sqrt(SIZE), rel=0.05)


def test_predictions_for_few_calls_are_worth_little():
    calls, values = independent_calls(0.9)
    calls.predictions[1100:] = np.nan
    plain, found = powered(calls, values, np.arange(1000))
    assert 1 < (plain.error / found.error) ** 2 < 1.15


def test_intervals_hold_the_truth_whatever_the_predictor():
    for name, (held, _) in powered_coverage(Design(callers=120, uneven_tasks=True), trials=100).items():
        assert held >= 0.89, name


def test_rating_the_better_calls_of_one_side_or_the_earliest_is_no_random_sample():
    calls, _ = independent_calls(0.5)
    drawn, time = np.random.default_rng(1).permutation(SIZE)[:400], np.arange(SIZE, dtype=float)
    assert looks_random(drawn, calls, [time])
    assert not looks_random(drawn[calls.side[drawn] | (calls.predictions[drawn] > -0.5)], calls, [time])
    assert not looks_random(np.arange(400), calls, [time])

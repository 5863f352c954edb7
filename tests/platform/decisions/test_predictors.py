import json

import numpy as np
import pytest

from callgauge import Filters, compare, gate
from callgauge.decisions.groups import group_calls
from callgauge.decisions.outcomes import Work, choose_outcome
from callgauge.decisions.predictors import Predictor
from callgauge.progress import no_progress
from callgauge_workers.errors import CallgaugeError
from rated_studies import load_study
from study_folders import rating
from version_simulations import Design, simulate, tables_of

STUDY = simulate(Design(callers=400, calls_each=1), np.random.default_rng(0))
RATED = np.arange(400) % 4 == 0


def load_with_attribute(home, name="pilot", **changes):
    tables = tables_of(STUDY, kept=RATED)
    calls = [call | {"signal": signal} for call, signal in zip(tables["calls"], STUDY.quality, strict=True)]
    load_study(home, name, toml='attributes = ["signal"]', **tables | {"calls": calls} | changes)


def load_with_judge(home, rated):
    tables = tables_of(STUDY, kept=rated)
    scores = np.clip(2.5 + 0.5 * STUDY.quality + STUDY.side, 1, 5).round(2)
    tables["ratings"] += [rating(f"c{n:05}", "llm", score, role="model") for n, score in enumerate(scores)]
    load_study(home, **tables)


def test_auto_makes_unrated_calls_count(sqlite_home):
    load_with_attribute(sqlite_home)
    plain, found = (compare(sqlite_home, all_calls=each).iloc[0] for each in (False, True))
    assert (found["predictor"], found["n_compared"], found["unrated_calls"]) == ("auto", 100, 300)
    assert 140 < found["worth_ratings"] < 260
    assert found["high"] - found["low"] < 0.85 * (plain["high"] - plain["low"])
    assert (found["mean"], found["notes"]) == (plain["mean"], ())


def test_no_call_is_predicted_from_its_own_rating(sqlite_home):
    ratings = tables_of(STUDY, kept=RATED)["ratings"]
    for name, value in (("low", 1), ("high", 5)):
        load_with_attribute(sqlite_home, name, ratings=[ratings[0] | {"value": value}, *ratings[1:]])
    predicted = []
    for name in ("low", "high"):
        grouping = group_calls(sqlite_home, None, name, Filters())
        predictor = Predictor(grouping, None, Work(None, None, no_progress))
        values = predictor.predict(choose_outcome(grouping, None, None, None)).values
        predicted.append(values[grouping.call_names.argsort()])
    assert predicted[0][0] == predicted[1][0]
    assert not np.allclose(*predicted)


def test_a_judge_that_flatters_one_version_helps_and_does_not_bias(home):
    load_with_judge(home, RATED)
    (found,) = compare(home, all_calls=True).itertuples()
    assert (found.predictor, found.role, found.notes) == ("llm", "caller", ())
    assert found.low < 0.28 < found.high < 0.8
    assert found.worth_ratings > 140
    assert gate(home, baseline="A", candidate="B", judge="llm").low == pytest.approx(found.low)
    with pytest.raises(CallgaugeError, match=r"no judge 'gpt'\. The study has: llm"):
        compare(home, judge="gpt")


def test_the_command_says_when_only_the_better_calls_were_rated(sqlite_home, cli):
    load_with_judge(sqlite_home, STUDY.quality > 0.3)
    assert json.loads(cli("compare", "--all-calls", "--json").stdout)[0]["notes"] == ["not_a_random_sample"]
    printed = cli("compare", "--judge", "llm").stdout
    assert "Not a random sample" in printed
    assert "worth" in printed


def test_with_nothing_to_predict_from_it_says_so(sqlite_home):
    load_study(sqlite_home, **tables_of(STUDY, kept=RATED))
    with pytest.raises(CallgaugeError, match="no recordings, turns"):
        compare(sqlite_home, all_calls=True)

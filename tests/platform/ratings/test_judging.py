import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

from callgauge import agreement, ingest_study, judges, rater_quality, rating_distributions, rubric_means
from callgauge.runs.inventory import take_inventory
from callgauge.study.studies import find_study
from rated_studies import load_study
from study_folders import rating, turn

CASE = Path(__file__).parent / "cases" / "inverted-judge"


def test_a_judge_that_runs_against_the_experts_is_shown_up(home):
    ingest_study(home, CASE)
    given = pd.read_csv(CASE / "ratings.csv").pivot(index="call_id", columns="rater_id", values="value")
    humans = given[["ann", "bob"]].mean(axis=1)
    (found,) = judges(home).itertuples()
    assert (found.rater, found.rubric, found.role, found.n) == ("llm-judge", "experience", "expert", 40)
    assert found.pearson == pytest.approx(humans.corr(given["llm-judge"])) == pytest.approx(-0.95, abs=0.005)
    assert found.bias == pytest.approx((given["llm-judge"] - humans).mean())
    assert found.human_pearson == pytest.approx(given["ann"].corr(given["bob"]))
    assert found.qwk < -0.9


def test_a_judge_is_in_no_human_figure_and_gives_no_labels(sqlite_home):
    ingest_study(sqlite_home, CASE)
    for table in (rating_distributions, agreement, rubric_means):
        assert table(sqlite_home)["role"].tolist() == ["expert"]
    assert rubric_means(sqlite_home)["n"].tolist() == [80]
    assert sorted(rater_quality(sqlite_home)["rater"]) == ["ann", "bob"]
    with sqlite_home.reading() as connection:
        assert [role for _, role in take_inventory(connection, find_study(connection)).rated] == ["expert"]


def test_whole_scores_and_labels_get_scikit_learns_kappas(sqlite_home):
    random = np.random.default_rng(0)
    human = random.integers(1, 6, 60)
    judged = np.clip(human + random.integers(-1, 3, 60), 1, 5)
    rows = []
    for rater, role, values in (("ann", "expert", human), ("llm", "model", judged)):
        rows += [rating(n, rater, value, role=role) for n, value in enumerate(values)]
        rows += [
            rating(n, rater, "ab"[int(value > 3)], role=role, rubric="kind") for n, value in enumerate(values)
        ]
    load_study(
        sqlite_home, rubrics={"quality": {"scale": [1, 5]}, "kind": {"labels": ["a", "b"]}}, ratings=rows
    )
    scale, labels = judges(sqlite_home).itertuples()
    assert scale.qwk == pytest.approx(cohen_kappa_score(human, judged, weights="quadratic"))
    assert scale.accuracy == pytest.approx(np.mean(human == judged))
    assert labels.kappa == pytest.approx(cohen_kappa_score(human > 3, judged > 3))
    assert np.isnan([labels.pearson, scale.human_pearson, scale.prmse]).all()


def test_a_judge_that_knows_the_truth_has_a_prmse_of_one_however_noisy_the_raters(sqlite_home):
    random = np.random.default_rng(0)
    truth = random.integers(2, 5, 500)
    rows = [rating(n, "llm", value, role="model") for n, value in enumerate(truth)]
    rows += [rating(n, who, value + random.integers(-1, 2)) for who in "ab" for n, value in enumerate(truth)]
    load_study(sqlite_home, ratings=rows)
    (found,) = judges(sqlite_home).itertuples()
    assert found.pearson < 0.86
    assert found.prmse == pytest.approx(1, abs=0.12)


def test_the_command_shows_a_judge_that_flatters_one_version(sqlite_home, cli):
    calls = [{"call_id": n, "system_version": "AB"[n % 2]} for n in range(12)]
    rows = [rating(n, "ann", 1 + n % 3) for n in range(12)]
    rows += [rating(n, "llm", 1 + n % 3 + 1.5 * (n % 2), role="model") for n in range(12)]
    load_study(sqlite_home, calls=calls, ratings=rows)
    (found,) = json.loads(cli("judges", "--json").stdout)
    assert (found["bias"], found["by_task"]) == (0.75, [])
    assert [(each["group"], each["bias"]) for each in found["by_system_version"]] == [("A", 0), ("B", 1.5)]
    assert json.loads(cli("judges", "--version", "B", "--json").stdout)[0]["bias"] == 1.5
    assert "1.500" in cli("judges").stdout


def test_turns_are_matched_with_turns_and_a_judge_nobody_checked_is_still_listed(sqlite_home):
    turns = [turn("c", "caller", 2 * n, 2 * n + 1) for n in range(3)]
    rows = [
        rating("c", who, 2 * n - 1, role=role, turn=n)
        for who, role in (("ann", "expert"), ("llm", "model"))
        for n in (1, 2, 3)
    ]
    load_study(sqlite_home, turns=turns, ratings=[*rows, rating("c", "other", 2.5, role="model")])
    found = judges(sqlite_home)
    assert found[["rater", "n"]].to_numpy().tolist() == [["llm", 3], ["other", 0]]
    assert found["pearson"][0] == pytest.approx(1)
    assert judges(sqlite_home, "task").empty


@pytest.mark.parametrize(
    ("slope", "favour", "warnings"), [(1, 0, []), (-1, 0, ["upside down"]), (1, 1, ["favours B over A"])]
)
def test_the_command_says_when_a_judge_would_mislead(sqlite_home, cli, slope, favour, warnings):
    calls = [{"call_id": n, "system_version": "AB"[n % 2]} for n in range(60)]
    rows = [rating(n, "ann", 2 + n % 3) for n in range(60)]
    rows += [
        rating(n, "llm", 2.8 + slope * (n % 3 - 1) + favour * (n % 2) + n % 5 / 20, role="model")
        for n in range(60)
    ]
    load_study(sqlite_home, calls=calls, ratings=rows)
    printed = cli("judges").stdout
    assert [each for each in ("upside down", "favours B over A") if each in printed] == warnings

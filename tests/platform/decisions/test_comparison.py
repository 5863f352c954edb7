import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from callgauge import Filters, ingest_study
from callgauge.decisions.comparison import compare, rubric_means
from callgauge.decisions.sentences import basis
from callgauge.ratings.intervals import estimate_mean
from callgauge_workers.errors import CallgaugeError
from dialog_simulations import logged_study
from rated_studies import load_study
from study_folders import rating, write_study
from version_simulations import Design, simulate, tables_of


def load_versions(home, versions=("v2", "v10")):
    """Twelve callers try each version; the last is a point better. An expert rates v2 a point lower."""
    calls, ratings = [], []
    for version in versions:
        for caller in range(12):
            call, value = f"{version}-{caller}", 2 + caller % 3 + (version == versions[-1])
            calls.append({"call_id": call, "system_version": version})
            ratings.append(rating(call, f"W{caller}", value, role="caller"))
            ratings.append(
                rating(call, f"W{caller}", "glad" if value > 3 else "cross", role="caller", rubric="mood")
            )
            if version == "v2":
                ratings.append(rating(call, "e1", value - 1))
    rubrics = {"quality": {"scale": [1, 5]}, "mood": {"labels": ["glad", "cross"]}}
    load_study(home, rubrics=rubrics, calls=calls, ratings=ratings)


def test_a_better_version_is_clear_and_labels_are_compared_by_share(home):
    load_versions(home)
    found = compare(home, "system_version")
    assert found[["group", "against"]].drop_duplicates().to_numpy().tolist() == [["v10", "v2"]]
    assert found["label"].fillna("").tolist() == ["", "glad", "cross"]
    assert found["difference"].tolist() == pytest.approx([1, 1 / 3, -1 / 3])
    assert found["clear"][0]


def test_roles_are_compared_only_on_the_calls_that_both_rated(home):
    load_versions(home)
    (found,) = compare(home, "role").itertuples()
    assert (found.group, found.against, found.n, found.mean, found.difference) == (
        "caller",
        "expert",
        12,
        3,
        1,
    )
    assert compare(home, "role", filters=Filters(system_versions=("v10",))).empty


def test_a_caller_who_rates_two_calls_is_one_caller(sqlite_home):
    load_versions(sqlite_home)
    found = rubric_means(sqlite_home).iloc[0]
    values = np.arange(12) % 3 + 2
    expected = estimate_mean(np.r_[values, values + 1], np.tile(np.arange(12), 2), (1, 5))
    assert (found["n"], found["callers"], found["mean"]) == (24, 12, 3.5)
    assert (found["low"], found["high"]) == pytest.approx((expected.low, expected.high))


def test_many_groups_are_compared_in_a_chain_or_against_a_chosen_one(sqlite_home):
    versions = [f"v{number}" for number in range(1, 12)]
    load_versions(sqlite_home, versions)
    chain, star = (
        compare(sqlite_home, "system_version", against=against).query("rubric == 'quality'")
        for against in (None, "v3")
    )
    assert (chain["against"].tolist(), chain["group"].tolist()) == (versions[:-1], versions[1:])
    assert star["against"].tolist() == ["v3"] * 10
    means = rubric_means(sqlite_home, "system_version").query("rubric == 'quality' and role == 'caller'")
    assert means["mean"].tolist() == [3] * 10 + [4]


def test_an_unknown_group_or_grouping_is_named(sqlite_home):
    load_versions(sqlite_home)
    with pytest.raises(CallgaugeError, match=r"'v3'.*v2, v10"):
        compare(sqlite_home, "system_version", against="v3")
    with pytest.raises(CallgaugeError, match="'weather'"):
        rubric_means(sqlite_home, "weather")


def test_the_command_gives_a_verdict(cli, sqlite_home):
    load_versions(sqlite_home)
    lines = cli("compare", "--by", "system_version").stdout.splitlines()
    assert lines[2].startswith("quality (caller)")
    assert lines[2].endswith("higher")
    assert json.loads(cli("compare", "--by", "role", "--json").stdout)[0]["clear"] is True
    assert "nothing to compare" in cli("compare", "--by", "task").stdout
    assert cli("compare", "--rubric", "quality").stdout.splitlines()[2].split() == lines[2].split()


def test_a_version_that_got_the_easy_calls_is_still_worse(sqlite_home, cli):
    ingest_study(sqlite_home, Path(__file__).parent / "cases" / "task-mix")
    (found,) = json.loads(cli("compare", "--by", "system_version", "--json").stdout)
    assert (found["group"], found["within"], found["clear"]) == ("B", ["task"], True)
    assert found["difference"] == pytest.approx(-0.5)
    assert found["mean"] - found["mean_against"] == pytest.approx(0.55, abs=0.005)
    assert compare(sqlite_home, across_tasks=True)["difference"][0] == pytest.approx(0.55, abs=0.005)
    (easy,) = json.loads(cli("compare", "--task", "easy", "--json").stdout)
    assert easy["n"] + easy["n_against"] == 60
    assert easy["difference"] == pytest.approx(easy["mean"] - easy["mean_against"])


def test_versions_that_share_no_task_get_no_verdict(sqlite_home, cli):
    calls = [{"call_id": n, "task": "xy"[n % 2], "system_version": "AB"[n % 2]} for n in range(40)]
    ratings = [rating(n, f"W{n}", 1 + 3 * (n % 2) + n // 2 % 2, role="caller") for n in range(40)]
    load_study(sqlite_home, calls=calls, ratings=ratings)
    (found,) = compare(sqlite_home).itertuples()
    assert (np.isnan(found.difference), found.clear, found.notes) == (True, False, ("no_shared_task",))
    assert "share no task" in cli("compare").stdout
    assert compare(sqlite_home, "task")["difference"].tolist() == pytest.approx([3])


def test_raters_of_their_own_for_each_version_widen_the_interval(sqlite_home):
    harshness = [-1, 0, 1, 0, -1, 1, 0, 1, 0, 1]
    calls = [{"call_id": n, "system_version": "AB"[n % 10 // 5]} for n in range(400)]
    ratings = [rating(n, f"e{n % 10}", 3 + harshness[n % 10]) for n in range(400)]
    load_study(sqlite_home, calls=calls, ratings=ratings)
    (found,) = compare(sqlite_home).itertuples()
    student = stats.ttest_ind(harshness[5:], harshness[:5]).confidence_interval()
    assert (found.low, found.high) == pytest.approx(student, abs=0.02)
    assert not found.clear


def test_one_pair_among_many_needs_more_to_be_clear(sqlite_home):
    values = {version: [2, 3, 4] * 10 for version in "ABCDE"} | {"F": [2, 3, 4] * 6 + [4] * 12}
    values["F"][0] = 4
    calls = [{"call_id": f"{version}{n}", "system_version": version} for version in values for n in range(30)]
    ratings = [
        rating(f"{version}{n}", f"W{version}{n}", value, role="caller")
        for version, given in values.items()
        for n, value in enumerate(given)
    ]
    load_study(sqlite_home, calls=calls, ratings=ratings)
    among_many = compare(sqlite_home).query("group == 'F' and against == 'A'").iloc[0]
    alone = compare(sqlite_home, filters=Filters(system_versions=("A", "F"))).iloc[0]
    assert (alone["clear"], among_many["clear"]) == (True, False)
    assert among_many["p_value"] == pytest.approx(15 * alone["p_value"])


def test_any_column_of_calls_makes_groups(home):
    calls = [{"call_id": n, "Speech Rate": ("0.5", "0.25", "10", "")[n % 4]} for n in range(24)]
    ratings = [rating(n, f"W{n}", 1 + n % 4, role="caller") for n in range(24)]
    load_study(home, calls=calls, ratings=ratings)
    found = compare(home, "speech_rate", against="0.25")
    assert found["group"].tolist() == ["0.5", "10"]
    assert found["difference"].tolist() == pytest.approx([-1, 1])
    with pytest.raises(CallgaugeError, match=r"no column 'pitch'.*system_version.*Speech Rate"):
        compare(home, "pitch")


def test_measures_are_compared_without_any_ratings(sqlite_home):
    tables = logged_study("slow")
    load_study(sqlite_home, calls=tables["calls"], turns=tables["turns"])
    found = compare(sqlite_home, measures=True).set_index("measure")
    latency = found.loc["system_latency_median"]
    assert latency["clear"]
    assert latency["low"] < 0.6 < latency["high"]
    assert not found.loc["misheard_share", "clear"]


def test_the_order_of_the_rows_changes_nothing(sqlite_home):
    tables = tables_of(simulate(Design(callers=20, raters=5), np.random.default_rng(0)), "expert")
    load_study(sqlite_home, "forwards", **tables)
    load_study(sqlite_home, "backwards", **{name: rows[::-1] for name, rows in tables.items()})
    first, second = (compare(sqlite_home, study=name)[["low", "high"]] for name in ("forwards", "backwards"))
    assert first.to_numpy() == pytest.approx(second.to_numpy())


def test_a_rubrics_labels_are_corrected_together_but_two_are_one_test(sqlite_home):
    calls = [{"call_id": n, "system_version": "AB"[n // 60]} for n in range(120)]
    moods = [*"a" * 25, *"b" * 15, *"c" * 20, *"a" * 14, *"b" * 21, *"c" * 25]
    ratings = [
        rating(n, f"W{n}", value, role="caller", rubric=rubric)
        for n, mood in enumerate(moods)
        for rubric, value in (("three", mood), ("two", "a" if mood == "a" else "b"))
    ]
    rubrics = {"three": {"labels": list("abc")}, "two": {"labels": list("ab")}}
    load_study(sqlite_home, rubrics=rubrics, calls=calls, ratings=ratings)
    found = compare(sqlite_home).set_index(["rubric", "label"])["p_value"]
    is_a = np.array(moods) == "a"
    alone = stats.ttest_ind(is_a[:60], is_a[60:]).pvalue
    assert found["two"].tolist() == pytest.approx([alone, alone], rel=0.02)
    assert found["three", "a"] == pytest.approx(3 * alone, rel=0.02)


def test_a_version_without_ratings_is_named(sqlite_home, cli):
    calls = [{"call_id": n, "system_version": "ABC"[n % 3]} for n in range(12)]
    ratings = [rating(n, f"W{n}", 1 + n % 5, role="caller") for n in range(12) if n % 3 < 2]
    load_study(sqlite_home, calls=calls, ratings=ratings)
    assert "none are compared: C." in cli("compare").stdout
    assert "none are compared" not in cli("compare", "--version", "A", "--version", "B").stdout
    with pytest.raises(CallgaugeError, match="'C' has no ratings"):
        compare(sqlite_home, against="C")


@pytest.mark.parametrize("by", ["system_version", "role"])
def test_one_rubrics_rows_are_the_same_when_it_is_compared_alone(sqlite_home, tmp_path, by):
    calls = [{"call_id": f"c{n}", "system_version": f"v{n % 3}"} for n in range(30)]
    ratings = [
        rating(f"c{n}", f"{role}{n}", 1 + n * step % 5, rubric=rubric, role=role)
        for n in range(30)
        for rubric, role, step in (("pace", "crowd", 1), ("quality", "crowd", 2), ("quality", "expert", 3))
    ]
    rubrics = {name: {"scale": [1, 5]} for name in ("pace", "quality")}
    ingest_study(sqlite_home, write_study(tmp_path / "two", rubrics=rubrics, calls=calls, ratings=ratings))
    alone = compare(sqlite_home, by, rubric="Quality").reset_index(drop=True)
    assert len(alone)
    pd.testing.assert_frame_equal(
        alone, compare(sqlite_home, by).query("rubric == 'quality'").reset_index(drop=True)
    )


@pytest.mark.parametrize("by", ["system_version", "role"])
def test_an_interval_stops_at_the_largest_difference_that_the_scale_allows(home, by):
    calls, ratings = [], []
    for number, value in enumerate([1, 5, 5, 1]):
        call = f"c{number}"
        calls.append({"call_id": call, "caller_id": f"W{number}", "system_version": f"v{number // 2}"})
        for rater, role, given in ((f"W{number}", "caller", value), ("e1", "expert", 6 - value)):
            ratings.append(rating(call, rater, given, role=role))
            ratings.append(rating(call, rater, "glad" if given > 3 else "cross", role=role, rubric="mood"))
    rubrics = {"quality": {"scale": [1, 5]}, "mood": {"labels": ["glad", "cross"]}}
    load_study(home, rubrics=rubrics, calls=calls, ratings=ratings)
    found = compare(home, by)
    assert set(zip(found["rubric"], found["low"], found["high"], strict=True)) == {
        ("quality", -4, 4),
        ("mood", -1, 1),
    }


def test_what_was_held_equal_reads_as_a_list(home):
    load_versions(home)
    row = next(compare(home).itertuples())._replace(within=("task", "rater", "caller"))
    assert "holds task, rater and caller equal" in basis(row)


def test_a_verdict_that_is_more_careful_than_its_interval_says_why(sqlite_home):
    load_versions(sqlite_home)
    clear = compare(sqlite_home).head(1).assign(low=0.1, high=0.9)
    said = [
        "number of comparisons" in basis(*clear.assign(clear=each).itertuples()) for each in (True, False)
    ]
    assert said == [False, True]

import json

import numpy as np
import pytest

from callgauge import Filters
from callgauge.decisions.comparison import compare, rubric_means
from callgauge.ratings.intervals import estimate_mean
from callgauge_workers.errors import CallgaugeError
from rated_studies import load_study
from study_folders import rating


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

import json

import pytest

from callgauge.ratings.agreement import agreement
from rated_studies import load_study
from real_data import DATA, needs_real_data
from study_folders import CALLER_BATCH, assignment, rating, turn


def test_a_second_assignment_on_the_same_call_is_left_out(home):
    answers = [("W1", "c1", 5), ("W2", "c1", 5), ("W1", "c2", 2), ("W2", "c2", 2), ("W1", "c1", 1)]
    batch = [assignment(f"A{number}", *answer) for number, answer in enumerate(answers)]
    load_study(home, batch=batch, toml=CALLER_BATCH.replace('"caller"', '"crowd"'))
    (found,) = agreement(home).itertuples()
    assert (found.items, found.raters, found.ratings, found.fleiss_kappa, found.icc) == (2, 2, 4, 1, 1)


def test_each_turn_is_an_item_apart_from_its_call(home):
    load_study(
        home,
        turns=[turn("c1", "caller", 0, 1), turn("c1", "caller", 2, 3)],
        ratings=[
            rating("c1", rater, value, turn=at) for rater in "ab" for at, value in ((1, 1), ("", 3), (2, 5))
        ],
    )
    assert agreement(home)[["items", "krippendorff_alpha"]].to_numpy().tolist() == [[3, 1]]


def test_the_command_prints_null_where_each_call_has_one_rater(cli, sqlite_home):
    load_study(sqlite_home, ratings=[rating("c1", "e1", 4), rating("c2", "e2", 3)])
    (found,) = json.loads(cli("agreement", "--json").stdout)
    assert (found["rubric"], found["fleiss_kappa"], found["icc"]) == ("quality", None, None)
    assert "several people" in cli("agreement").stdout


@needs_real_data
@pytest.mark.parametrize(
    ("study", "command", "known"),
    [
        ("diagnoses", "agreement", {"fleiss_kappa": 0.430}),
        (
            "speechocean",
            "agreement",
            {"rubric": "fluency", "krippendorff_alpha": 0.643, "human_pearson": 0.860},
        ),
        ("listening-test", "status", {"calls": 205, "ratings": 5695, "excluded_ratings": 102}),
        ("listening-test", "ratings", {"n": 5695, "mean": 3.163}),
        ("paraphrase", "ratings", {"counts": {"1": 35, "2": 57, "3": 208}}),
    ],
)
def test_public_studies_give_their_known_values(cli, tmp_path, study, command, known):
    # Without calls.csv, no recording is copied.
    for file in (DATA / study).iterdir():
        if file.is_file() and file.name != "calls.csv":
            (tmp_path / file.name).write_bytes(file.read_bytes())
    assert cli("ingest", tmp_path).exit_code == 0
    found = json.loads(cli(command, "--json").stdout)[0]
    assert {
        key: round(found[key], 3) if isinstance(known[key], float) else found[key] for key in known
    } == known

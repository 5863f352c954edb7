"""A verdict neither claims skill that is not there, nor denies plain skill."""

import json

import numpy as np
import pandas as pd
import pytest

from callgauge import Filters, html_report, ingest_study, run_experiment, run_results
from callgauge.results.judging import judge
from callgauge.results.notes import NoteKind
from callgauge.results.reading import filter_results, leading_cells
from study_folders import rating, write_study
from verdict_simulations import Design, claims

RIDGE = {"features": "attributes", "learner": "ridge", "folds": 4}


@pytest.mark.parametrize(
    "design",
    [Design(folds=3), Design(task_effect=1, version_effect=2, folds=3)],
    ids=["none", "task and version"],
)
def test_few_runs_claim_skill_with_no_signal_in_the_call(design):
    assert claims(design, 30)[1] <= 0.07


def test_nearly_every_run_finds_a_correlation_of_seven_tenths_on_forty_calls():
    assert claims(Design(r=0.7, calls_each=1, noise_columns=0, folds=5), 20)[0] >= 0.95


@pytest.fixture
def study(sqlite_home, tmp_path):
    """``band`` follows the version alone, and ``level`` a hint in the call, on a long scale."""
    random = np.random.default_rng(0)
    calls, ratings = [], []
    for n in range(90):
        version, hint = n // 3 % 2, random.normal()
        calls.append(
            {"call_id": f"c{n}", "caller_id": n // 3, "task": ("pizza", "taxi", "bank")[n % 3]}
            | {"system_version": f"v{version}", "hint": hint, "hertz": 4000 * (1 + version) + n % 7}
        )
        for rater in ("e1", "e2"):
            band = 2 + 2 * version + random.choice([-1, 0, 1], p=[0.1, 0.8, 0.1])
            level = round(50 + 12 * hint + random.normal(0, 4))
            ratings += [
                rating(f"c{n}", rater, band, rubric="band"),
                rating(f"c{n}", rater, level, rubric="level"),
            ]
    rubrics = {"band": {"scale": [1, 5]}, "level": {"scale": [0, 100]}}
    toml = 'attributes = ["hint", "hertz"]'
    ingest_study(
        sqlite_home, write_study(tmp_path / "study", toml=toml, rubrics=rubrics, calls=calls, ratings=ratings)
    )
    return run_experiment(sqlite_home, **RIDGE)


def test_hearing_the_version_is_no_skill_and_near_misses_on_a_long_scale_are(study, sqlite_home, cli):
    band, level = leading_cells(study).itertuples()
    assert band.accuracy > band.baseline + 0.25
    assert band.informed_baseline == pytest.approx(band.accuracy, abs=0.03)
    assert (band.beats_baseline, band.failed_baseline) == (False, "informed_baseline")
    (note,) = (note for note in study.caveats if note.kind == NoteKind.TASK_AND_VERSION_SUFFICE)
    assert [target.rubric for target in note.targets] == ["band"]

    assert level.accuracy < 0.25
    assert (level.beats_baseline, level.failed_baseline) == (True, None)
    assert 0.5 < level.gain_interval[0] < level.gain < level.gain_interval[1] < 1

    lines = [line for line in cli("results").stdout.splitlines() if " ridge " in line]
    assert [line.endswith("given task and version") for line in lines] == [True, False]
    assert lines[1].endswith("yes")
    assert cli("results", "--all").stdout.count("pizza") == 2
    page = html_report(sqlite_home)
    assert "better than a guess from task and version alone" in page and "1 of 2" in page


def test_of_equally_accurate_models_the_one_that_comes_nearer_is_the_best(study):
    far = leading_cells(study).tail(1)
    both = pd.concat([far, far.assign(cell=99, gain=far["gain"] + 0.1)], ignore_index=True)
    assert judge(both, both, "accuracy")["picked_afterwards"].tolist() == [False, True]


def test_a_filter_on_one_task_gives_that_tasks_row(study, sqlite_home, cli):
    def figures(rows):
        kept = ["n", "accuracy", "baseline", "gain", "p_value", "verdict", "human_accuracy", "human_pearson"]
        return [pytest.approx({key: row[key] for key in kept}) for row in rows]

    own = figures(study.results[study.results["task"] == "taxi"].to_dict("records"))
    # Naming every version changes nothing, but takes the long way, through the predictions and ratings.
    for more in ((), ("--version", "v0", "--version", "v1")):
        rows = json.loads(cli("results", "--task", "taxi", *more, "--json").stdout)["results"]
        assert figures(row for row in rows if row["task"] is None) == [each.expected for each in own]


def test_a_filtered_row_is_the_same_whichever_other_cells_are_scored(study, sqlite_home):
    filters, cell = Filters(system_versions=("v1",)), study.results["cell"].iloc[-1]
    whole = run_results(sqlite_home, filters=filters).results
    alone = filter_results(sqlite_home, study, filters, [cell]).results
    assert alone["n"].tolist() == [45, 15, 15, 15]
    assert alone.to_json(orient="records") == whole[whole["cell"] == cell].to_json(orient="records")


def test_a_run_says_when_it_lacks_newer_calls_and_a_narrow_run_hides_no_rubric(
    study, sqlite_home, cli, tmp_path
):
    with (tmp_path / "study/ratings.csv").open("a") as file:
        file.write("late1,e1,expert,band,3\nlate2,e1,expert,band,4\n")
    ingest_study(sqlite_home, tmp_path / "study")
    assert "band (expert, call): Calls rated since this run, which it lacks: 2." in " ".join(
        run_results(sqlite_home).notes
    )
    run_experiment(sqlite_home, rubric="band", **RIDGE)
    assert "Other rubrics are in earlier runs: 1." in cli("results").stdout
    assert "level (expert)" in html_report(sqlite_home).partition("Is the model any good?")[2]

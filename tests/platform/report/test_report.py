import re

import pytest

from callgauge import compare, html_report, ingest_study, run_experiment, simulate_study, task_table
from study_folders import rating, turn, write_study, write_wav


def test_the_task_table_has_the_known_states_and_times(home, tmp_path):
    calls = [{"call_id": f"c{seconds}", "task": "pizza", "recording": f"{seconds}.wav"} for seconds in (2, 4)]
    for seconds in (2, 4):
        write_wav(tmp_path / f"{seconds}.wav", seconds=seconds)
    turns = [
        turn("c2", "system", 0, 0.5, dialog_state="greet", needs_understanding="false"),
        turn("c2", "caller", 0.5, 1.5, dialog_state="greet", needs_understanding="false"),
        turn("c4", "caller", 1, 4, dialog_state="order", needs_understanding="true"),
    ]
    ingest_study(home, write_study(tmp_path, calls=calls, turns=turns, ratings=[rating("other", "e1", 3)]))
    pizza, unnamed = task_table(home).to_dict("records")
    assert pizza == {
        "task": "pizza",
        "calls": 2,
        "dialog_states": 2,
        "understood_states": 1,
        "mean_turn_time": 2,
        "mean_handling_time": 3,
        "sd_handling_time": pytest.approx(2**0.5),
    }
    assert unnamed["calls"] == 1
    assert "no run yet" in html_report(home)


def test_an_ets_run_fills_the_papers_tables_and_the_page_loads_nothing(sqlite_home, tmp_path):
    simulate_study(tmp_path / "study", calls=24)
    ingest_study(sqlite_home, tmp_path / "study")
    settings = {"rubric": "experience", "role": "caller", "learner": ("knn", "svc"), "folds": 2}
    found = run_experiment(sqlite_home, preset="ets", features=("emobase2010", "sift3d"), **settings)
    page = html_report(sqlite_home)
    for part in (
        "Table 1.",
        "Figure 1.",
        "Table 4.",
        "Table 5.",
        "Table 6.",
        "synthetic",
        "recording with video",
    ):
        assert part in page
    for part in (
        "v2 against v1",
        "How engaged was the caller?",
        "By task",
        "By version",
        "Callers against experts",
    ):
        assert part in page
    gap = compare(sqlite_home).iloc[0]
    assert f"{gap.difference:+.2f}<small>{gap.low:+.2f} to {gap.high:+.2f}" in page
    assert not re.search("call-00|ASIM", page)
    low, high = found.results["accuracy_interval"][0]
    assert f"{low:.1%} to {high:.1%}" in page
    assert not re.search(r"<script|<link|src=|href=|url\(", page)


def test_a_behaviors_run_fills_its_papers_figures(sqlite_home, tmp_path):
    simulate_study(tmp_path / "study", calls=24, shape="behaviors")
    ingest_study(sqlite_home, tmp_path / "study")
    found = run_experiment(sqlite_home, preset="behaviors", folds=2)
    page = html_report(sqlite_home)
    assert found.targets["dropped"][0]["duration_alone"]["harmonic_mean"] > 0.7
    assert set(found.results["features"]) == {"attributes", *(f"voice:{size}" for size in (4, 8, 16, 32, 64))}
    for part in ("Condition 1", "Table 3.", "Baseline: attributes with mlp", "Duration alone", "Fleiss"):
        assert part in page

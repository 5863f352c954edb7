"""What people type, or leave behind, is read rightly or named."""

import pytest

from callgauge.ingest import ingest_study, write_draft
from callgauge.ingest.coding import point_of
from stored_study import stored
from study_folders import write_table

SETTINGS = 'name = "pilot"\n[rubrics.ease]\nscale = [1, 5]\n'


@pytest.mark.parametrize(
    ("answer", "point"),
    [("3 Fair", 3), ("4 stars", 4), ("Excellent\n5", 5), ("Bad\n-2", -2), ("Good (4)", 4), ("4 - Good", 4)]
    + [(answer, None) for answer in ("4 or 5", "System 2", "2nd", "3|4")],
)
def test_a_point_may_come_with_its_word(answer, point):
    assert point_of(answer) == point


def test_lookalike_names_and_unread_columns_are_named(sqlite_home, tmp_path):
    folder = tmp_path / "study"
    write_table(
        folder / "calls.csv", [{"call_id": "c1", "task": "Pizza"}, {"call_id": "c2", "task": "pizza"}]
    )
    rating = {"call_id": "c1", "role": "expert", "ease": 3, "fluency": 2}
    write_table(folder / "ratings.csv", [rating | {"rater_id": name} for name in ("Anna B", "annab", "Cy")])
    (folder / "study.toml").write_text(SETTINGS)
    unread, people, tasks = ingest_study(sqlite_home, folder).notes
    assert unread.endswith("no rubrics of study.toml: fluency.")
    assert "one person: 'Anna B' and 'annab'." in people
    assert "tasks: 'Pizza' and 'pizza'." in tasks


def test_an_abandoned_response_counts_until_its_participant_finishes_another(sqlite_home, tmp_path):
    folder = tmp_path / "study"
    names = ("ResponseId", "Finished", "PROLIFIC_PID", "call_id", "Q1")
    responses = [("R_1", False, "p1", "c1", 1), ("R_2", False, "p2", "c2", 3), ("R_3", True, "p1", "c1", 5)]
    rows = [dict(zip(names, response, strict=True)) for response in responses]
    write_table(folder / "survey.csv", rows[:2])
    write_draft(folder)
    assert ingest_study(sqlite_home, folder).excluded == {}
    write_table(folder / "survey.csv", rows)
    ingest_study(sqlite_home, folder)
    assert ("1", "started again") in stored(sqlite_home, "ratings", "value excluded")
    assert ("3", None) in stored(sqlite_home, "ratings", "value excluded")


@pytest.mark.parametrize(
    ("heading", "written", "seconds"),
    [
        ("WorkTimeInSeconds", "1.300", 1300),
        ("Duration \uff08in seconds\uff09", "1,300", 1300),
        ("work_seconds", "1.300", 1.3),
    ],
)
def test_a_marketplaces_work_time_is_whole_seconds(sqlite_home, tmp_path, heading, written, seconds):
    (folder := tmp_path / "study").mkdir()
    (folder / "Batch_1.csv").write_text(f"WorkerId;call_id;ease;{heading}\nW;c1;4;{written}\n", "utf-8")
    write_draft(folder)
    ingest_study(sqlite_home, folder)
    assert stored(sqlite_home, "assignments", "work_seconds") == [seconds]

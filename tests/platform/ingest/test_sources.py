"""Each source is drafted by `init` and then ingested, with no line edited."""

import json
import shutil
from datetime import UTC, datetime

import pytest

from callgauge.ingest import ingest_study, write_draft
from real_data import DATA, needs_real_data
from stored_study import everything, stored
from study_folders import assignment, write_study, write_table, write_wav


def drafted_and_ingested(home, folder):
    write_draft(folder)
    return ingest_study(home, folder)


def turk_row(number, **answers):
    identity = {"AssignmentId": f"A{number}", "WorkerId": f"W{number}", "AssignmentStatus": "Approved"}
    return {**identity, "SubmitTime": "Tue Nov 05 13:47:26 PST 2019", "WorkTimeInSeconds": 61, **answers}


@pytest.mark.parametrize("packed", [True, False])
def test_radio_buttons_are_read_from_json_and_from_columns(sqlite_home, tmp_path, packed):
    rows = []
    for number, ticked in enumerate([{1}, {5}, {2}, set(), {3, 4}, {4}, {4}]):
        radios = {str(point): point in ticked for point in range(1, 6)}
        columns = {"Answer.call_id": f"c{number}", **{f"Answer.ease.{key}": on for key, on in radios.items()}}
        form = {"Answer.taskAnswers": json.dumps([{"call_id": f"c{number}", "ease": radios}])}
        rows.append(turk_row(number, **(form if packed else columns)))
    write_table(tmp_path / "study/Batch_7.csv", rows[:2])
    write_table(tmp_path / "study/Batch_7 (1).csv", rows)
    write_wav(tmp_path / "study/audio/c0.wav")
    write_wav(tmp_path / "study/audio/other.wav")
    report = drafted_and_ingested(sqlite_home, tmp_path / "study")
    assert sorted(stored(sqlite_home, "ratings", "value")) == ["1", "2", "3|4", "4", "4", "5"]
    assert (report.excluded, report.recordings_without_calls) == ({"off the scale": 1}, ["audio/other.wav"])
    submitted = datetime(2019, 11, 5, 21, 47, 26, tzinfo=UTC)
    assert ("c0", "W0", submitted, 1, 1) in stored(
        sqlite_home, "calls", "name caller started_at batch_id recording_id"
    )
    assert stored(sqlite_home, "batches", "name") == ["Batch_7"]
    assert set(stored(sqlite_home, "assignments", "work_seconds")) == {61}


def test_a_qualtrics_survey_takes_its_statuses_from_prolific(home, tmp_path):
    names = [
        "EndDate",
        "Status",
        "IPAddress",
        "ResponseId",
        "LocationLatitude",
        "Q1",
        "call_id",
        "PROLIFIC_PID",
    ]
    wording = [
        "End Date",
        "Response Type",
        "IP Address",
        "Response ID",
        "Latitude",
        "How was it?",
        "call_id",
        "PID",
    ]
    imports = [json.dumps({"ImportId": name, "timeZone": "America/Denver"}) for name in names]
    responses = [
        [
            "2024-01-05 10:00:00",
            "IP Address" if n else "Survey Preview",
            "203.0.113.9",
            f"R_{n}",
            "48.1371",
            word,
            f"c{n}",
            f"p{n}" if n else "",
        ]
        for n, word in enumerate(["Bad", "Excellent", "good", "Fair", "Poor", "Poor"])
    ]
    write_table(
        tmp_path / "study/survey.csv",
        [dict(zip(names, row, strict=True)) for row in [wording, imports, *responses]],
    )
    people = [
        ("p1", "APPROVED", "30"),
        ("p2", "AWAITING REVIEW", "DATA_EXPIRED"),
        ("p3", "TIMED-OUT", "41"),
        ("p4", "APPROVED", "CONSENT_REVOKED"),
    ]
    export = [
        {"Submission id": f"s{who}", "Participant id": who, "Status": status, "Age": age}
        for who, status, age in people
    ]
    write_table(tmp_path / "study/prolific_export.csv", export)
    drafted_and_ingested(home, tmp_path / "study")
    assert stored(home, "ratings", "code excluded") == [
        (1, "preview"),
        (5, None),
        (4, None),
        (3, "timed out"),
        (2, "consent revoked"),
        (2, "unmatched"),
    ]
    assert stored(home, "rubrics", "question") == ["How was it?"]
    assert stored(home, "assignments", "submitted_at")[0] == datetime(2024, 1, 5, 17, tzinfo=UTC)
    assert not any(secret in str(everything(home)) for secret in ("203.0.113", "48.1371"))


@pytest.mark.parametrize("long", [True, False])
def test_plain_tables_may_be_long_or_wide(sqlite_home, tmp_path, long):
    wide = [{"Clip": f"k{n // 2}", "Annotator": f"a{n % 2}", "pace": n + 1, "tone": 5 - n} for n in range(4)]
    rows = [
        {"Clip": row["Clip"], "Annotator": row["Annotator"], "Question": name, "Score": row[name]}
        for row in wide
        for name in ("pace", "tone")
    ]
    write_table(tmp_path / "study/experts.csv", rows if long else wide)
    drafted_and_ingested(sqlite_home, tmp_path / "study")
    assert stored(sqlite_home, "ratings", "code") == [1, 5, 2, 4, 3, 3, 4, 2]
    assert set(stored(sqlite_home, "ratings", "role")) == {"expert"}


def test_addresses_and_locations_are_not_kept_among_further_columns(sqlite_home, tmp_path):
    call = {
        "call_id": "c1",
        "E-Mail": "a",
        "clientIP": "b",
        "contact": "a@example.org",
        "room": "007",
        "tip": "2",
    }
    ingest_study(sqlite_home, write_study(tmp_path, calls=[call]))
    assert stored(sqlite_home, "calls", "extra") == [{"room": "007", "tip": 2}]


def test_the_caller_is_the_worker_whose_work_counts(sqlite_home, tmp_path):
    rows = [
        assignment("A1", "thief", "c1", 5, status="Rejected"),
        assignment("A2", "W2", "c1", 2),
        assignment("A3", "W3", "", 2),
    ]
    report = ingest_study(sqlite_home, write_study(tmp_path, batch=rows))
    assert stored(sqlite_home, "calls", "caller") == ["W2"]
    assert "in row 4" in report.notes[0]


@needs_real_data
@pytest.mark.parametrize(
    ("name", "added"), [("listening-test", (205, 5797, 682)), ("paraphrase", (100, 300, 0))]
)
def test_real_batches_need_no_edit_and_a_draft_overwrites_nothing(cli, tmp_path, name, added):
    folder = tmp_path / name
    folder.mkdir()
    shutil.copy(next((DATA / name).glob("Batch_*")), folder)
    assert "please check" in cli("init", folder).stdout
    counts = json.loads(cli("ingest", folder, "--json").stdout)["added"]
    assert (counts["calls"], counts["ratings"], counts["checks"]) == added
    assert "already exists" in cli("init", folder).stderr

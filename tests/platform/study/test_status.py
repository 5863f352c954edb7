import json

import sqlalchemy as sa

from callgauge.db.tables.runs import features
from callgauge.db.tables.studies import calls
from callgauge.study.status import failed_recordings, study_status
from rated_studies import load_study
from study_folders import assignment, rating, turn, write_wav


def load_troubled_study(home):
    folder = home.path.parent / "pilot"
    write_wav(folder / "good.wav")
    write_wav(folder / "late.wav", pitch=200)
    (folder / "broken.wav").write_bytes(b"not a recording")
    names = {name: f"{name}.wav" for name in ("good", "late", "broken", "missing")}
    names |= {"remote": "https://example.org/remote.wav", "unrecorded": ""}
    load_study(
        home,
        calls=[{"call_id": call, "recording": recording} for call, recording in names.items()],
        turns=[turn("good", "caller", 0, 0.5)],
        ratings=[rating("good", "e1", 4), rating("good", "e2", 9)],
        batch=[assignment("A1", "W1", "good", 3), assignment("A2", "W2", "late", 3, status="Rejected")],
    )


def record_problem(home, call, problem, *, failed):
    with home.writing() as connection:
        recording = connection.scalar(sa.select(calls.c.recording_id).where(calls.c.name == call))
        row = {"recording_id": recording, "feature_set": "emobase", "version": 1, "retry": False}
        connection.execute(
            features.insert().values(key=call + problem, problem=problem, failed=failed, **row)
        )


def test_status_counts_each_study_apart(home):
    load_troubled_study(home)
    load_study(home, "second", ratings=[rating("c1", "e1", 4)])
    assert study_status(home).drop(columns="synthetic").to_numpy().tolist() == [
        ["pilot", 6, 1, 2, 2, 2, 0, 0],
        ["second", 1, 0, 1, 0, 0, 0, 0],
    ]


def test_a_recording_that_fails_while_decoding_counts_once_and_a_short_span_not_at_all(home):
    load_troubled_study(home)
    record_problem(home, "late", "it is truncated", failed=True)
    record_problem(home, "late", "it is truncated again", failed=True)
    record_problem(home, "good", "too short", failed=False)
    failures = failed_recordings(home).set_index("call")["reason"]
    assert list(failures.index) == ["broken", "late", "missing"]
    assert failures["late"] == "it is truncated"
    assert study_status(home)["failed_recordings"].tolist() == [3]


def test_the_command_names_failed_recordings_with_reasons(cli, sqlite_home):
    load_troubled_study(sqlite_home)
    text = cli("status").stdout
    assert "call missing, missing.wav: the file is missing" in text
    assert "call broken, broken.wav: " in text
    assert "remote" not in text
    assert json.loads(cli("status", "--json").stdout)[0]["failed_recordings"] == 2


def test_an_empty_home_says_what_to_do(cli):
    assert "callgauge ingest" in cli("status").stdout
    assert json.loads(cli("status", "--json").stdout) == []
    assert cli("status", "--study", "nowhere").exit_code == 1

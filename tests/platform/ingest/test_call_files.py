"""Folders of recordings, transcripts and logs are studies."""

import json
import shutil
from pathlib import Path

import pytest

from callgauge.ingest import draft_study, ingest_study, write_draft
from stored_study import everything, stored
from study_folders import read_folder, write_table, write_wav

FILES = Path(__file__).parents[1] / "conversations/files"


def touched(folder, *files):
    for file in files:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).touch()
    return folder


def drafted_calls(folder, *columns):
    write_draft(folder)
    calls = read_folder(folder).calls.groupby("call")[list(columns)].first()
    return {call: tuple(row) for call, *row in calls.fillna("").itertuples()}


@pytest.mark.parametrize(
    ("files", "paths"),
    [
        ("a.wav b.wav", None),
        ("audio/v1/a.wav audio/v2/b.wav", "*/{system_version}/*"),
        ("pizza/a.wav pizza/b.wav taxi/c.wav", "{task}/*"),
        ("fast/a.wav fast/b.wav warm/a.wav warm/b.wav", "{system_version}/*"),
        ("pizza/baseline/a.wav taxi/candidate/b.wav", "{task}/{system_version}/*"),
        ("spk01/a.wav spk01/b.wav spk02/a.wav spk02/b.wav", "{caller_id}/*"),
        ("2026/03/a.wav 2026/04/b.wav 2026-05-01/c.wav 2026-05-02/d.wav", None),
        ("k1/call.wav k2/call.wav k3/call.wav k4/call.wav", None),
    ],
)
def test_subfolders_are_what_users_would_expect(tmp_path, files, paths):
    assert draft_study(touched(tmp_path, *files.split())).settings.get("paths") == paths


def test_recordings_that_share_a_name_are_told_apart_by_their_folders(tmp_path):
    touched(tmp_path, "audio/v1/a.wav", "audio/v2/a.wav", "audio/v2/a.mp4", "audio/v2/b.webm")
    assert drafted_calls(tmp_path, "system_version", "recording_name", "video_name") == {
        "v1/a": ("v1", "audio/v1/a.wav", ""),
        "v2/a": ("v2", "audio/v2/a.wav", "audio/v2/a.mp4"),
        "b": ("v2", "audio/v2/b.webm", ""),
    }


def test_a_rated_recording_is_not_a_second_call(tmp_path):
    touched(tmp_path, "a.wav", "b.wav")
    write_table(tmp_path / "ratings.csv", [{"call_id": "a.wav", "rater_id": "e", "role": "expert", "q": 4}])
    assert drafted_calls(tmp_path, "recording_name") == {"a.wav": ("a.wav",), "b": ("b.wav",)}


def test_a_transcript_goes_with_its_recording_wherever_calls_csv_puts_that(sqlite_home, tmp_path):
    folder = tmp_path / "s"
    write_table(folder / "calls.csv", [{"call_id": "c1", "task": "pizza", "recording": "audio/take 1.wav"}])
    write_wav(folder / "audio/take 1.wav", seconds=7)
    shutil.copy(FILES / "whisper.json", folder / "audio/take 1.json")
    shutil.copy(FILES / "voices.vtt", touched(folder, "text/.keep") / "text/take 1.en.vtt")
    write_draft(folder)
    ingest_study(sqlite_home, folder)
    assert stored(sqlite_home, "calls", "name task language") == [("c1", "pizza", "en")]
    assert stored(sqlite_home, "turns", "speaker start") == [("system", 0.5), ("caller", 3), ("system", 6)]


def test_a_name_that_speaks_in_every_transcript_is_the_systems(tmp_path):
    for caller in ("Ben", "Cy", "Di"):
        cues = f"00:01.000 --> 00:02.000\n<v {caller}>Hello?\n\n00:03.000 --> 00:04.000\n<v Ava>Hello."
        (tmp_path / f"{caller}.vtt").write_text(f"WEBVTT\n\n{cues}")
    write_draft(tmp_path)
    assert read_folder(tmp_path).turns["speaker"].tolist() == ["caller", "system"] * 3


def test_broken_and_unknown_logs_are_named_and_the_rest_load(home, tmp_path):
    folder = Path(
        shutil.copytree(FILES, tmp_path / "s", ignore=shutil.ignore_patterns("whisper*", "*.?[tr]t"))
    )
    (folder / "cut.json").write_text('{"call_id": "')
    (folder / "package.json").write_text("{}")
    started = {"event": "call_started", "call": {"call_id": "call_r1", "agent_id": "agent_7"}}
    (folder / "hooks.jsonl").write_text(json.dumps(started) + "\n{")
    write_wav(folder / "audio/conv_e1.wav", seconds=7)
    write_draft(folder)
    notes = " ".join(ingest_study(home, folder).notes)
    assert all(name in notes for name in ("cut.json", "package.json", "hooks.jsonl, line 2"))
    assert sorted(stored(home, "calls", "name caller system_version recording_name")) == [
        ("call_r1", "+12025550123", "agent_7 v3", "https://files.example.org/call_r1/recording.wav"),
        ("chat_1", None, "m2", None),
        ("conv_e1", "+12025550123", "agent_e", "audio/conv_e1.wav"),
        ("v1d", "+12025550123", "asst_9", "https://files.example.org/v1d-stereo.wav"),
    ]
    assert {"end_reason": "user_hangup"} in stored(home, "calls", "extra")
    assert len(stored(home, "turns", "number")) == 4 * 3
    assert "PRIVATE" not in str(everything(home))
    assert not ingest_study(home, folder).changes_anything


def test_a_phone_number_is_a_person(sqlite_home, cli, tmp_path):
    folder = touched(tmp_path / "s", ".keep")
    shutil.copy(FILES / "retell.json", folder)
    write_draft(folder)
    ingest_study(sqlite_home, folder)
    cli("export", "--out", tmp_path / "out")
    exported = " ".join(path.read_text() for path in (tmp_path / "out").glob("*.csv"))
    assert "margherita" in exported
    assert "5550123" not in exported
    cli("forget", "+12025550123", "--yes")
    ingest_study(sqlite_home, folder)
    assert stored(sqlite_home, "calls", "name") == []
    assert "5550123" not in str(everything(sqlite_home))

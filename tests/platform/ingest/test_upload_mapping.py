import io
import json
import tomllib

import pytest

from callgauge import CallgaugeError, ingest_study
from callgauge.collect.progress import collection_status
from callgauge.ingest.uploads.loading import add_collection, load_upload
from callgauge.ingest.uploads.mapping import begin_upload, choose_study, map_column, waiting_upload
from callgauge.ingest.uploads.staging import stage_upload
from callgauge.study.status import study_status
from study_folders import assignment, write_rated_calls, write_table, write_wav


@pytest.fixture
def begin(sqlite_home, tmp_path):
    ingest_study(sqlite_home, write_rated_calls(tmp_path / "pilot"))

    def with_files(*paths):
        folder = stage_upload(sqlite_home, [(path.name, io.BytesIO(path.read_bytes())) for path in paths])
        return begin_upload(sqlite_home, folder, "ann", likely="pilot")

    return with_files


def test_edits_outlast_other_edits_and_a_stored_rubric_keeps_its_scale(sqlite_home, begin, tmp_path):
    rows = [
        assignment(f"A{n}", f"W{n}", f"n{n}", 1 + n % 3) | {"Answer.mood": ("sad", "glad")[n % 2]}
        for n in range(9)
    ]
    upload = begin(write_table(tmp_path / "Batch_1.csv", rows))
    upload.text = f'# mine\nlanguage = "de"\n{upload.text}'
    choose_study(sqlite_home, upload, "fresh")
    map_column(sqlite_home, upload, 0, "Answer.mood", "mood")
    with upload.editing() as keys:
        keys["rubrics"]["mood"] = {"labels": ["sad", "so-so", "glad"]}
        keys["rubrics"]["quality"]["scale"] = [1, 3]
    map_column(sqlite_home, upload, 0, "Answer.mood", "temper")
    with pytest.raises(CallgaugeError, match="answers quality already"):
        map_column(sqlite_home, upload, 0, "Answer.mood", "Quality")
    choose_study(sqlite_home, upload, "pilot")

    assert waiting_upload(sqlite_home, "bob") is None
    text = waiting_upload(sqlite_home, "ann").text
    keys = tomllib.loads(text)
    assert ("# mine" in text, keys["language"], keys["name"]) == (True, "de", "pilot")
    assert keys["rubrics"] == {"quality": {"scale": [1, 5]}, "temper": {"labels": ["sad", "so-so", "glad"]}}
    assert load_upload(sqlite_home, upload.folder, text, dry_run=False).added["ratings"] == 18
    assert waiting_upload(sqlite_home, "ann") is None


@pytest.mark.parametrize("name", ["one.wav", "one.vtt", "one.json"])
def test_a_recording_a_transcript_or_a_log_alone_makes_a_new_study(sqlite_home, begin, tmp_path, name):
    write_wav(tmp_path / "one.wav")
    (tmp_path / "one.vtt").write_text("WEBVTT\n\n00:00.000 --> 00:01.000\n<v Agent>Hello\n")
    messages = [{"role": "assistant", "content": "Hello"}, {"role": "user", "content": "Hi"}]
    (tmp_path / "one.json").write_text(json.dumps({"messages": messages}))
    upload = begin(tmp_path / name)
    choose_study(sqlite_home, upload, "fresh")
    assert upload.outline.rubrics == {}
    load_upload(sqlite_home, upload.folder, upload.text, dry_run=False)
    assert study_status(sqlite_home, study="fresh")["calls"].tolist() == [1]


def test_a_collection_is_added_without_touching_the_study(sqlite_home, begin):
    before = study_status(sqlite_home)[["calls", "ratings"]]
    for name in ("first", "second"):
        add_collection(sqlite_home, "pilot", name, {"ratings_per_call": 2})
    with pytest.raises(CallgaugeError, match="no other collection"):
        add_collection(sqlite_home, "pilot", "first", {})
    assert collection_status(sqlite_home)["ratings_wanted"].tolist() == [24, 24]
    assert study_status(sqlite_home)[["calls", "ratings"]].equals(before)


@pytest.mark.parametrize("role", ["Expert", "caller", "model"])
def test_a_table_that_states_its_role_is_drafted_with_it(begin, tmp_path, role):
    rows = [{"call_id": f"n{n}", "rater_id": "eve", "role": role, "ease": 1 + n % 5} for n in range(12)]
    upload = begin(write_table(tmp_path / "week2.csv", rows))
    assert upload.outline.batches[0].role == role.lower()

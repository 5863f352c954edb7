import numpy as np
import pytest
from scipy.io import wavfile

from callgauge.calls import previews
from callgauge.calls.detail import call_ratings, file_problems, measured_facts
from callgauge.calls.previews import preview_of
from callgauge.ingest import ingest_study
from callgauge.ratings.exclusions import exclude_rater
from callgauge.study.calls import find_call
from callgauge_workers.errors import CallgaugeError, MediaError
from study_folders import rating, turn, write_study, write_wav


@pytest.fixture
def folder(home, tmp_path):
    folder = tmp_path / "pilot"
    write_wav(folder / "a.wav", seconds=4)
    write_wav(folder / "b.wav", seconds=1)
    (folder / "broken.wav").write_bytes(b"not sound")
    calls = [{"call_id": name, "recording": f"{name}.wav"} for name in ("a", "b", "broken", "absent")]
    turns = [turn("a", "system", 2.5, 4), turn("a", "caller", 0, 1, transcript="hello")]
    ratings = [rating("a", "e1", "4.0"), rating("a", "e2", 2), rating("a", "e3", 9)]
    ingest_study(home, write_study(folder, calls=calls, turns=turns, ratings=ratings))
    return folder


def test_a_call_has_its_turns_in_order_and_what_they_measure(home, folder):
    call = find_call(home, "a")
    assert [(each.speaker, each.transcript) for each in call.turns] == [("caller", "hello"), ("system", None)]
    assert call.duration == 4
    assert measured_facts(call)["system_latency_max"] == 1.5


def test_ratings_that_do_not_count_say_why(home, folder):
    exclude_rater(home, "e2", "asleep")
    reasons = call_ratings(home, find_call(home, "a")).set_index("rater")["excluded"]
    assert reasons.dropna().to_dict() == {"e2": "rater excluded", "e3": "off the scale"}


def test_answers_are_spelled_as_the_rubric_spells_them(home, folder):
    assert call_ratings(home, find_call(home, "a"))["value"].tolist() == ["4", "2", "9"]


def test_a_recording_that_cannot_be_played_is_named(home, folder):
    for name in ("broken", "absent"):
        call = find_call(home, name)
        assert call.recordings == ()
        assert file_problems(call)[0].startswith(f"{name}.wav")
    with pytest.raises(CallgaugeError, match="no call 'nowhere'"):
        find_call(home, "nowhere")


def test_previews_are_kept_under_the_cache_up_to_a_limit(home, folder, monkeypatch):
    first = preview_of(home, find_call(home, "a").recordings[0].sha256)
    assert first.mime_type == "audio/wav"
    assert first.path.is_relative_to(home.path / "cache")
    np.testing.assert_array_equal(wavfile.read(first.path)[1], wavfile.read(folder / "a.wav")[1])
    monkeypatch.setattr(previews, "_MOST_BYTES_KEPT", 1000)
    second = preview_of(home, find_call(home, "b").recordings[0].sha256)
    assert list(second.path.parent.iterdir()) == [second.path]


@pytest.mark.parametrize("name", ["0" * 64, "*", "../callgauge.db"])
def test_only_a_stored_recording_has_a_preview(sqlite_home, name):
    with pytest.raises(MediaError, match="not stored"):
        preview_of(sqlite_home, name)

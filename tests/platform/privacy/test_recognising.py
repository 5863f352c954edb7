"""A forgotten person is known again by what is theirs, and a stranger is not taken for them."""

import json

import numpy as np
import pytest

from callgauge import forget_person, ingest_study, undo_ingest
from crowd_study import PERSON
from media_files import recording
from stored_study import stored
from study_folders import rating, write_study, write_wav


def chats(folder, *openings, theirs=None):
    lines = [json.dumps({"messages": [{"role": "user", "content": text}]}) for text in openings]
    given = [rating(theirs, PERSON, 3, role="caller") if theirs else rating("chats-1", "e1", "")]
    (write_study(folder, ratings=given) / "chats.jsonl").write_text("\n".join(lines))
    return folder


def said(home):
    return sorted(stored(home, "turns", "transcript"))


@pytest.mark.parametrize("theirs", [None, "chats-2"])
def test_a_forgotten_chat_is_known_by_its_words_on_any_line(sqlite_home, tmp_path, theirs):
    home, folder = sqlite_home, tmp_path / "s"
    ingest_study(home, chats(folder, "one", "secret", "three", theirs="chats-2"))
    forget_person(home, PERSON)
    for lines in (["zero", "one", "secret", "three"], ["one", "three"], ["secret", "one", "three"]):
        report = ingest_study(home, chats(folder, *lines, theirs=theirs))
        assert said(home) == sorted(set(lines) - {"secret"})
        assert "turn out" not in " ".join(report.notes)
    assert forget_person(home, PERSON).calls == 0
    undo_ingest(home)
    assert said(home) == ["one", "three"]


def test_undo_does_not_bring_back_a_chat_from_its_earlier_line(sqlite_home, tmp_path):
    ingest_study(sqlite_home, chats(tmp_path / "s", "secret", "two"))
    ingest_study(sqlite_home, chats(tmp_path / "s", "zero", "secret", "two", theirs="chats-2"))
    forget_person(sqlite_home, PERSON)
    undo_ingest(sqlite_home)
    assert said(sqlite_home) == ["two"]


@pytest.mark.parametrize("other", ["caller_id", "recording", "transcript"])
def test_a_strangers_call_of_the_same_name_loads_and_the_forgotten_one_does_not(sqlite_home, tmp_path, other):
    home = sqlite_home
    theirs = {"call_id": "c1", "recording": "c1.wav", "transcript": "secret"}
    write_wav(tmp_path / "a/c1.wav", seconds=0.1, pitch=100)
    first = write_study(tmp_path / "a", calls=[theirs], ratings=[rating("c1", PERSON, 1, role="caller")])
    ingest_study(home, first)
    forget_person(home, PERSON)
    for known_by in ({}, {"recording": "c1.wav"}, {"transcript": "Secret."}):
        write_wav(tmp_path / "copy/c1.wav", seconds=0.1, pitch=100)
        ingest_study(home, write_study(tmp_path / "copy", calls=[{"call_id": "c1", **known_by}]))
        assert stored(home, "calls", "name") == []

    write_wav(tmp_path / "b/c1.wav", seconds=0.1, pitch=200)
    stranger = {"call_id": "c1", other: {"caller_id": "W9", "recording": "c1.wav", "transcript": "hi"}[other]}
    second = write_study(tmp_path / "b", calls=[stranger], ratings=[rating("c1", "e1", 5)])
    for folder in (second, first, tmp_path / "copy", second):
        ingest_study(home, folder)
        assert stored(home, "calls", "name transcript") == [("c1", stranger.get("transcript"))]
    assert forget_person(home, PERSON).calls == 0
    assert stored(home, "ratings", "code") == [5]
    assert len(stored(home, "recordings", "id")) == (other == "recording")


def test_a_phone_number_is_found_however_it_is_punctuated_and_a_near_one_is_named(cli, sqlite_home, tmp_path):
    numbers = ["+442079460123", "+44 20-7946-0123", "+442079460999"]
    calls = [{"call_id": f"c{n}", "caller_id": number} for n, number in enumerate(numbers)]
    ingest_study(sqlite_home, write_study(tmp_path / "s", calls=calls))
    near = cli("forget", "020 7946 0123", "--yes")
    assert (near.exit_code, numbers[0] in near.stderr, numbers[2] in near.stderr) == (1, True, False)
    assert cli("forget", "555 0100", "--yes").stdout.startswith("Nothing was erased")
    assert forget_person(sqlite_home, "0044 (20) 7946.0123").calls == 2
    calls.append({"call_id": "c9", "caller_id": "+44.20.79.46.01.23"})
    ingest_study(sqlite_home, write_study(tmp_path / "s", calls=calls))
    assert stored(sqlite_home, "calls", "name") == ["c2"]


@pytest.mark.parametrize(
    ("seconds", "suffix", "rate", "later_seconds", "caller", "loads"),
    [
        (2.345, "mp3", 16_000, 2.345, None, False),
        (2.345, "ogg", 48_000, 2.345, None, False),
        (2.345, "wav", 16_000, 2.345, None, False),
        (2, "wav", 8_000, 2, None, False),
        (2, "wav", 16_000, 2, None, True),  # A recorder's fixed length tells nothing.
        (2.345, "mp3", 16_000, 3.1, None, True),
        (2.345, "mp3", 16_000, 2.345, "W9", True),
    ],
)
def test_a_forgotten_call_that_was_encoded_again_is_known_by_its_name_and_length(
    sqlite_home, tmp_path, seconds, suffix, rate, later_seconds, caller, loads
):
    def folder(name, suffix, rate, seconds, caller):
        write_study(
            tmp_path / name, calls=[{"call_id": "c1", "recording": f"c1.{suffix}", "caller_id": caller}]
        )
        sound = np.sin(np.arange(round(seconds * rate)) / len(name), dtype=np.float32) / 4
        (tmp_path / name / f"c1.{suffix}").write_bytes(recording(suffix, sound, rate=rate))
        return tmp_path / name

    ingest_study(sqlite_home, folder("first", "wav", 16_000, seconds, PERSON))
    forget_person(sqlite_home, PERSON)
    for _ in range(2):
        ingest_study(sqlite_home, folder("converted", suffix, rate, later_seconds, caller))
        assert (
            len(stored(sqlite_home, "calls", "name")) == len(stored(sqlite_home, "recordings", "id")) == loads
        )

"""Each file in files/ tells the same invented call, as its format's schema lays it out."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from callgauge.conversations import read_conversations, read_turns
from callgauge.conversations.file_names import FilesBeside
from callgauge_workers.errors import CallgaugeError
from callgauge_workers.spans import Turn

FILES = Path(__file__).parent / "files"
CALL = (
    Turn("system", 0.5, 2.0, "Pizza line."),
    Turn("caller", 3.0, 4.5, "One margherita."),
    Turn("system", 6.0, 7.0, "Coming up."),
)
STARTED = datetime(2026, 3, 2, 10, tzinfo=UTC)


def log(name):
    return json.loads((FILES / name).read_text())


def written(tmp_path, name, content):
    (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
    return tmp_path / name


def subtitles(tmp_path, *texts):
    cues = (f"00:{2 * at:02}.000 --> 00:{2 * at + 1:02}.000\n{text}" for at, text in enumerate(texts))
    return written(tmp_path, "c.vtt", "\n\n".join(["WEBVTT", *cues]))


@pytest.mark.parametrize(
    ("name", "turns"),
    [
        *(
            (name, CALL)
            for name in ("retell.json", "vapi.json", "whisperx.json", "voices.vtt", "prefixes.srt")
        ),
        ("elevenlabs.json", tuple(turn._replace(start=int(turn.start), end=None) for turn in CALL)),
        ("chat.jsonl", tuple(turn._replace(start=None, end=None) for turn in CALL)),
        ("whisper.json", tuple(turn._replace(speaker="caller") for turn in CALL)),
    ],
)
def test_only_what_was_said_is_a_turn(name, turns):
    assert read_turns(FILES / name) == turns


@pytest.mark.parametrize(
    ("name", "call", "version", "end_reason", "recording"),
    [
        ("retell.json", "call_r1", "agent_7 v3", "user_hangup", "/call_r1/recording.wav"),
        ("vapi.json", "v1d", "asst_9", "customer-ended-call", "/v1d-stereo.wav"),
        ("elevenlabs.json", "conv_e1", "agent_e", "Client disconnected", "None"),
    ],
)
def test_a_log_describes_its_call(name, call, version, end_reason, recording):
    [found] = read_conversations(FILES / name)
    assert (found.id, found.system_version, found.end_reason) == (call, version, end_reason)
    assert (found.caller, found.started_at) == ("+12025550123", STARTED)
    assert recording in str(found.recording)


def test_webhooks_and_lists_hold_the_same_calls(tmp_path):
    retell, vapi, eleven = map(log, ("retell.json", "vapi.json", "elevenlabs.json"))
    report = {key: vapi.pop(key) for key in ("artifact", "endedReason", "startedAt")}
    hooks = [
        {"event": "call_ended", "call": retell},
        {"message": {"type": "end-of-call-report", "call": vapi, **report}},
        {"type": "post_call_transcription", "data": eleven},
    ]
    alone = [read_conversations(FILES / f"{name}.json")[0] for name in ("retell", "vapi", "elevenlabs")]
    assert read_conversations(written(tmp_path, "a.jsonl", "\r\n".join(map(json.dumps, hooks)))) == alone
    assert read_conversations(written(tmp_path, "a.json", "\n".join(map(json.dumps, hooks)))) == alone
    assert read_conversations(written(tmp_path, "a.json", {"items": hooks})) == alone


def test_a_withheld_number_is_no_caller(tmp_path):
    path = written(tmp_path, "a.json", log("retell.json") | {"to_number": "Anonymous"})
    assert read_conversations(path)[0].caller is None


@pytest.mark.parametrize(
    ("labels", "options", "parties"),
    [
        (["Speaker 2", "Speaker 1", "Speaker 3"], {}, "system caller caller"),
        (["Speaker 2", "Speaker 1"], {"voices": "caller-first"}, "caller system"),
        (["Speaker 2", "Speaker 1"], {"voices": "caller-only"}, "caller caller"),
        (["Ben", "Ava"], {"speakers": {"ava": "system"}}, "caller system"),
        (["Ben", "Ava"], {"speakers": {"Ben": "caller"}}, "caller system"),
        (["Ben", "AI Assistant"], {}, "caller system"),
        (["Customer", "Ava"], {"voices": "system-first"}, "caller system"),
        (["Ben", "Ben"], {}, "caller caller"),
    ],
)
def test_labels_become_parties(tmp_path, labels, options, parties):
    path = subtitles(tmp_path, *(f"{label}: Hello." for label in labels))
    [found] = read_conversations(path, **options)
    assert [(turn.speaker, turn.transcript) for turn in found.turns] == [
        (each, "Hello.") for each in parties.split()
    ]


def test_a_noise_does_not_open_the_call(tmp_path):
    turns = read_turns(subtitles(tmp_path, "S1: [noise]", "S2: Pizza line.", "S1: Hello."))
    assert [turn.speaker for turn in turns] == ["caller", "system", "caller"]


def test_words_before_a_colon_and_sounds_in_brackets_are_no_speakers(tmp_path):
    texts = ["[Music] Hello.", "Remember: at 10:30.", "Fish &amp; chips."]
    turns = read_turns(subtitles(tmp_path, *texts))
    assert [turn.transcript for turn in turns] == [*texts[:2], "Fish & chips."]


def test_two_speakers_in_one_cue_share_it(tmp_path):
    turns = read_turns(subtitles(tmp_path, "- Agent: Okay?\n- Caller: Sure."))
    assert turns == (Turn("system", 0, 0.5, "Okay?"), Turn("caller", 0.5, 1, "Sure."))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", '{"call_id": "c', "not valid JSON"),
        ("a.json", "[" * 100_000, "not laid out"),
        ("a.json", '{"name": "settings"}', "no call in a known format"),
        ("a.json", '{"call_id": "c", "transcript_object": [{"content": "Hi"}]}', "lacks 'role'"),
        ("a.json", '{"segments": [{"start": "soon", "text": "Hi"}]}', "its turns cannot be used"),
        ("a.jsonl", '{"messages": [{"role": "user", "content": "Hi"}]}\n{"mess', "line 2"),
        ("a.jsonl", '{"messages": [{"role": "guest", "content": "Hi"}]}', "role 'guest'"),
        ("a.vtt", "Hello", "not a valid VTT"),
        ("a.srt", "", "not a valid SRT"),
        ("a.vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\nHi\n\n00:03.000 --> 00:", "one of its cues"),
    ],
    ids=range(10),
)
def test_a_broken_file_is_named_with_the_cause(tmp_path, name, content, cause):
    with pytest.raises(CallgaugeError, match=f"{name}.*{cause}"):
        read_turns(written(tmp_path, name, content))


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.sampled_from(["retell", "vapi", "elevenlabs", "whisperx"]), st.data())
def test_no_value_in_a_log_ends_in_a_traceback(tmp_path_factory, name, data):
    document = inner = log(f"{name}.json")
    while True:
        key = data.draw(st.sampled_from(list(inner) if isinstance(inner, dict) else range(len(inner))))
        if not (isinstance(inner[key], dict | list) and inner[key] and data.draw(st.integers(0, 4))):
            break
        inner = inner[key]
    inner[key] = data.draw(
        st.sampled_from([None, -1, 1e300, float("nan"), "", "\0\ud800", [], [1], {}, {"a": 1}])
    )
    try:
        turns = read_turns(written(tmp_path_factory.getbasetemp(), "any.json", document))
    except CallgaugeError as error:
        assert "any.json" in str(error)
    else:
        assert all(turn.speaker in ("caller", "system") and turn.transcript.encode() for turn in turns)
        assert all(turn.end is None or 0 <= turn.start <= turn.end for turn in turns)


def test_a_recordings_transcript_lies_beside_it(tmp_path):
    names = ["c.json", "c.VTT", "c.wav.vtt", "c.en.srt"]
    for name in (*names, "c.2.vtt", "cc.vtt", "c.TXT"):
        (tmp_path / name).touch()
    beside = FilesBeside()
    assert [path.name for path in beside.transcripts(tmp_path / "c.WAV")] == names
    assert beside.plain_text(tmp_path / "c.WAV").name == "c.TXT"
    assert beside.transcripts(tmp_path / "d.wav") == beside.transcripts(tmp_path / "gone/c.wav") == []

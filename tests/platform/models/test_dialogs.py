"""Models of what happened and what was said give one estimate in a study, from files and live."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from scipy.io import wavfile

import callgauge
from callgauge import Home, LiveEstimator, ingest_study, predict_files, predict_unrated, train_model
from callgauge.study.calls import find_call
from callgauge_workers.errors import CallgaugeError
from callgauge_workers.media.audio import read_audio
from study_folders import rating, write_study

RATED = 24
UNRATED = {
    "good": ["how can i help", "a table for two", "it is booked", "lovely thank you"],
    "bad": ["how can i help", "a table for two", "sorry say that again", "a table for two you fool"],
    "one-sided": ["how can i help"],
    "empty": ["", ""],
}


def lines(number):
    return [f"{line} {number % 5}" for line in UNRATED["good" if number % 2 else "bad"]]


def speaker(at):
    return ("system", "caller")[at % 2]


@pytest.fixture(scope="module")
def typed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("typed")
    dialogs = {f"c{number}": lines(number) for number in range(RATED)} | UNRATED
    write_study(
        folder / "study",
        calls=[{"call_id": name, "caller_id": name} for name in dialogs],
        turns=[
            {"call_id": name, "speaker": speaker(at), "transcript": line}
            for name, said in dialogs.items()
            for at, line in enumerate(said)
        ],
        ratings=[rating(f"c{number}", "e", 1 + 4 * (number % 2)) for number in range(RATED)],
    )
    home = Home(folder / "home")
    ingest_study(home, folder / "study")
    yield home
    home.engine.dispose()


def write_log(path, dialogs):
    roles = {"system": "assistant", "caller": "user"}
    logs = (
        {
            "id": name,
            "messages": [{"role": roles[speaker(at)], "content": line} for at, line in enumerate(said)],
        }
        for name, said in dialogs.items()
    )
    path.write_text("\n".join(map(json.dumps, logs)))
    return path


@pytest.mark.parametrize("level", ["call", "turn", "exchange"])
def test_a_typed_dialog_has_one_estimate_in_a_study_from_a_log_and_live(typed, tmp_path, level):
    path = train_model(
        typed, tmp_path / "m", features="dialog+ngrams", learner="late-fusion", level=level, folds=3
    ).path
    stored = predict_unrated(typed, path).set_index("call_id")
    assert stored.loc["good", "expected"] > stored.loc["bad", "expected"] + 0.5
    assert stored.loc["empty", "value"] is None and "no words" in stored.loc["empty", "reason"]
    assert (stored["value"].isna() == stored["reason"].notna()).all()
    write_log(tmp_path / "chats.jsonl", {name: UNRATED[name] for name in ("good", "bad")})
    from_log = predict_files(path, tmp_path).set_index("call_id")
    for name in ("good", "bad"):
        live = LiveEstimator(path)
        assert live.estimate() is None and live.reason
        for at, line in enumerate(UNRATED[name]):
            live.push_turn(speaker(at), line)
            live.call_estimate()  # Reading must change nothing.
        for found in (from_log.loc[name, "probabilities"], live.call_estimate().probabilities):
            assert found == pytest.approx(stored.loc[name, "probabilities"], abs=1e-5)


def test_a_call_of_ten_thousand_turns_is_scored_and_marked(typed, tmp_path):
    path = train_model(typed, tmp_path / "m", features="dialog", learner="ridge", folds=3).path
    found = predict_files(
        path, write_log(tmp_path / "chats.jsonl", {"usual": lines(1), "long": lines(1) * 2500})
    )
    assert found["value"].notna().all()
    assert [list(each) for each in found["cautions"]] == [[], ["unfamiliar"]]


@pytest.fixture(scope="module")
def spoken(tmp_path_factory):
    """A simulated study, and a call that nobody rated."""
    folder = tmp_path_factory.mktemp("spoken")
    callgauge.simulate_study(folder / "study", calls=16)
    home = Home(folder / "home")
    ingest_study(home, folder / "study")
    yield home, folder / "study"
    home.engine.dispose()


def follow(path, call, recording, *, marks):
    """Push both channels, and each turn as it ends."""
    channels = {}
    for channel, party in enumerate(("caller", "system")):
        with recording.open("rb") as file:
            channels[party] = np.concatenate(list(read_audio(file, channel=channel)))
    live, heard = LiveEstimator(path), 0

    def play(until):
        nonlocal heard
        for party, sound in channels.items():
            live.push_audio(sound[heard : round(until * 16_000)], party)
        heard = max(heard, round(until * 16_000))

    for turn in call.turns:
        if marked := marks and turn.speaker == "caller":
            play(turn.start)
            live.start_span()
        play(turn.end)
        live.push_turn(**turn._asdict() | {"attributes": None})
        live.end_span() if marked else live.estimate()
    play(len(channels["caller"]) / 16_000)
    return live.call_estimate()


@pytest.mark.parametrize(
    ("level", "marks"), [("call", False), ("turn", True), ("turn", False), ("exchange", False)]
)
def test_a_spoken_call_has_one_estimate_in_a_study_and_live(spoken, tmp_path, level, marks):
    home, folder = spoken
    settings = {"rubric": "latency", "role": "caller", "learner": "ridge", "folds": 2, "level": level}
    path = train_model(home, tmp_path / "m", features="timing+dialog+emobase+voice@system:4", **settings).path
    stored = predict_unrated(home, path).iloc[0]
    call = find_call(home, stored["call_id"])
    live = follow(path, call, folder / f"audio/{call.name}.flac", marks=marks)
    assert live.expected == pytest.approx(stored["expected"], abs=1e-3)
    assert live.probabilities == pytest.approx(stored["probabilities"], abs=1e-3)


def test_a_transcript_beside_a_recording_gives_its_turns(spoken, tmp_path):
    home, folder = spoken
    settings = {"rubric": "latency", "role": "caller", "learner": "ridge", "folds": 2}
    path = train_model(home, tmp_path / "m", features="timing+ngrams+emobase@system", **settings).path
    stored = predict_unrated(home, path).iloc[0]
    shutil.copy(folder / f"audio/{stored['call_id']}.flac", tmp_path / "call.flac")
    cues = (
        f"00:{turn.start:06.3f} --> 00:{turn.end:06.3f}\n<v {turn.speaker}>{turn.transcript}"
        for turn in find_call(home, stored["call_id"]).turns
    )
    (tmp_path / "call.vtt").write_text("\n\n".join(["WEBVTT", *cues]))
    for found in (predict_files(path, tmp_path), predict_files(path, tmp_path, every=5).iloc[-1:]):
        assert found["expected"].tolist() == pytest.approx([stored["expected"]], abs=1e-3)


def test_attributes_go_by_the_models_names_in_a_study_that_lists_none_and_live(sqlite_home, tmp_path):
    calls = [{"call_id": f"c{n}", "caller_id": n, "line": ("mobile", "fixed")[n % 2]} for n in range(12)]
    rated = [rating(f"c{n}", "e", 1 + 4 * (n % 2)) for n in range(12)]
    ingest_study(
        sqlite_home, write_study(tmp_path / "a", toml='attributes = ["line"]', calls=calls, ratings=rated)
    )
    path = train_model(sqlite_home, tmp_path / "m", features="attributes", learner="svc", folds=2).path
    ingest_study(sqlite_home, write_study(tmp_path / "b", name="next", calls=calls[:2]))
    assert predict_unrated(sqlite_home, path, study="next")["value"].tolist() == [1, 5]
    assert LiveEstimator(path, attributes={"line": "fixed"}).estimate().value == 5


def test_a_turn_with_no_times_does_not_keep_the_others_out_of_order(sqlite_home, typed, tmp_path):
    rows = [("system", 10, 12, "it is booked"), ("caller", None, None, "lovely thank you")]
    rows += [("system", 0, 2, "how can i help"), ("caller", 3, 4, "a table for two")]
    turns = [dict(zip(("speaker", "start", "end", "transcript"), row, strict=True)) for row in rows]
    ingest_study(sqlite_home, write_study(tmp_path / "s", turns=[{"call_id": "c"} | each for each in turns]))
    found = callgauge.call_measures(sqlite_home, level="turn")
    assert found["transcript"].tolist() == UNRATED["good"]
    assert not found["interrupts"].any() and found["latency"].dropna().tolist() == [1, 6]
    path = train_model(typed, tmp_path / "m", features="ngrams", learner="ridge", level="turn", folds=2).path
    live = LiveEstimator(path)
    for turn in turns:
        live.push_turn(**turn)
        live.call_estimate()
    stored = predict_unrated(typed, path).set_index("call_id")
    assert live.call_estimate().expected == pytest.approx(stored.loc["good", "expected"], abs=1e-5)


def test_typed_turns_are_given_no_start_and_a_table_is_sent_to_ingest(typed, tmp_path):
    path = train_model(typed, tmp_path / "m", features="ngrams", learner="ridge", level="turn", folds=2).path
    (spans,) = predict_files(path, write_log(tmp_path / "chat.jsonl", {"a": lines(1)}))["spans"]
    assert [(each["start"], each["turn"]) for each in spans] == [(None, 2), (None, 4)]
    callgauge.export_study(typed, tmp_path / "export")
    for table in (tmp_path / "export").glob("predictions-*.csv"):
        assert pd.read_csv(table).dropna(subset="turn")["start"].isna().all()
    with pytest.raises(CallgaugeError, match="is a table"):
        predict_files(path, tmp_path / "export/turns.csv")
    live = LiveEstimator(path)
    live.push_turn("caller", "lovely \ud83d")
    assert live.estimate()
    with pytest.raises(CallgaugeError, match="cannot start at '1'"):
        live.push_turn("caller", "yes", start="1")


def test_accuracy_by_time_scores_the_calls_that_have_times(sqlite_home, tmp_path):
    turns = [
        {"call_id": f"c{number}", "speaker": speaker(at), "transcript": line}
        | ({"start": 2 * at, "end": 2 * at + 1} if number >= 4 else {"start": "", "end": ""})
        for number in range(16)
        for at, line in enumerate(lines(number))
    ]
    rated = [rating(f"c{number}", "e", 1 + 4 * (number % 2)) for number in range(16)]
    ingest_study(sqlite_home, write_study(tmp_path / "s", turns=turns, ratings=rated))
    found = callgauge.accuracy_by_time(sqlite_home, features="ngrams", learner="ridge", folds=2, every=2)
    assert set(found.results["n"]) == {12}
    assert found.results["accuracy"].iloc[0] < 0.8 < found.results["accuracy"].iloc[-1]
    assert "4 of 16" in found.notes[-1]


def test_the_system_is_judged_where_only_the_caller_is_silent(spoken, tmp_path):
    home, folder = spoken
    settings = {"rubric": "latency", "role": "caller", "learner": "late-fusion", "folds": 2}
    path = train_model(home, tmp_path / "m", features="emobase+emobase@system", **settings).path
    with (folder / "audio/call-0002.flac").open("rb") as file:
        system = np.concatenate(list(read_audio(file, channel=1)))
    hiss = np.random.default_rng(0).normal(0, 0.01, (2, len(system))).astype(np.float32)
    for name, second in (("one-sided", system), ("static", hiss[1])):
        wavfile.write(tmp_path / f"{name}.wav", 16_000, np.column_stack([hiss[0], second]))
    one_sided, static = predict_files(path, tmp_path).itertuples()
    assert one_sided.missing == {"emobase": "it holds no speech"}
    assert (static.value, static.reason) == (None, "it holds no speech")
    live = LiveEstimator(path)
    live.push_audio(hiss[0])
    live.push_audio(system, "system")
    assert live.estimate().expected == pytest.approx(one_sided.expected, abs=1e-3)

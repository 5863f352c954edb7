import json
import tomllib

import av
import cv2
import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.inter_rater import fleiss_kappa

from callgauge.ingest import ingest_study
from callgauge.simulate import simulate_study
from callgauge.simulate.behaviors import behaviors_script
from callgauge.simulate.ets import ets_script
from callgauge.simulate.ets_tasks import CALLER_RUBRICS
from callgauge.simulate.picture import write_video
from callgauge.study.status import study_status
from callgauge_workers.errors import CallgaugeError


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return simulate_study(tmp_path_factory.mktemp("simulated"), calls=90).folder


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def batch_rows(folder):
    return pd.concat(map(pd.read_csv, folder.glob("Batch_*.csv"))).set_index("Answer.call_id")


def channels(path):
    with av.open(path) as container:
        return np.hstack([frame.to_ndarray() for frame in container.decode()]).reshape(-1, 2).T / 32768


def share_of_turns(call, holds):
    return np.mean([holds(turn.columns) for turn in call.turns if turn.speaker == "caller"])


def facts_and_answers(script):
    facts = pd.DataFrame(
        {
            call.name: {
                "level": call.utterances[0].manner.level_db,
                "pitch": call.utterances[0].manner.pitch_shift,
                "rate": call.utterances[0].manner.syllables_per_second,
                "delay": call.turns[0].start,
                "dropouts": call.system_dropouts,
                "seconds": call.seconds,
                "misheard": share_of_turns(call, lambda said: said["heard"] != said["transcript"]),
                "complaints": share_of_turns(
                    call, lambda said: said["transcript"].endswith(("frustrating", "useless"))
                ),
                "backchannels": share_of_turns(call, lambda said: said["transcript"] == "uh huh"),
                "asked again": any(turn.columns["dialog_state"] == "not_understood" for turn in call.turns),
                "v2": call.columns["system_version"] == "v2",
                "pizza": call.columns["task"] == "pizza service",
            }
            for call in script.calls
        }
    ).T.astype(float)
    rows = pd.concat(pd.DataFrame(rows) for name, rows in script.tables.items() if name != "ratings.csv")
    answers = rows.set_index("Answer.call_id")[[f"Answer.{name}" for name in CALLER_RUBRICS]]
    both = facts.join(answers.apply(pd.to_numeric).where(lambda value: (value >= 1) & (value <= 5)))
    return both.corr().loc[facts.columns, answers.columns]


def test_the_study_has_the_papers_rubrics_and_the_blemishes_of_a_real_one(folder):
    settings = tomllib.loads((folder / "study.toml").read_text())
    assert settings["synthetic"] is True
    assert len(settings["rubrics"]) == 9
    assert all(rubric["question"] for rubric in settings["rubrics"].values())
    calls, batch = pd.read_csv(folder / "calls.csv", index_col=0), batch_rows(folder)
    answers = batch.filter(like="Answer.")
    assert answers.isna().any(axis=None)
    assert (answers > 5).any(axis=None)
    assert set(batch["AssignmentStatus"]) == {"Approved", "Rejected"}
    assert calls["caller_id"].value_counts().max() > 3
    assert set(calls["system_version"]) == {"v1", "v2"}
    experts = pd.read_csv(folder / "ratings.csv")
    assert set(calls.loc[experts["call_id"], "task"]) == {"pizza service"}
    assert set(experts.groupby("call_id")["rater_id"].nunique()) == {1, 2, 3}
    assert len(set(calls.index) - set(batch.index) - set(experts["call_id"])) == 4


@pytest.mark.parametrize("shape", ["ets", "behaviors"])
def test_a_simulated_study_ingests_whole(sqlite_home, tmp_path, shape):
    study = simulate_study(tmp_path / "study", calls=6, shape=shape)
    ingest_study(sqlite_home, study.folder)
    (status,) = study_status(sqlite_home).itertuples()
    turns = len(pd.read_csv(study.folder / "turns.csv"))
    assert (status.study, status.calls, status.turns, status.failed_recordings) == (study.name, 6, turns, 0)
    assert status.ratings >= 30


def test_each_party_is_heard_on_its_channel_as_the_ratings_say(folder):
    turns = pd.read_csv(folder / "turns.csv")
    speech, background = {}, {}
    for name, spoken in turns.groupby("call_id"):
        caller, system = channels(folder / f"audio/{name}.flac")
        speaking = np.zeros(len(caller), bool)
        for turn in spoken[spoken["speaker"] == "caller"].itertuples():
            speaking[round(turn.start * 16000) : round(turn.end * 16000)] = True
        prompted = np.zeros(len(system), bool)
        for turn in spoken[spoken["speaker"] == "system"].itertuples():
            prompted[round(turn.start * 16000) : round(turn.end * 16000)] = True
        assert system.any() and not system[~prompted].any()
        assert spoken["end"].max() <= len(system) / 16000
        speech[name], background[name] = np.log(caller[speaking].std()), np.log(caller[~speaking].std())
    engagement = batch_rows(folder)["Answer.engagement"]
    assert pd.Series(speech).corr(engagement[engagement.between(1, 5)]) > 0.6
    quality = (
        pd.read_csv(folder / "ratings.csv").query("rubric == 'audio_quality'").groupby("call_id")["value"]
    )
    assert pd.Series(background).corr(quality.mean()) < -0.8


def test_ratings_follow_the_calls_only_with_signal():
    def correlations(signal):
        return facts_and_answers(ets_script(1200, np.random.default_rng(1), signal=signal, full_length=False))

    related = correlations(True)
    assert related.loc["pitch", "Answer.experience"] > 0.6
    assert related.loc["rate", "Answer.understanding"] > 0.6
    assert related.loc["delay", "Answer.latency"] < -0.6
    assert related.loc["dropouts", "Answer.intelligibility"] < -0.6
    assert related.loc["v2", "Answer.latency"] > 0.35
    assert related.loc["v2", "Answer.understanding"] > 0.35
    assert related.loc["misheard", "Answer.understanding"] < -0.5
    assert related.loc["asked again", "Answer.understanding"] < -0.3
    assert related.loc["complaints", "Answer.experience"] < -0.2
    assert related.loc["backchannels", "Answer.engagement"] > 0.05
    assert correlations(False).abs().max(axis=None) < 0.1


def test_at_full_length_the_study_matches_table_1():
    script = ets_script(1133, np.random.default_rng(0), signal=True, full_length=True)
    assert sum(call.seconds for call in script.calls) / 3600 == pytest.approx(41, rel=0.04)
    published = {
        "food offer": (1, 1, 303, 4.0, 45.8, 18.7),
        "job interview": (8, 3, 225, 9.1, 299.2, 111.9),
        "pizza service": (7, 7, 313, 4.1, 139.9, 65.2),
        "meeting request": (6, 0, 292, 5.1, 77.8, 31.4),
    }
    for task, (states, understood, count, *seconds) in published.items():
        calls = [call for call in script.calls if call.columns["task"] == task]
        turns = [turn for call in calls for turn in call.turns if turn.speaker == "caller"]
        needs = {turn.columns["dialog_state"]: turn.columns["needs_understanding"] for turn in turns}
        assert (len(needs), sum(needs.values()), len(calls)) == (states, understood, count)
        handling = [call.seconds for call in calls]
        measured = [np.mean([turn.end - turn.start for turn in turns]), np.mean(handling), np.std(handling)]
        assert measured == pytest.approx(seconds, rel=0.15)


def exchanges(signal):
    script = behaviors_script(198, np.random.default_rng(0), signal=signal, full_length=True)
    ratings = pd.DataFrame(script.tables["ratings.csv"])
    votes = pd.crosstab([ratings["call_id"], ratings["turn"]], ratings["value"])
    rows = [
        {"seconds": reply.start - prompt.start, **prompt.columns}
        for call in script.calls
        for prompt, reply in zip(call.turns[::2], call.turns[1::2], strict=True)
    ]
    return votes, pd.DataFrame(rows).assign(label=votes.idxmax(axis=1).to_numpy())


def test_the_behaviors_study_has_the_papers_labels_and_durations():
    votes, found = exchanges(signal=True)
    assert found["label"].value_counts().to_dict() == {"A": 59, "B": 195, "C": 538}
    assert 0.2 < fleiss_kappa(votes) < 0.6
    means = found.groupby("label").mean(numeric_only=True)
    assert means["seconds"].tolist() == pytest.approx([10, 10, 3], abs=0.6)
    assert (means.loc["B"] > 1.2 * means.loc["A"])[["fillers", "looks_away", "frowns"]].all()
    assert (means.loc["A"] > 1.2 * means.loc["B"])[["murmurs", "head_tilts"]].all()


def test_without_signal_a_troubled_caller_waits_no_longer():
    _, found = exchanges(signal=False)
    assert abs(found["seconds"].corr(found["label"] == "C")) < 0.1


def test_a_poor_video_is_darker_and_softer(tmp_path):
    call = behaviors_script(1, np.random.default_rng(0), signal=True, full_length=False).calls[0]
    seen = []
    for faults in (0, 0.5, 1):
        call.picture_faults = faults
        write_video(tmp_path / "faults.mp4", call, np.zeros(16000, np.int16), np.random.default_rng(0))
        with av.open(tmp_path / "faults.mp4") as container:
            grey = next(container.decode()).to_ndarray(format="gray")
        seen.append((grey.mean(), cv2.Laplacian(grey, cv2.CV_32F).std()))
    assert (np.diff(seen, axis=0) < 0).all()


def test_video_quality_ratings_follow_the_pictures_faults():
    script = ets_script(200, np.random.default_rng(0), signal=True, full_length=False)
    rated = pd.DataFrame(script.tables["ratings.csv"]).query("rubric == 'video_quality'")
    faults = pd.Series({call.name: call.picture_faults for call in script.calls})
    assert faults.corr(rated.groupby("call_id")["value"].mean()) < -0.8


def test_a_seed_gives_the_same_files_and_replaces_an_earlier_simulation(tmp_path):
    first = contents(simulate_study(tmp_path / "a", calls=2, seed=3, video=True).folder)
    other = contents(simulate_study(tmp_path / "b", calls=5, seed=4).folder)
    assert all(other.get(name) != content for name, content in first.items())
    assert contents(simulate_study(tmp_path / "b", calls=2, seed=3, video=True).folder) == first


@pytest.mark.parametrize("name", ["notes.txt", "audio/mine.flac", "calls.csv"])
def test_a_folder_with_anything_of_the_users_is_left_alone(tmp_path, name):
    simulate_study(tmp_path, calls=1)
    (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(CallgaugeError, match=name):
        simulate_study(tmp_path, calls=1)
    assert contents(tmp_path) == before


def test_the_command_writes_a_study_and_explains_bad_requests(cli, tmp_path):
    done = cli("simulate", tmp_path / "s", "--calls", 2, "--seed", 5, "--no-signal", "--json")
    assert json.loads(done.stdout)["name"] == "synthetic-ets-5-no-signal"
    assert "1 to 100,000" in cli("simulate", tmp_path / "t", "--calls", 0).stderr
    assert "seed" in cli("simulate", tmp_path / "t", "--seed", -1).stderr
    assert "is a file" in cli("simulate", tmp_path / "s/calls.csv").stderr
    assert not (tmp_path / "t").exists()

import numpy as np
import pytest
import sqlalchemy as sa

from callgauge import accuracy_by_time, html_report, ingest_study, predict_unrated, run_results, train_model
from callgauge.db.tables.models import estimates, model_calls
from callgauge.db.tables.ratings import ratings
from callgauge.results.stored_scores import cell_predictions
from callgauge.study.studies import find_study
from callgauge_workers.errors import CallgaugeError
from media_files import recording, tone
from spoken import need_models
from study_folders import rating, turn, write_study, write_wav

RATED = 12


def half_rated(folder, **options):
    """Calls c12 and c13 have no rating, and c14 no recording either. Odd calls are high, loud and good."""
    calls, turns = [], []
    for number in range(RATED + 2):
        name, good = f"c{number:02}", number % 2
        write_wav(folder / f"{name}.wav", pitch=120 + 120 * good + number, seconds=1.5, seed=number)
        # The unrated calls know only some of the texts, and one that is new.
        line = ("mobile", "landline")[good] if number != RATED else "satellite"
        facts = {"loudness": 10 * good + number / 10, "line": line}
        calls.append({"call_id": name, "caller_id": f"w{number // 2}", "recording": f"{name}.wav", **facts})
        turns += [turn(name, "caller", start, start + 0.4) for start in (0, 0.5, 1)]
    rated = [rating(f"c{number:02}", "e", 1 + 4 * (number % 2)) for number in range(RATED)]
    calls.append({"call_id": "c14"})
    attributes = 'attributes = ["loudness", "line"]'
    return write_study(folder, toml=attributes, calls=calls, turns=turns, ratings=rated, **options)


def count(home, table):
    with home.reading() as connection:
        return connection.scalar(sa.select(sa.func.count()).select_from(table))


def test_unrated_calls_get_estimates_apart_from_ratings(home, tmp_path):
    ingest_study(home, half_rated(tmp_path / "study"))
    with home.reading() as connection:
        revision = find_study(connection).revision
    for features in ("voice:4", "attributes"):
        train_model(home, tmp_path / "m", features=features, learner="svc", folds=2)
        found = predict_unrated(home, tmp_path / "m")
        assert dict(zip(found["call_id"], found["value"], strict=True)) == {"c12": 1, "c13": 5}
        assert (count(home, estimates), count(home, ratings)) == (2, RATED)
    assert count(home, model_calls) == 2 * RATED
    assert b"landline" not in (tmp_path / "m").read_bytes()
    with home.reading() as connection:
        assert find_study(connection).revision > revision


def test_a_model_serves_another_study_only_with_the_same_classes(sqlite_home, tmp_path):
    ingest_study(sqlite_home, half_rated(tmp_path / "first"))
    train_model(sqlite_home, tmp_path / "m", features="attributes", learner="svc", folds=2)
    ingest_study(sqlite_home, half_rated(tmp_path / "same", name="same"))
    ingest_study(
        sqlite_home, half_rated(tmp_path / "wide", name="wide", rubrics={"quality": {"scale": [1, 7]}})
    )
    assert predict_unrated(sqlite_home, tmp_path / "m", study="same")["value"].tolist() == [1, 5]
    with pytest.raises(CallgaugeError, match="in wide it has 1, 2, 3, 4, 5, 6, 7"):
        predict_unrated(sqlite_home, tmp_path / "m", study="wide")


def test_turns_are_pooled_into_calls(sqlite_home, cli, tmp_path):
    need_models("silero-vad")
    ingest_study(sqlite_home, half_rated(tmp_path / "study"))
    card = train_model(sqlite_home, tmp_path / "m", level="turn", features="voice:4", learner="tree", folds=3)
    found = run_results(sqlite_home)
    with sqlite_home.reading() as connection:
        calls = cell_predictions(connection, int(found.results["cell"][0])).groupby("call_id")
    right = (calls["predicted"].mean() + 0.5) // 1 == calls["label"].first()
    (pooled,) = found.pooled_calls.to_dict("records")
    assert (found.results["n"][0], pooled["n"], pooled["accuracy"]) == (3 * RATED, RATED, right.mean())
    assert card.score["pooled_calls"]["accuracy"] == pooled["accuracy"]
    assert "Whole calls, pooled" in cli("results", "--all").stdout

    assert predict_unrated(sqlite_home, tmp_path / "m")["value"].tolist() == [1, 5]
    with sqlite_home.reading() as connection:
        spans = connection.scalar(sa.select(estimates.c.spans))
    assert [span["start"] for span in spans] == [0, 0.5, 1]


def test_accuracy_rises_only_once_the_telling_part_is_heard(sqlite_home, tmp_path):
    folder, calls, rated = tmp_path / "study", [], []
    folder.mkdir()
    for number in range(12):
        # Every call starts with the same second.
        sound = np.append(tone(1, 170), tone(1.2, 110 + 150 * (number % 2) + number))
        (folder / f"{number}.wav").write_bytes(recording("wav", sound))
        calls.append({"call_id": number, "caller_id": f"w{number // 2}", "recording": f"{number}.wav"})
        rated.append(rating(number, "e", 1 + 4 * (number % 2)))
    ingest_study(sqlite_home, write_study(folder, calls=calls, ratings=rated))
    found = accuracy_by_time(sqlite_home, features="voice:4", learner="svc", folds=3, every=0.9)
    assert found.results["seconds"].fillna(0).tolist() == [0.9, 1.8, 0]
    assert found.results["accuracy"].tolist() == [0.5, 1, 1]
    assert found.results["qwk"].iloc[-1] == run_results(sqlite_home).results["qwk"][0]
    assert "How soon is an estimate right?" in html_report(sqlite_home)

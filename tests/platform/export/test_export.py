import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy.io import wavfile

from callgauge.export import export_study, export_tables
from callgauge.home import Home
from callgauge.ingest import ingest_study
from callgauge.privacy.pseudonyms import load_pseudonyms
from callgauge.ratings.exclusions import exclude_rater
from callgauge.runs.execution import run_experiment
from callgauge_workers.features.emobase2010 import emobase2010
from crowd_study import PERSON, WORKERS, record_model, write_crowd_study
from study_folders import assignment, rating, write_study


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_crowd_study(tmp_path_factory.mktemp("study"))


def test_every_table_is_exported_with_no_worker_id_and_still_joins(home, folder, tmp_path):
    ingest_study(home, folder)
    found = run_experiment(home, features="emobase2010", learner="knn", level="call", role="expert", folds=2)
    exclude_rater(home, PERSON, f"a friend of {WORKERS[1]}")
    record_model(home, "quality.model", "expert", [0])
    as_csv = export_study(home, tmp_path / "csv", features=True)
    as_parquet = export_study(home, tmp_path / "parquet", format="parquet", features=True)

    assert as_csv["rows"].tolist() == as_parquet["rows"].tolist()
    text = "".join(path.read_text() for path in (tmp_path / "csv").iterdir()).lower()
    assert not any(name.lower() in text for name in [*WORKERS, "3ASSIGNMENT"])
    tables = {row.table: pd.read_parquet(row.file) for row in as_parquet.itertuples()}
    person = load_pseudonyms(home).of(PERSON)
    calls = tables["calls"].set_index("call_id")
    assert calls.loc[f"{person}-0", ["caller_id", "recording"]].tolist() == [
        person,
        f"audio/rec{person}0.wav",
    ]
    assert calls["referrer"].iloc[3] == person
    assert calls["noise_db"].tolist() == list(range(0, -12, -1))
    ratings = tables["ratings"].merge(tables["assignments"], on=["assignment", "rater_id"])
    assert (ratings["rater_id"] == ratings["call_id"].map(calls["caller_id"])).sum() == 12
    assert ratings.dropna(subset="excluded")["rater_id"].tolist() == [person] * 3
    assert set(tables["raters"]["rater_id"]) == set(tables["ratings"]["rater_id"])

    estimate = tables["estimates"].set_index("call_id").loc[f"{person}-0"]
    assert estimate[["rubric", "predicted", "probability_5"]].tolist() == ["quality", "3", 0.25]
    predictions = tables[f"predictions-run-{found.run}"]
    assert set(predictions["call_id"]) == set(tables["turns"]["call_id"]) == set(calls.index)
    accuracy = (predictions["label"] == predictions["predicted"]).mean()
    assert accuracy == pytest.approx(tables["results"]["accuracy"][0])
    rate, samples = wavfile.read(folder / f"audio/rec{PERSON.lower()}0.wav")
    vectors = tables["features-emobase2010"].set_index("call_id").iloc[:, 3:]
    np.testing.assert_allclose(vectors.loc[f"{person}-0"], emobase2010(samples, rate), rtol=1e-3, atol=1e-3)


def test_pseudonyms_last_within_a_home_and_differ_between_homes(sqlite_home, tmp_path):
    reopened, other = Home(sqlite_home.path), Home(tmp_path / "other")
    first, second, third = (load_pseudonyms(home).of(PERSON) for home in (sqlite_home, reopened, other))
    assert first == second != third
    reopened.engine.dispose()
    other.engine.dispose()


@pytest.mark.parametrize("file_format", ["csv", "parquet"])
def test_text_stays_text_and_numbers_stay_numbers(sqlite_home, tmp_path, file_format):
    calls = [
        {"call_id": "0036", "task": "=1+1", "@level": "-3.5", "seconds": "many", "transcript": "café"},
        {"call_id": "c2", "recording": "https://me:secret@example.org/a.wav?token=secret", "seconds": "2"},
        {"call_id": "c3", "recording": "https://example.org/get?id=7&token=secret"},
    ]
    batch = [assignment("A1", "w1", "c2", "+cmd"), assignment("A2", "w2", "0036", 4, status="Rejected")]
    ingest_study(sqlite_home, write_study(tmp_path / "study", calls=calls, batch=batch))
    export_study(sqlite_home, tmp_path / "out", format=file_format)
    read, mark = (pd.read_csv, "'") if file_format == "csv" else (pd.read_parquet, "")
    exported, ratings = (read(tmp_path / f"out/{name}.{file_format}") for name in ("calls", "ratings"))
    columns = ["call_id", "task", f"{mark}@level", "extra_seconds", "transcript"]
    assert exported.loc[0, columns].tolist() == ["0036", f"{mark}=1+1", -3.5, "many", "café"]
    # A signature is never stored. What else a query holds tells recordings apart, and may name a person.
    assert exported["recording"][1] == "https://example.org/a.wav"
    assert re.fullmatch(r"https://example.org/get\?query-[0-9a-f]+", exported["recording"][2])
    assert dict(zip(ratings["value"], ratings["excluded"], strict=True)) == {
        f"{mark}+cmd": "off the scale",
        "4": "rejected",
    }


@pytest.mark.parametrize("tables", [{"calls": [{"call_id": "c1"}]}, {"ratings": [rating("c1", "e1", 2)]}])
def test_empty_tables_keep_their_columns(sqlite_home, tmp_path, tables):
    ingest_study(sqlite_home, write_study(tmp_path / "study", **tables))
    assert all(len(read().columns) >= 3 for read in export_tables(sqlite_home, features=True).values())


def test_the_command_replaces_only_an_earlier_export(cli, sqlite_home, folder, tmp_path):
    ingest_study(sqlite_home, folder)
    cli("export", "--out", tmp_path / "out", "--format", "parquet")
    written = json.loads(cli("export", "--out", tmp_path / "out", "--json").stdout)
    assert {row["file"] for row in written} == set(map(str, (tmp_path / "out").glob("*.[cp]*")))
    assert (tmp_path / "out").stat().st_mode & 0o077 == 0
    before = (folder / "calls.csv").read_bytes()
    assert "Nothing was written" in cli("export", "--out", folder).stderr
    assert (folder / "calls.csv").read_bytes() == before
    assert "csv, parquet" in cli("export", "--out", tmp_path / "out", "--format", "xls").stderr

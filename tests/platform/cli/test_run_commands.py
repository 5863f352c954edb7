import csv
import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from callgauge import file_features, ingest_study, run_experiment
from real_data import DATA, needs_real_data
from study_folders import write_rated_calls, write_wav

QUICK = ("--features", "emobase2010", "--learner", "svc", "--role", "expert", "--folds", 3, "--workers", 1)
HOSTILE_TASK = "=1+1 <b>&_|%"


@pytest.fixture
def after_run(cli, sqlite_home, tmp_path):
    folder = write_rated_calls(tmp_path / "study", seconds=0.5)
    calls = folder / "calls.csv"
    calls.write_text(calls.read_text().replace("pizza", HOSTILE_TASK))
    ingest_study(sqlite_home, folder)
    run_experiment(sqlite_home, features="emobase2010", learner="svc", role="expert", folds=3)
    return cli


def test_run_and_results_print_the_same_json_document(after_run):
    run = json.loads(after_run("run", *QUICK, "--json").stdout)
    shown = json.loads(after_run("results", "--json").stdout)
    assert (run["run"], run["results"]) == (shown["run"], shown["results"])
    keys = "rubric role level task features learner n accuracy accuracy_interval baseline recalls"
    assert {*keys.split(), "harmonic_mean", "qwk", "pearson"} <= set(run["results"][0])
    assert [row["task"] for row in run["results"]] == [None, HOSTILE_TASK, "interview"]


def test_flags_override_the_spec_file(after_run, tmp_path):
    (tmp_path / "spec.toml").write_text(
        'features = "emobase2010"\nlearner = "tree"\nrole = "expert"\nfolds = 3'
    )
    run = json.loads(after_run("run", tmp_path / "spec.toml", "--learner", "svc", "--json").stdout)
    assert (run["spec"]["learner"], run["spec"]["folds"]) == (["svc"], 3)
    assert "folds 3" in after_run("runs").stdout


def test_users_text_stays_text_in_every_format(after_run, tmp_path):
    rows = list(csv.DictReader(io.StringIO(after_run("results", "--format", "csv").stdout)))
    assert rows[1]["task"] == "'" + HOSTILE_TASK
    assert r"=1+1 \<b\>\&\_\|%" in after_run("results", "--format", "markdown").stdout
    after_run("results", "--out", tmp_path / "table.tex")
    assert r"\textless{}b\textgreater{}\&\_\textbar{}\%" in (tmp_path / "table.tex").read_text()
    after_run("report", "--out", tmp_path / "report.html")
    assert "=1+1 &lt;b&gt;&amp;_|%" in (tmp_path / "report.html").read_text()
    assert HOSTILE_TASK in after_run("results", "--all").stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("run", "--rubric", "joy"), "no rubric 'joy'"),
        (("results", 7), "no run 7"),
        (("run", "--study", "x"), "no study 'x'"),
    ],
)
def test_a_mistake_gets_a_message(after_run, words, message):
    result = after_run(*words)
    assert result.exit_code == 1
    assert message in result.stderr


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_features_writes_a_row_for_each_good_file_and_names_the_others(cli, sqlite_home, tmp_path, suffix):
    good = [write_wav(tmp_path / "clips" / f"{pitch}.wav", pitch=pitch) for pitch in (120, 240)]
    (tmp_path / "clips/empty.wav").touch()
    out = tmp_path / f"features.{suffix}"
    result = cli("features", tmp_path / "clips", tmp_path / "gone.wav", "--set", "emobase2010", "--out", out)
    table = getattr(pd, f"read_{suffix}")(out)
    assert table["file"].tolist() == list(map(str, good))
    np.testing.assert_allclose(table["F0final_sma_quartile2"], [120, 240], rtol=0.02)
    np.testing.assert_allclose(table.iloc[:, 1:], file_features(good).iloc[:, 1:], rtol=1e-6)
    assert "empty.wav" in result.stderr and "gone.wav" in result.stderr
    assert not sqlite_home.path.exists()


def test_help_imports_nothing_heavy():
    probe = (
        "import sys, callgauge.cli; print([m for m in ('numpy', 'sqlalchemy', 'rich') if m in sys.modules])"
    )
    assert subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True).stdout == "[]\n"


@needs_real_data
def test_real_phone_calls_run_at_every_level(cli):
    cli("ingest", DATA / "harper-valley")
    levels = ("--level", "call", "--level", "turn", "--level", "exchange")
    run = json.loads(cli("run", *QUICK, *levels, "--json").stdout)
    counted = {row["level"]: row["n"] for row in run["results"] if row["task"] is None}
    turns = pd.read_csv(DATA / "harper-valley/turns.csv")["speaker"].value_counts()
    short = sum(row["spans"] for row in run["left_out"])
    assert counted["call"] == 12
    assert counted["turn"] + counted["exchange"] + short == turns.sum()

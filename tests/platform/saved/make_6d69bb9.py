"""Made ``6d69bb9.tar.xz``. It runs only on that commit: ``python make_6d69bb9.py ARCHIVE``.

The archive holds two synthetic studies (``studies/``), their ``home/`` after a run, a model and its
estimates, a ``backup/`` of that, ``models/`` of each kind, and ``answers.json``: what that commit said.
"""

import csv
import json
import os
import shutil
import sqlite3
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

import av
from click.testing import CliRunner

import callgauge
from callgauge.cli import main

ETS, BEHAVIORS = "synthetic-ets", "synthetic-behaviors"
UNRATED = ("call-0002", "call-0003")
LEARNERS = (
    *("svc", "knn", "tree", "boosting", "adaboost", "forest"),
    *("rbf-svm", "mkl-svm", "mlp", "ridge", "late-fusion", "auto"),
)
SCALE = {"study": ETS, "rubric": "engagement", "role": "caller"}
LABELS = {"study": BEHAVIORS, "rubric": "state", "level": "exchange"}
MODELS = {
    **{f"scale-{name}": SCALE | {"features": "voice:4+voice:6", "learner": name} for name in LEARNERS},
    **{f"labels-{name}": LABELS | {"features": "voice:6", "learner": name} for name in ("forest", "auto")},
    "dropped-label": LABELS | {"features": "voice:6", "learner": "rbf-svm", "drop_label": "A"},
    "turn": SCALE | {"level": "turn", "features": "emobase", "learner": "ridge"},
    "tuned-qwk": SCALE | {"features": "voice:4", "learner": "svc", "objective": "qwk", "tune": True},
    "timing": SCALE | {"rubric": "latency", "features": "timing", "learner": "ridge"},
    "attributes": LABELS | {"features": "attributes", "learner": "mlp", "objective": "harmonic_mean"},
    "video": LABELS | {"features": "hog:4", "learner": "svc"},
    "several-streams": LABELS | {"features": "voice:4+hog:4+attributes", "learner": "auto"},
    "emobase2010": SCALE | {"features": "emobase2010+voice:4", "learner": "auto"},
    "auto": SCALE,
}


def shrink(folder):
    """Opus, which at this rate mixes the two channels; coarser video; and two calls that nobody rated."""
    for video in list(folder.glob("video/*.mp4")):
        with av.open(video) as source:
            pictures = [frame.to_ndarray(format="rgb24") for frame in source.decode(video=0)]
        with av.open(video, "w") as target:
            stream = target.add_stream("libx264", rate=10, width=224, height=160, options={"crf": "34"})
            for frame in (*map(av.VideoFrame.from_ndarray, pictures), None):
                target.mux(stream.encode(frame))
    for flac in folder.glob("audio/*.flac"):
        with av.open(flac) as source, av.open(flac.with_suffix(".ogg"), "w") as target:
            stream = target.add_stream("libopus", rate=16_000, layout="stereo", bit_rate=16_000)
            for frame in (*source.decode(audio=0), None):
                target.mux(stream.encode(frame))
        flac.unlink()
    for table in folder.glob("*.csv"):
        rows = list(csv.reader(table.read_text().replace(".flac", ".ogg").splitlines()))
        if table.name not in ("calls.csv", "turns.csv"):
            rows = [row for row in rows if not set(row) & set(UNRATED)]
        with table.open("w", newline="") as file:
            csv.writer(file).writerows(rows)


def command(*words, home="home"):
    words = [*map(str, words), "--json"]
    done = CliRunner().invoke(main, words, env={"CALLGAUGE_HOME": home}, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout)


def records(table):
    return json.loads(table.to_json(orient="records", double_precision=8))


def scrub(database):
    with closing(sqlite3.connect(database, isolation_level=None)) as connection:
        connection.execute("UPDATE models SET path = replace(path, ?, '')", (f"{Path.cwd()}/",))
        connection.execute("VACUUM")
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    assert str(Path.cwd()).encode() not in Path(database).read_bytes()


def make():
    home = callgauge.Home("home")
    for name, shape, calls in ((ETS, "ets", 24), (BEHAVIORS, "behaviors", 10)):
        folder = Path("studies", name)
        callgauge.simulate_study(folder, shape=shape, calls=calls, video=shape == "behaviors")
        shrink(folder)
        callgauge.ingest_study(home, folder)
    callgauge.exclude_rater(home, "expert-2", reason="a trial", study=ETS)
    callgauge.train_model(home, "models/recorded.model", **SCALE, features="emobase", learner="svc", folds=3)
    callgauge.predict_unrated(home, "models/recorded.model", study=ETS)
    grid = {"rubric": ["engagement", "latency"], "features": ["emobase", "timing"], "learner": "ridge"}
    callgauge.run_experiment(home, study=ETS, role="caller", folds=3, **grid)
    callgauge.run_experiment(home, **LABELS, features="attributes", learner="svc", folds=3)
    callgauge.back_up(home, "backup")
    home.engine.dispose()
    said = {
        study: {
            each: command(each, "--study", study) for each in ("status", "ratings", "agreement", "results")
        }
        for study in (ETS, BEHAVIORS)
    }

    shutil.copytree("home", "copy")
    copy, models = callgauge.Home("copy"), {}
    for name, settings in MODELS.items():
        path, study = Path("models", f"{name}.model"), settings["study"]
        callgauge.train_model(copy, path, folds=3, **settings)
        models[name] = {
            "study": study,
            "unrated": records(callgauge.predict_unrated(copy, path, study=study)),
        }
        if name not in ("attributes", "timing"):
            medium, suffix = ("video", "mp4") if name == "video" else ("audio", "ogg")
            files = [f"studies/{study}/{medium}/{call}.{suffix}" for call in UNRATED]
            models[name]["files"] = records(callgauge.predict_files(path, files))
    Path("answers.json").write_text(json.dumps({"commands": said, "models": models}))
    scrub("home/callgauge.db")
    scrub("backup/callgauge.db")


def anonymous(entry):
    return entry.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    archive = Path(sys.argv[1]).absolute()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        make()
        with tarfile.open(archive, "w:xz") as file:
            for part in ("answers.json", "studies", "home", "backup", "models"):
                file.add(part, filter=anonymous)

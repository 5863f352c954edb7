"""All 125 combinations of codebook sizes on 254 synthetic ten-second exchanges, once features exist.

The peer is a plain scikit-learn pipeline, refitted for each combination and fold. It is timed on one fold
of five combinations that hold every size of every stream once, and extrapolated.
"""

import argparse
import shutil
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import sqlalchemy as sa
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from callgauge import Home
from callgauge.cluster.pool import Pool
from callgauge.db.tables.studies import studies
from callgauge.features.cache import Need, ensure_features
from callgauge.progress import no_progress
from callgauge.results.frozen import load_examples, load_targets
from callgauge.runs.presets import CODEBOOK_SIZES
from callgauge.study.calls import load_calls
from commands import callgauge
from measuring import cpu_seconds

STREAMS = ("voice", "face", "gaze")


def prepare(home: Path) -> None:
    with tempfile.TemporaryDirectory() as study:
        callgauge(
            home, "simulate", study, "--shape", "behaviors", "--calls", 198, "--length", "full", "--video"
        )
        callgauge(home, "ingest", study)
    callgauge(
        home,
        "run",
        "--drop-label",
        "C",
        "--features",
        "voice:2+face:2+gaze:2",
        "--learner",
        "knn",
        "--folds",
        2,
    )


def plain_pipeline_seconds(home: Home, run: int) -> float:
    with home.reading() as connection:
        sources = load_calls(connection, connection.scalar(sa.select(studies.c.id)))
        (target,) = load_targets(connection, run).values()
        examples = load_examples(connection, target)
    needs = {name: [Need(*span, name) for span in examples.spans] for name in STREAMS}
    paths = ensure_features(
        home, sources, (need for each in needs.values() for need in each), Pool(), no_progress
    ).paths
    frames = {
        name: [np.nan_to_num(home.store.read_array(paths[need])) for need in needs[name]] for name in STREAMS
    }
    training, labels = (examples.frame["fold"] != 0).to_numpy(), examples.frame["label"].to_numpy()

    def one_fold(size: int) -> None:
        bags = []
        for name, spans in frames.items():
            codebook = make_pipeline(
                StandardScaler(), PCA(0.95) if name == "gaze" else None, KMeans(size, random_state=0)
            )
            codebook.fit(np.vstack([span for span, trains in zip(spans, training, strict=True) if trains]))
            bags.append([np.bincount(codebook.predict(span), minlength=size) / len(span) for span in spans])
        features = np.hstack(bags)
        search = GridSearchCV(SVC(class_weight="balanced"), {"C": [1, 10, 100], "gamma": [0.1, 1, 10]}, cv=3)
        search.fit(features[training], labels[training]).predict(features[~training])

    with threadpool_limits(1):
        return 125 * 5 * np.mean([cpu_seconds(lambda size=size: one_fold(size)) for size in CODEBOOK_SIZES])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--home", type=Path, help="Keeps the study and its features, which take minutes to make."
    )
    kept = parser.parse_args().home
    with tempfile.TemporaryDirectory() as scratch:
        prepared, home = kept or Path(scratch, "prepared"), Path(scratch, "home")
        if not prepared.exists():
            prepare(prepared)
        shutil.copytree(prepared, home)
        combinations = product(*([f"{name}:{size}" for size in CODEBOOK_SIZES] for name in STREAMS))
        flags = [word for sizes in combinations for word in ("--features", "+".join(sizes))]
        ours = callgauge(
            home, "run", "--preset", "behaviors", "--learner", "rbf-svm", *flags, "--workers", 2, "--json"
        )
        peer = plain_pipeline_seconds(Home(home), ours.json()["run"])
    cells = [row for row in ours.json()["results"] if row["task"] is None]
    scores = [row["harmonic_mean"] for row in cells]
    print(
        f"{len(cells)} cells of {cells[0]['n']} exchanges: objective {min(scores):.2f} to {max(scores):.2f}"
    )
    print(f"callgauge, two workers: {ours.seconds:.0f} s")
    print(f"plain pipeline: {peer:.0f} CPU s, or {peer / 2 / ours.seconds:.0f} times as long on two cores")


if __name__ == "__main__":
    main()

"""Builds a synthetic home of 100,000 calls and a million ratings, for timing what reads one.

    python benchmarks/large_home.py FOLDER

Each call is rated on five rubrics by its caller; crowd workers and experts rate some calls several times
over. Recordings exist as rows with a duration, and not as files.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from callgauge import Home
from callgauge.db.frames import insert_frame
from callgauge.db.tables.ratings import assignments, ratings
from callgauge.db.tables.studies import batches, calls, recordings, rubrics, studies

TASKS = ["pizza order", "job interview", "meeting request", "billing dispute"]
SCALES = ["experience", "understanding", "latency", "engagement"]
OUTCOMES = ["solved", "partly solved", "unsolved"]
BATCHES = 20


def build_large_home(folder: Path, size: int = 100_000) -> Home:
    """A new home with the study ``large``: ``size`` calls, and ten ratings for each."""
    random = np.random.default_rng(0)
    ids = np.arange(1, size + 1)
    batch = 1 + (ids - 1) * BATCHES // size
    task = random.integers(len(TASKS), size=size)
    caller = random.integers(size // 5, size=size)
    call_rows = pd.DataFrame(
        {
            "id": ids,
            "study_id": 1,
            "name": [f"call-{number:07}" for number in ids],
            "caller": [f"A{number:013}" for number in caller],
            "task": np.array(TASKS)[task],
            "system_version": [f"v{1 + (number - 1) // 5}" for number in batch],
            "started_at": pd.Timestamp("2025-01-01", tz="UTC") + pd.to_timedelta(ids * 300, unit="s"),
            "batch_id": batch,
            "recording_name": [f"{number}.wav" for number in ids],
            "recording_id": ids,
        }
    )
    recording_rows = pd.DataFrame(
        {"id": ids, "sha256": [f"{number:064x}" for number in ids], "duration": random.uniform(30, 240, size)}
    ).assign(channels=1, sample_rate=16_000, has_video=False)
    quality = 3 + 0.15 * task + 0.02 * batch + random.normal(0, 0.7, size)
    visits = _visits(call_rows, random)
    assignment_rows = pd.DataFrame(
        {
            "id": visits.index + 1,
            "study_id": 1,
            "batch_id": batch[visits["call_id"] - 1],
            "name": [f"assignment-{number}" for number in visits.index],
            "rater": visits["rater"],
            "status": "approved",
            "work_seconds": random.lognormal(5, 0.3, len(visits)).round(),
        }
    )[visits["role"] != "expert"]

    home = Home(folder)
    with home.writing() as connection:
        connection.execute(
            studies.insert().values(id=1, name="large", attributes=[], synthetic=True, revision=1)
        )
        for name in SCALES:
            connection.execute(rubrics.insert().values(study_id=1, name=name, low=1, high=5))
        connection.execute(rubrics.insert().values(study_id=1, name="outcome", labels=OUTCOMES))
        connection.execute(
            batches.insert(), [{"study_id": 1, "name": f"Batch_{number + 1}"} for number in range(BATCHES)]
        )
        insert_frame(connection, recordings, recording_rows)
        insert_frame(connection, calls, call_rows)
        insert_frame(connection, assignments, assignment_rows)
        insert_frame(connection, ratings, _ratings(visits, quality, random))
    return home


def _visits(call_rows: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    """One row for each time that someone rated a call."""
    size = len(call_rows)
    by_crowd = np.repeat(random.permutation(call_rows["id"])[: size * 17 // 100], 5)
    by_experts = np.repeat(random.permutation(call_rows["id"])[: size // 20], 3)
    workers = [f"C{number:013}" for number in random.integers(size // 50, size=len(by_crowd))]
    experts = [f"expert-{number % 7 + 1}" for number in range(len(by_experts))]
    return pd.concat(
        [
            pd.DataFrame({"call_id": call_rows["id"], "rater": call_rows["caller"], "role": "caller"}),
            pd.DataFrame({"call_id": by_crowd, "rater": workers, "role": "crowd"}),
            pd.DataFrame({"call_id": by_experts, "rater": experts, "role": "expert"}),
        ],
        ignore_index=True,
    )


def _ratings(visits: pd.DataFrame, quality: np.ndarray, random: np.random.Generator) -> pd.DataFrame:
    questions = len(SCALES) + 1
    rows = visits.loc[visits.index.repeat(questions)]
    rubric = np.tile(np.arange(1, questions + 1), len(visits))
    felt = quality[rows["call_id"] - 1] + 0.4 * (rows["role"] == "caller").to_numpy() - 0.2 * rubric
    points = np.clip(np.round(felt + random.normal(0, 0.6, len(rows))), 1, 5).astype(int)
    outcomes = (5 - points) // 2
    return rows.assign(
        rubric_id=rubric,
        assignment_id=pd.arrays.IntegerArray(
            rows.index.to_numpy() + 1, (rows["role"] == "expert").to_numpy()
        ),
        code=np.where(rubric == questions, outcomes, points),
        value=np.where(rubric == questions, np.array(OUTCOMES)[outcomes], points.astype(str)),
    )


if __name__ == "__main__":
    build_large_home(Path(sys.argv[1])).engine.dispose()

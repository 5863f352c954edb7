"""A small study whose workers' ids turn up wherever an id can, and ways to look at a home afterwards."""

import hashlib

import sqlalchemy as sa

from callgauge.db.schema import metadata, now
from callgauge.db.tables.models import estimates, model_calls, models
from study_folders import assignment, rating, turn, write_study, write_wav

WORKERS = [f"A{number}SYNTHETIC{number}Q" for number in range(4)]
PERSON = WORKERS[0]


def write_crowd_study(folder, name="pilot"):
    """Each worker makes three calls, named after them, which they and the expert e1 rate.

    The next worker's first call mentions them in its transcript, in a further column and in a turn.
    """
    calls, turns, ratings, batch = [], [], [], []
    for number in range(12):
        worker, value = WORKERS[number // 3], 1 + 2 * (number % 3)
        call, other = f"{worker}-{number}", WORKERS[number // 3 - 1] if number % 3 == 0 else "nobody"
        recording = f"audio/rec{worker.lower()}{number}.wav"
        write_wav(folder / recording, pitch=100 + 30 * value + number, seconds=0.4, seed=number)
        calls.append(
            {"call_id": call, "caller_id": worker, "task": "pizza", "recording": recording}
            | {"transcript": f"{other} told me of this", "referrer": other, "noise_db": -number}
        )
        turns.append(turn(call, "caller", 0.05, 0.35, transcript=f"=hello {other}"))
        ratings.append(rating(call, "e1", value))
        batch.append(assignment(f"3ASSIGNMENT{number:02}", worker, call, value))
    return write_study(folder, name=name, calls=calls, turns=turns, ratings=ratings, batch=batch)


def record_model(home, path, role, call_numbers):
    """The rows of a model that learned from those of the home's calls, and estimated them all."""
    rows = all_rows(home)
    (rubric,), calls = rows["rubrics"], rows["calls"]
    described = {"role": role, "level": "call", "features": "emobase", "learner": "knn", "sha256": "0"}
    estimate = {"predicted": 3, "expected": 3.5, "probabilities": {"3": 0.75, "5": 0.25}}
    with home.writing() as connection:
        model = models.insert().values(
            study_id=rubric.study_id, rubric_id=rubric.id, path=path, created_at=now()
        )
        (model_id,) = connection.execute(model, described).inserted_primary_key
        connection.execute(
            model_calls.insert(), [{"model_id": model_id, "call_id": calls[n].id} for n in call_numbers]
        )
        connection.execute(
            estimates.insert(), [{"model_id": model_id, "call_id": call.id, **estimate} for call in calls]
        )


def hashes_of(paths):
    return {hashlib.sha256(path.read_bytes()).hexdigest() for path in paths}


def stored_hashes(home, folder="recordings"):
    return {path.name for path in (home.path / "store" / folder).glob("*")}


def all_rows(home):
    with home.reading() as connection:
        return {
            name: connection.execute(sa.select(table).order_by(*table.primary_key)).all()
            for name, table in metadata.tables.items()
        }

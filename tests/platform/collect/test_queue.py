from callgauge.collect.queue import CALIBRATION_CALLS, rating_queue, usual_level
from callgauge.collect.saving import Question, save_answer
from callgauge.ingest import ingest_study
from callgauge.study.calls import find_call
from callgauge.study.filters import Filters
from study_folders import rating, turn, write_study, write_wav


def load(home, folder, calls=12, **tables):
    write_wav(folder / "a.wav", seconds=0.2)
    rows = [
        {"call_id": f"c{n}", "caller_id": f"w{n}", "task": "abc"[n % 3], "recording": "a.wav"}
        for n in range(calls)
    ]
    ingest_study(home, write_study(folder, calls=[*rows, {"call_id": "silent"}], **tables))


def names(home, ids):
    return [find_call(home, int(each)).name for each in ids]


def test_everyone_starts_with_the_same_calls_from_every_task_and_then_parts_ways(home, tmp_path):
    load(home, tmp_path / "pilot", calls=30)
    ann, bob = rating_queue(home, "Ann"), rating_queue(home, "Bob")
    assert list(ann.waiting[:CALIBRATION_CALLS]) == list(bob.waiting[:CALIBRATION_CALLS]) == ann.calibration
    assert {find_call(home, each).task for each in ann.calibration} == {"a", "b", "c"}
    assert list(ann.waiting) != list(bob.waiting)
    assert sorted(names(home, ann.waiting)) == sorted(f"c{n}" for n in range(30))


def test_the_calibration_set_outlives_new_calls_and_filters(home, tmp_path):
    load(home, tmp_path / "pilot")
    shared = rating_queue(home, "Ann").calibration
    for call in shared:
        save_answer(home, Question("pilot", "Ann", call, "quality"), 3)
    load(home, tmp_path / "pilot", calls=80)
    bob = rating_queue(home, "Bob", filters=Filters(tasks=("a",)))
    assert list(bob.waiting[:CALIBRATION_CALLS]) == shared
    assert {find_call(home, int(each)).task for each in bob.waiting[CALIBRATION_CALLS:]} == {"a"}
    ann = rating_queue(home, "Ann")
    assert ann.rated == shared
    assert not set(shared) & set(ann.waiting)


def test_then_come_calls_with_fewer_experts_and_those_they_dispute(home, tmp_path):
    load(home, tmp_path / "pilot", calls=CALIBRATION_CALLS + 4)
    agreed, disputed, once, unrated = names(home, rating_queue(home, "Ann").waiting[CALIBRATION_CALLS:])
    given = [
        rating(agreed, "e1", 3),
        rating(agreed, "e2", 3),
        rating(disputed, "e1", 1),
        rating(disputed, "e2", 5),
    ]
    load(home, tmp_path / "pilot", calls=CALIBRATION_CALLS + 4, ratings=[*given, rating(once, "e1", 3)])
    assert names(home, rating_queue(home, "Ann").waiting[CALIBRATION_CALLS:]) == [
        unrated,
        once,
        disputed,
        agreed,
    ]


def test_nobody_is_asked_to_judge_their_own_call(home, tmp_path):
    load(home, tmp_path / "pilot", calls=3)
    assert sorted(names(home, rating_queue(home, "w1").waiting)) == ["c0", "c2"]


def test_exchanges_are_asked_where_experts_rated_them_and_only_of_calls_that_have_one(home, tmp_path):
    turns = [turn("c0", "system", 0, 0.1), turn("c1", "caller", 0, 0.1)]
    load(home, tmp_path / "pilot", turns=turns, ratings=[rating("c0", "e1", 2, turn=1)])
    assert usual_level(home) == "exchange"
    assert names(home, rating_queue(home, "Ann", level="exchange").waiting) == ["c0"]

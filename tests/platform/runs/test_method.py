"""The rules that keep a score from flattering."""

import re

import numpy as np
import pytest
import sqlalchemy as sa

from callgauge import ingest_study, list_runs, run_experiment
from callgauge.db.tables.runs import examples
from callgauge_workers.errors import CallgaugeError
from media_files import recording
from study_folders import rating, turn, write_rated_calls, write_study
from synthetic_voices import vowel

KNN = {"features": "emobase2010", "learner": "knn"}


def frozen(home):
    with home.reading() as connection:
        return connection.execute(examples.select().order_by(examples.c.id)).all()


def overall(found):
    return found.results[found.results["task"].isna()].iloc[0]


def study_with_attributes(folder, labels, callers, **more):
    calls = [
        {"call_id": f"c{n:03}", "caller_id": caller, "hint": 10 * label + n % 2}
        for n, (label, caller) in enumerate(zip(labels, callers, strict=True))
    ]
    ratings = [rating(f"c{n:03}", "e1", label) for n, label in enumerate(labels)]
    return write_study(folder, toml='attributes = ["hint"]', calls=calls, ratings=ratings, **more)


def test_labels_drawn_at_random_per_caller_score_at_chance_unless_callers_are_mixed(sqlite_home, tmp_path):
    random = np.random.default_rng(0)
    calls, ratings = [], []
    for caller, label in enumerate(random.permutation([1, 2, 3, 4] * 10)):
        pitch, formants = random.uniform(90, 260), random.uniform((300, 1000, 2200), (900, 2000, 3400))
        for take in range(6):
            name = f"c{caller}-{take}"
            voice = vowel(pitch * random.uniform(0.98, 1.02), 0.4, jitter=0.01, formants=formants, seed=take)
            (tmp_path / f"{name}.wav").write_bytes(recording("wav", voice.samples))
            calls.append({"call_id": name, "caller_id": f"W{caller}", "recording": f"{name}.wav"})
            ratings.append(rating(name, "e1", label))
    ingest_study(sqlite_home, write_study(tmp_path, calls=calls, ratings=ratings))

    apart = run_experiment(sqlite_home, features="emobase2010", learner="forest", folds=5)
    mixed = run_experiment(sqlite_home, features="emobase2010", learner="forest", folds=5, group_by="none")
    assert overall(apart).accuracy < 0.4
    assert not overall(apart).beats_baseline
    assert overall(mixed).accuracy > 0.75
    assert any("not grouped" in note for note in mixed.notes)
    assert not any("flatter" in note for note in apart.notes)


def test_no_caller_is_in_two_folds_and_folds_shrink_to_the_callers(home, tmp_path):
    ingest_study(home, write_rated_calls(tmp_path, callers=6))
    found = run_experiment(home, role="expert", **KNN)
    assert len({(row.person, row.fold) for row in frozen(home)}) == 6
    assert overall(found).folds == 6
    assert any("Too few callers for 10 folds" in note for note in found.notes)


def test_a_study_that_names_no_callers_is_grouped_by_call_and_says_so(sqlite_home, tmp_path):
    ingest_study(sqlite_home, study_with_attributes(tmp_path, [1, 2] * 6, [""] * 12))
    found = run_experiment(sqlite_home, features="attributes", learner="tree")
    assert overall(found).group_by == "call"
    assert any("names no callers" in note for note in found.notes)


def test_a_rare_class_is_scored_and_named(sqlite_home, tmp_path):
    ingest_study(sqlite_home, study_with_attributes(tmp_path, [1, 2] * 6 + [5], range(13)))
    found = run_experiment(sqlite_home, features="attributes", learner="tree")
    assert (overall(found).n, overall(found).recalls["5"], overall(found).rare_classes) == (13, 0, ["5"])


def test_a_run_whose_cells_are_all_skipped_fails_with_the_reason(sqlite_home, tmp_path):
    ingest_study(sqlite_home, study_with_attributes(tmp_path, [1] * 6 + [5], range(7)))
    with pytest.raises(CallgaugeError, match="a training fold has only one class"):
        run_experiment(sqlite_home, features="attributes", learner="tree")
    assert list_runs(sqlite_home)[["status", "cells_scored", "cells"]].to_numpy().tolist() == [
        ["failed", 0, 1]
    ]


def test_a_learning_curve_adds_nothing_to_the_count_of_cells(sqlite_home, tmp_path):
    ingest_study(sqlite_home, study_with_attributes(tmp_path, [1, 2] * 10, range(20)))
    run_experiment(sqlite_home, features="attributes", learner="tree", folds=2, learning_curve=True)
    assert list_runs(sqlite_home)[["cells_scored", "cells_done", "cells"]].to_numpy().tolist() == [[1, 1, 1]]


def test_a_run_whose_calls_give_no_features_says_why_they_do_not(sqlite_home, tmp_path, cli):
    ingest_study(sqlite_home, write_rated_calls(tmp_path, seconds=0.02))
    result = cli("run", "--features", "emobase2010", "--learner", "knn", "--role", "expert", "--workers", 1)
    assert result.exit_code == 1
    assert re.search(r"gave no emobase2010 \(12\): .*short", result.stderr)


def test_ties_are_left_out_and_counted(sqlite_home, tmp_path):
    calls = [{"call_id": f"c{n}", "caller_id": n, "hint": ("low", "high")[n % 2]} for n in range(9)]
    ratings = [rating(f"c{n}", "e1", "AB"[n % 2], rubric="state") for n in range(9)]
    ratings.append(rating("c0", "e2", "B", rubric="state"))
    rubrics = {"state": {"labels": ["A", "B"]}}
    folder = write_study(
        tmp_path, toml='attributes = ["hint"]', rubrics=rubrics, calls=calls, ratings=ratings
    )
    ingest_study(sqlite_home, folder)
    found = run_experiment(sqlite_home, features="attributes", learner="tree")
    assert (overall(found).n, overall(found).accuracy, found.targets["ties"][0]) == (8, 1, 1)


@pytest.fixture
def dialog(sqlite_home, tmp_path):
    spoken = [("system", 0, 1), ("caller", 2, 3), ("system", 3.5, 4), ("caller", 5, 6), ("system", 7, 8)]
    ratings = [rating("c1", "e1", 2), rating("c1", "e2", 3), rating("c1", "e1", 5, turn=4)]
    ratings.append(rating("c1", "e1", 1, turn=3))
    folder = write_study(
        tmp_path,
        toml='attributes = ["hint"]',
        calls=[{"call_id": "c1", "hint": 1}],
        turns=[turn("c1", *each) for each in spoken],
        ratings=ratings,
    )
    ingest_study(sqlite_home, folder)
    return sqlite_home


@pytest.mark.parametrize(
    ("level", "expected"),
    [
        ("call", [(0, None, 3, 2.5)]),
        ("turn", [(2, 3, 3, 2.5), (5, 6, 5, 5)]),
        ("exchange", [(0, 2, 3, 2.5), (3.5, 5, 1, 1), (7, None, 3, 2.5)]),
    ],
)
def test_spans_inherit_their_calls_label_unless_they_have_their_own(dialog, level, expected):
    with pytest.raises(CallgaugeError, match="too few calls"):
        run_experiment(dialog, features="attributes", learner="tree", level=level)
    assert [(row.start, row.end, row.label, row.mean) for row in frozen(dialog)] == expected


def test_a_dropped_label_is_gone_and_a_label_that_no_rubric_has_is_refused(sqlite_home, tmp_path):
    ingest_study(sqlite_home, write_rated_calls(tmp_path, callers=9))
    found = run_experiment(sqlite_home, role="expert", drop_label=5, **KNN)
    assert overall(found).n == 12
    with sqlite_home.reading() as connection:
        assert set(connection.scalars(sa.select(examples.c.label))) == {1, 3}
    with pytest.raises(CallgaugeError, match="'9'"):
        run_experiment(sqlite_home, drop_label=9, **KNN)


def test_a_learning_curve_trains_on_more_and_more_callers(sqlite_home, tmp_path):
    ingest_study(sqlite_home, study_with_attributes(tmp_path, [1, 2, 3, 4] * 20, np.arange(80) // 2))
    found = run_experiment(sqlite_home, features="attributes", learner="tree", learning_curve=True, folds=5)
    assert found.learning_curve["training_spans"].tolist() == [8, 16, 32, 48, 64]
    assert found.learning_curve["accuracy"].iloc[-1] == overall(found).accuracy == 1
    assert len(found.results) == 1

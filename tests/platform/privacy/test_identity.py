"""One person under several ids is one person to folds, export and forget."""

import random
import subprocess

import pytest

from callgauge import CallgaugeError, export_study, forget_person, ingest_study, remove_study, run_experiment
from callgauge.ingest.ledger.history import kept_ledgers, read_ledger
from crowd_study import hashes_of, stored_hashes
from stored_study import stored
from study_folders import assignment, rating, write_study, write_wav


def holders(folder, text):
    return subprocess.run(["grep", "-rliF", text, folder], capture_output=True, text=True).stdout.split()


def ledgers_as_text(home):
    """They are compressed, so no search of the files would find an id in them."""
    with home.reading() as connection:
        ledgers = [read_ledger(connection, ingest) for ingest in kept_ledgers(connection, 1)]
    return "".join(
        frame.to_csv() for each in ledgers for frame in (each.files, each.media, *each.rows.values())
    ).lower()


@pytest.mark.parametrize("leak", ["named in ratings", "spelled twice", "one recording", "a column of ids"])
def test_labels_that_are_arbitrary_for_each_caller_score_at_chance(sqlite_home, tmp_path, leak):
    """Each voice has an attribute of its own, so a caller on both sides of a fold gives the label away."""
    draw, calls, ratings = random.Random(0), [], []
    for voice in range(45):
        label, traits = voice % 3 + 1, {f"x{n}": draw.random() for n in range(4)}
        for take in range(4):
            call, worker = f"c{voice}-{take}", f"W{voice}"
            ids = {
                "named in ratings": {},
                "spelled twice": {"caller_id": [worker, worker.lower(), f"W {voice}", f"w {voice}"][take]},
                "one recording": {"caller_id": call, "recording": f"{voice}.wav"},
                "a column of ids": {"Participant id": worker},
            }[leak]
            calls.append({"call_id": call, **ids, **traits})
            ratings.append(
                rating(call, worker, label, role="caller") if not ids else rating(call, "e1", label)
            )
        if leak == "one recording":
            write_wav(tmp_path / f"s/{voice}.wav", seconds=0.05, seed=voice)
    ingest_study(
        sqlite_home, write_study(tmp_path / "s", toml='attributes = "x*"', calls=calls, ratings=ratings)
    )

    def accuracy(**options):
        return (
            run_experiment(
                sqlite_home, features="attributes", learner="tree", level="call", folds=5, **options
            )
            .results["accuracy"]
            .iloc[0]
        )

    assert accuracy() < 0.5 < 0.7 < accuracy(group_by="none")


@pytest.fixture
def two_ids(tmp_path):
    """P44 is W0044 to the marketplace, and made c1 and c2. P45 is W0045."""
    calls = [
        {"call_id": f"c{n}", "caller_id": f"P{who}", "recording": f"c{n}.wav", "Participant id": f"10{who}"}
        for n, who in ((1, 44), (2, 44), (3, 45))
    ]
    calls[2]["transcript"] = "P44 and w0044 sent me"
    for n in (1, 2, 3):
        write_wav(tmp_path / f"study/c{n}.wav", seconds=0.1, seed=n)
    batch = [assignment("A1", "W0044", "c1", 4), assignment("A3", "W0045", "c3", 2)]
    return write_study(
        tmp_path / "study", calls=calls, batch=batch, ratings=[rating("c3", "w 0044", 3, role="crowd")]
    )


@pytest.mark.parametrize("typed", ["W0044", "p44", "1044"])
def test_forget_takes_all_that_is_theirs_under_any_of_their_ids(sqlite_home, two_ids, typed):
    home = sqlite_home
    ingest_study(home, two_ids)
    (home.path / "tmpab12cd34").mkdir()
    (home.path / "tmpab12cd34/callgauge.db").write_text("what a killed restore left of W0044")
    erasure = forget_person(home, typed)
    assert (erasure.calls, erasure.recordings, erasure.ratings) == (2, 2, 2)
    for _ in ("forgotten", "and ingested again"):
        assert stored(home, "ratings", "rater") == ["W0045"]
        assert stored_hashes(home) == hashes_of([two_ids / "c3.wav"])
        assert holders(home.path, "W0044") == holders(home.path, "P44 ") == []
        assert not any(each in ledgers_as_text(home) for each in ("w0044", "w 0044", "p44", ": 1044"))
        assert not ingest_study(home, two_ids).changes_anything


def test_export_gives_all_of_a_persons_ids_one_pseudonym(sqlite_home, two_ids, tmp_path):
    ingest_study(sqlite_home, two_ids)
    export_study(sqlite_home, tmp_path / "out")
    assert not any(holders(tmp_path / "out", each) for each in ("W0044", "P44", ",1044"))
    first_call = (tmp_path / "out/calls.csv").read_text().splitlines()[1].split(",")
    assert first_call[1] == first_call[-1]
    assert (tmp_path / "out/ratings.csv").read_text().count(first_call[1]) == 2


@pytest.mark.parametrize(("role", "left"), [("caller", [("c2", "3")]), ("rater", [("c1", "4")]), ("any", [])])
def test_a_number_that_a_caller_and_an_expert_share_is_not_taken_for_one_person(
    sqlite_home, tmp_path, role, left
):
    calls = [{"call_id": "c1", "caller_id": "3"}, {"call_id": "c2", "caller_id": "5"}]
    folder = write_study(tmp_path / "s", calls=calls, ratings=[rating("c1", "4", 1), rating("c2", "3", 1)])
    ingest_study(sqlite_home, folder)
    with pytest.raises(CallgaugeError, match="may be different people"):
        forget_person(sqlite_home, "3")
    forget_person(sqlite_home, "3", role=role)
    assert not ingest_study(sqlite_home, folder).changes_anything
    names = dict(stored(sqlite_home, "calls", "id name"))
    assert [(names[call], rater) for call, rater in stored(sqlite_home, "ratings", "call_id rater")] == left


def test_a_strangers_call_in_a_new_study_may_have_a_forgotten_calls_name(sqlite_home, tmp_path):
    old = write_study(tmp_path / "old", calls=[{"call_id": "1", "caller_id": "W0044"}])
    ingest_study(sqlite_home, old)
    forget_person(sqlite_home, "W0044")
    remove_study(sqlite_home, "pilot")
    assert (
        ingest_study(sqlite_home, write_study(tmp_path / "new", ratings=[rating("1", "e1", 3)])).added[
            "calls"
        ]
        == 1
    )


def test_a_study_with_exact_ids_keeps_the_lookalike(sqlite_home, tmp_path):
    calls = [{"call_id": "c1", "caller_id": "aB3x"}, {"call_id": "c2", "caller_id": "Ab3x"}]
    folder = write_study(tmp_path / "s", toml="exact_ids = true", calls=calls)
    ingest_study(sqlite_home, folder)
    forget_person(sqlite_home, "aB3x")
    ingest_study(sqlite_home, folder)
    assert stored(sqlite_home, "calls", "name caller") == [("c2", "Ab3x")]


def test_a_call_that_later_proves_to_be_a_forgotten_persons_goes(sqlite_home, tmp_path):
    calls = [{"call_id": call, "caller_id": "P44"} for call in ("c1", "c2")]
    ingest_study(sqlite_home, write_study(tmp_path / "s", calls=calls, ratings=[rating("c1", "e1", 3)]))
    forget_person(sqlite_home, "W0044")
    report = ingest_study(
        sqlite_home, write_study(tmp_path / "s", batch=[assignment("A1", "W0044", "c1", 4)])
    )
    assert "forgotten person's" in report.notes[-1]
    assert stored(sqlite_home, "calls", "name") == stored(sqlite_home, "withdrawn_ratings", "call") == []
    assert "p44" not in ledgers_as_text(sqlite_home)

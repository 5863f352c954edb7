"""What was entered, run or trained stays with its call and rubric, whatever they come to be called."""

import json

import pytest

from callgauge import (
    Home,
    agreement,
    export_study,
    forget_person,
    ingest_study,
    remove_batch,
    run_experiment,
    run_results,
    undo_ingest,
)
from callgauge.db.tables.ratings import ratings
from callgauge.study.studies import find_study
from crowd_study import PERSON, record_model, write_crowd_study
from stored_study import by_names, counted, stored
from study_folders import CALLER_BATCH, assignment, rating, write_study, write_table, write_wav

CROWD = CALLER_BATCH.replace('role = "caller"', 'role = "crowd"\nsystem_version = "Input.version"')


def bare(folder, pitches, **tables):
    write_study(folder, **tables)
    settings = folder / "study.toml"
    settings.write_text('call_per_recording = true\npaths = "{system_version}/*"\n' + settings.read_text())
    for name, pitch in pitches.items():
        write_wav(folder / f"{name}.wav", pitch=pitch, seconds=0.1)
    return folder


def enter(home, call, code):
    ids = {"call_id": dict(stored(home, "calls", "name id"))[call], "rubric_id": 1}
    with home.writing() as connection:
        connection.execute(
            ratings.insert().values(**ids, rater="ann", role="expert", value=str(code), code=code)
        )


def test_an_entered_rating_stays_with_its_recording_when_a_second_version_comes_and_goes(home, tmp_path):
    ingest_study(home, bare(tmp_path / "s", {"v1/c1": 100}))
    enter(home, "c1", 2)
    assert (
        "The id of 1 call changes: c1 becomes v1/c1."
        in ingest_study(home, bare(tmp_path / "s", {"v2/c1": 200})).effects
    )
    assert (stored(home, "calls", "name"), counted(home)) == (["v1/c1", "v2/c1"], {"v1/c1": [2]})
    enter(home, "v2/c1", 5)
    undo_ingest(home)
    assert counted(home) == {"c1": [2], "v2/c1": [5]}
    ingest_study(home, tmp_path / "s")
    (tmp_path / "s/v2").rename(tmp_path / "s/new")
    ingest_study(home, tmp_path / "s")
    assert stored(home, "calls", "name system_version") == [("v1/c1", "v1"), ("new/c1", "new")]
    assert counted(home) == {"v1/c1": [2], "new/c1": [5]}


def test_a_recording_that_takes_the_place_of_another_versions_is_another_call(sqlite_home, tmp_path):
    ingest_study(sqlite_home, bare(tmp_path / "s", {"v1/c1": 100}))
    enter(sqlite_home, "c1", 2)
    (tmp_path / "s/v1/c1.wav").unlink()
    ingest_study(sqlite_home, bare(tmp_path / "s", {"v2/c1": 200}))
    assert stored(sqlite_home, "calls", "name recording_id") == [("v1/c1", 1), ("v2/c1", 2)]
    assert counted(sqlite_home) == {"v1/c1": [2]}


def test_a_forgotten_call_does_not_return_under_a_new_id(sqlite_home, tmp_path):
    folder = bare(tmp_path / "s", {"v1/c1": 100}, ratings=[rating("c1", PERSON, 3, role="caller")])
    (folder / "v1/c1.vtt").write_text("WEBVTT\n\n00:00.000 --> 00:00.100\n<v Caller>I live in Leeds\n")
    ingest_study(sqlite_home, folder)
    forget_person(sqlite_home, PERSON)
    ingest_study(sqlite_home, bare(folder, {"v2/c1": 200}))
    assert (stored(sqlite_home, "calls", "name"), stored(sqlite_home, "turns", "id")) == (["v2/c1"], [])


def test_a_table_that_does_not_say_which_namesake_it_means_is_named(sqlite_home, tmp_path):
    folder = bare(tmp_path / "s", {"v1/c1": 100, "v2/c1": 200}, ratings=[rating("c1", "e1", 3)])
    assert "such as v1/c1" in " ".join(ingest_study(sqlite_home, folder).notes)


def test_an_entered_rating_stays_with_its_version_of_an_item(sqlite_home, tmp_path):
    rows = [assignment(f"A{n}", f"w{n}", "d1", n, **{"Input.version": f"v{n}"}) for n in (1, 2)]
    folder = write_study(tmp_path / "s", toml=CROWD)
    write_table(folder / "Batch_1.csv", rows[1:])
    ingest_study(sqlite_home, folder)
    enter(sqlite_home, "d1", 5)
    write_table(folder / "Batch_2.csv", rows[:1])
    ingest_study(sqlite_home, folder)
    assert counted(sqlite_home) == {"v1/d1": [1], "v2/d1": [2, 5]}


def chats(folder, *openings):
    lines = [json.dumps({"messages": [{"role": "user", "content": text}]}) for text in openings]
    (write_study(folder) / "chats.jsonl").write_text("\n".join(lines))
    return folder


def test_an_entered_rating_follows_its_chat_to_another_line(home, tmp_path):
    ingest_study(home, chats(tmp_path / "s", "one", "two"))
    enter(home, "chats-1", 1)
    enter(home, "chats-2", 2)
    ingest_study(home, chats(tmp_path / "s", "zero", "one", "two"))
    assert counted(home) == {"chats-2": [1], "chats-3": [2]}
    ingest_study(home, chats(tmp_path / "s", "two"))
    assert counted(home) == {"chats-2": [1], "chats-1": [2]}
    undo_ingest(home)
    assert counted(home) == {"chats-2": [1], "chats-3": [2]}
    assert sorted(stored(home, "calls", "name")) == ["chats-1", "chats-2", "chats-3"]


def test_two_folders_namesakes_are_two_calls_in_any_order_and_a_copy_is_none(sqlite_home, tmp_path):
    home, other = sqlite_home, Home(tmp_path / "other")
    folders = [bare(tmp_path / f"week{n}", {"c1": 100 * n}, ratings=[rating("c1", "e1", n)]) for n in (1, 2)]
    ingest_study(home, folders[0])
    alone = by_names(home)
    ingest_study(home, folders[1])
    assert counted(home) == {"week1/c1": [1], "week2/c1": [2]}
    for folder in (folders[1], folders[0], folders[1]):
        ingest_study(other, folder)
    assert by_names(other) == by_names(home)
    other.engine.dispose()
    remove_batch(home, str(folders[1]))
    assert by_names(home) == alone
    ingest_study(home, folders[0].rename(tmp_path / "moved"))
    assert by_names(home) == alone


def test_two_folders_chats_add_up(sqlite_home, tmp_path):
    for week in ("week1", "week2"):
        ingest_study(sqlite_home, chats(tmp_path / week, f"hello from {week}"))
    assert stored(sqlite_home, "calls", "name") == ["week1/chats-1", "week2/chats-1"]


def test_a_renamed_rubric_keeps_its_results_and_forget_still_lists_its_models(home, tmp_path):
    folder = write_crowd_study(tmp_path / "study")
    ingest_study(home, folder)
    before = run_experiment(home, features="emobase2010", learner="knn", level="call", role="expert", folds=2)
    record_model(home, "all.model", "expert", range(12))
    for file in (*folder.glob("*.csv"), folder / "study.toml"):
        text = (
            file.read_text().replace(",quality,", ",overall,").replace("rubrics.quality", "rubrics.overall")
        )
        file.write_text(text.replace("quality =", "overall ="))
    report = ingest_study(home, folder)
    assert report.stale_runs == [1]
    assert "Rubrics withdrawn: quality. New are: overall." in report.effects
    assert run_results(home).results["accuracy"].equals(before.results["accuracy"])
    with home.reading() as connection:
        assert [each.name for each in find_study(connection).rubrics] == ["overall"]
    export_study(home, tmp_path / "out")
    assert forget_person(home, PERSON).models_to_retrain == ["all.model"]
    # The run's labels were these experts' ratings, under the rubric's old name.
    for expert in {rater for rater, role in stored(home, "ratings", "rater role") if role == "expert"}:
        forget_person(home, expert, role="rater")
    assert not stored(home, "examples", "id")


@pytest.mark.parametrize("order", [(1, 2), (2, 1)])
def test_a_raters_first_rating_is_the_first_submitted(home, tmp_path, order):
    def work(worker, call, value, day):
        more = {"SubmitTime": f"2026-03-0{day} 10:00:00", "Input.version": "v1"}
        return assignment(f"{worker}{call}{value}", worker, call, value, **more)

    batches = {
        1: [work("w1", "c1", 1, 2), work("w1", "c2", 5, 2)],
        2: [
            work(worker, call, value, 1) for worker in ("w1", "w2") for call, value in (("c1", 4), ("c2", 2))
        ],
    }
    folder = write_study(tmp_path / "s", toml=CROWD)
    for number in order:
        write_table(folder / f"Batch_{number}.csv", batches[number])
        ingest_study(home, folder)
    assert agreement(home).filter(like="alpha").iloc[0, 0] == 1


@pytest.mark.parametrize("blank", ["<NA>", ".", "\\N"])
def test_no_programs_word_for_a_blank_rejects_an_assignment(sqlite_home, tmp_path, blank):
    row = assignment("A1", "w1", "c1", 4, status="Submitted", Approve=blank, Reject=blank)
    ingest_study(sqlite_home, write_study(tmp_path / "s", batch=[row]))
    assert counted(sqlite_home) == {"c1": [4]}


@pytest.mark.parametrize("moved", [False, True])
def test_a_file_that_is_there_outranks_one_that_has_left(sqlite_home, tmp_path, moved):
    def batch(value, task):
        return [assignment("A1", "w1", "c1", value, **{"Input.task": task})]

    toml = CALLER_BATCH.replace('role = "caller"', 'role = "caller"\ntask = "Input.task"')
    folder = write_study(tmp_path / "s", toml=toml, calls=[{"call_id": "c1"}])
    write_table(folder / "Batch_9.csv", batch(2, "piza"))
    ingest_study(sqlite_home, folder)
    folder = folder.rename(tmp_path / "a") if moved else folder
    (folder / "Batch_9.csv").unlink()
    write_table(folder / "Batch_1.csv", batch(5, "pizza"))
    ingest_study(sqlite_home, folder)
    assert (counted(sqlite_home), stored(sqlite_home, "calls", "task")) == ({"c1": [5]}, ["pizza"])
    write_table(folder / "Batch_9.csv", batch(2, "piza"))
    ingest_study(sqlite_home, folder)
    assert counted(sqlite_home) == {"c1": [2]}


def test_a_rejection_in_a_file_that_has_left_gives_way_to_an_approval(sqlite_home, tmp_path):
    rejected = assignment("A1", "w1", "c1", 4, status="Rejected", RejectionTime="2026-03-02 10:00:00")
    folder = write_study(tmp_path / "s", batch=[rejected])
    ingest_study(sqlite_home, folder)
    (folder / "Batch_1.csv").unlink()
    write_table(folder / "Batch_0.csv", [assignment("A1", "w1", "c1", 4, status="Approved")])
    ingest_study(sqlite_home, folder)
    assert counted(sqlite_home) == {"c1": [4]}

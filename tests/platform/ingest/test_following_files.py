"""A file's rows follow the file, and what an ingest replaces is said in words."""

import shutil

import pytest

from callgauge import CallgaugeError, Home, ingest_study, remove_batch, withdrawn_ratings
from callgauge.db.tables.ingests import ingests
from callgauge.ingest import study as ingesting
from callgauge.ingest.uploads.loading import load_upload
from callgauge.ratings.exclusions import exclude_rater
from crowd_study import hashes_of
from released import BEHAVIORS, ETS, unpack
from stored_study import by_names, stored
from study_folders import CALLER_BATCH, QUALITY, assignment, rating, turn, write_study, write_table, write_wav

SHEETS = """
[[batches]]
files = "sheet*"
role = "expert"
call = "clip"
rater = "name"
ratings = { quality = "q" }
"""


def twelve(rater="03", **more):
    return [rating(f"c{n}", rater, n % 5 + 1, **more) for n in range(12)]


def heard(home):
    hashes = dict(stored(home, "recordings", "id sha256"))
    return {hashes[key] for key in stored(home, "calls", "recording_id")}


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        ({"ratings": twelve("3")}, "12 ratings of quality, by 03."),
        ({"ratings": twelve(role="crowd")}, "role changes from expert to crowd in 12 ratings"),
        (
            {"ratings": twelve(rubric="overall"), "rubrics": {"overall": {"scale": [1, 5]}}},
            "withdrawn: quality. New are: overall",
        ),
        (
            {"ratings": twelve(), "rubrics": {"quality": {"scale": [1, 7]}}},
            "from scale 1 to 5 to scale 1 to 7",
        ),
    ],
)
@pytest.mark.parametrize("second", ["study", "a copy"])
def test_an_edit_doubles_nothing_and_the_preview_says_what_it_replaces(
    sqlite_home, tmp_path, edit, said, second
):
    ingest_study(sqlite_home, write_study(tmp_path / "study", ratings=twelve()))
    folder = write_study(tmp_path / second, **edit)
    assert said in "\n".join(ingest_study(sqlite_home, folder, dry_run=True).summary())
    ingest_study(sqlite_home, folder)
    assert len(stored(sqlite_home, "ratings", "id")) == 12
    assert stored(sqlite_home, "rubrics", "name") == list(edit.get("rubrics", QUALITY))


def test_a_withdrawn_rating_is_kept_on_record_and_comes_back(sqlite_home, tmp_path):
    home, calls = sqlite_home, [{"call_id": "c0", "task": "pizza"}]
    ingest_study(home, write_study(tmp_path / "s", calls=calls, ratings=twelve()))
    before = by_names(home)
    report = ingest_study(
        home, write_study(tmp_path / "s", calls=[{"call_id": "c0", "task": ""}], ratings=twelve()[:11])
    )
    assert (report.withdrawn["ratings"], report.withdrawn["calls"]) == (1, 1)
    assert set(stored(home, "calls", "task")) == {None}
    assert stored(home, "ratings", "id") == list(range(1, 12))
    assert withdrawn_ratings(home)[["call", "rater", "value"]].values.tolist() == [["c11", "03", "2"]]
    ingest_study(home, write_study(tmp_path / "s", calls=calls, ratings=twelve()))
    assert by_names(home) == before


def test_an_exclusion_follows_a_rater_whom_a_spreadsheet_has_respelled(sqlite_home, tmp_path):
    ingest_study(sqlite_home, write_study(tmp_path / "s", ratings=twelve()))
    exclude_rater(sqlite_home, "03", "too fast")
    ingest_study(sqlite_home, write_study(tmp_path / "s", ratings=twelve("3")))
    assert stored(sqlite_home, "rater_exclusions", "rater") == ["3"]


def test_namesakes_in_two_folders_or_uploads_add_up_and_a_later_upload_replaces(sqlite_home, tmp_path):
    for rater in ("e1", "e2"):
        ingest_study(sqlite_home, write_study(tmp_path / rater, ratings=twelve(rater)))
    for number, rows in enumerate([twelve("e3"), twelve("e4"), twelve("e3")[:10]]):
        upload = write_study(sqlite_home.path / "uploads" / str(number), ratings=rows)
        load_upload(sqlite_home, upload, (upload / "study.toml").read_text(), dry_run=False)
    raters = stored(sqlite_home, "ratings", "rater")
    assert [raters.count(f"e{n}") for n in range(1, 5)] == [12, 12, 10, 12]
    with pytest.raises(CallgaugeError, match=r"Give --batch one of: .*e1/ratings\.csv"):
        remove_batch(sqlite_home, "ratings.csv")


def test_sources_that_disagree_are_shown_and_removing_one_restores_the_other(sqlite_home, tmp_path):
    folder = write_study(tmp_path / "s", toml=SHEETS)
    write_table(folder / "sheet1.csv", [{"clip": "c1", "name": "Ann", "q": 2}])
    ingest_study(sqlite_home, folder)
    (folder / "sheet1.csv").unlink()
    write_table(folder / "sheet2.csv", [{"clip": "c1", "name": "ann", "q": 5}])
    warnings = list(ingest_study(sqlite_home, folder).warnings())
    assert "quality of c1 by Ann: 5 (sheet2.csv, row 2) stands, and not 2 (sheet1.csv, row 2)" in warnings[-1]
    assert remove_batch(sqlite_home, "sheet2.csv").restored_ratings == 1
    assert stored(sqlite_home, "ratings", "id code") == [(1, 2)]


def test_a_corrupt_copy_and_a_batch_of_another_study_cost_no_recording(sqlite_home, tmp_path):
    mapping = CALLER_BATCH.replace(
        'role = "caller"', 'role = "crowd"\nrecording = "Input.audio"\ntask = "Input.task"'
    )

    def folder(name, pitch):
        row = assignment(name, name, "1", 3, **{"Input.audio": "1.wav", "Input.task": name})
        write_table(tmp_path / name / f"Batch_{name}.csv", [row])
        write_wav(tmp_path / name / "1.wav", pitch=pitch, seconds=0.1)
        return write_study(tmp_path / name, toml=mapping)

    ingest_study(sqlite_home, folder("right", 100))
    good, before = hashes_of([tmp_path / "right/1.wav"]), by_names(sqlite_home)
    (tmp_path / "right/1.wav").write_text("not sound")
    assert (
        "stored recording stays"
        in ingest_study(sqlite_home, tmp_path / "right").failed_recordings[0]["reason"]
    )
    assert heard(sqlite_home) == good
    report = ingest_study(sqlite_home, folder("wrong", 200))
    assert "The recording of 1 call is replaced: 1." in report.effects
    assert set(report.conflicts["what"]) == {"the task", "the recording"}
    remove_batch(sqlite_home, "Batch_wrong")
    assert by_names(sqlite_home) == before
    assert set(sqlite_home.store.names("recordings/")) == good


def test_an_unchanged_folder_is_not_parsed_and_gives_the_same_warnings(sqlite_home, tmp_path, monkeypatch):
    rows = [rating("c1", "e1", 9), rating("c1", "e1", 2), rating("c1", "e2", 8)]
    folder = write_study(tmp_path / "s", calls=[{"call_id": "c1", "recording": "c1.wav"}], ratings=rows)
    write_wav(folder / "c1.wav", seconds=0.1)
    first = ingest_study(sqlite_home, folder)
    with monkeypatch.context() as patch:
        patch.setattr(ingesting, "read_tables", None)
        again = ingest_study(sqlite_home, folder)
    assert (list(again.warnings()), again.excluded) == (list(first.warnings()), {"off the scale": 1})
    assert again.added == dict.fromkeys(first.added, 0)
    shutil.rmtree(sqlite_home.path / "store/recordings")
    ingest_study(sqlite_home, folder)
    assert len(sqlite_home.store.names("recordings/")) == 1


def test_an_ingest_that_another_overtakes_loses_neither(home, tmp_path, monkeypatch):
    gather = ingesting.gather_recordings

    def meanwhile(*arguments):
        monkeypatch.undo()
        ingest_study(home, write_study(tmp_path / "other", ratings=twelve("e2")))
        return gather(*arguments)

    monkeypatch.setattr(ingesting, "gather_recordings", meanwhile)
    ingest_study(home, write_study(tmp_path / "s", ratings=twelve("e1")))
    assert len(stored(home, "ratings", "id")) == 24


def test_a_judges_decimal_is_a_score_and_no_code(sqlite_home, tmp_path):
    rows = [rating("c1", f"m{n}", value, role="model") for n, value in enumerate(["3.25", "5.4", "6"])]
    ingest_study(sqlite_home, write_study(tmp_path / "s", ratings=rows))
    assert stored(sqlite_home, "ratings", "score code excluded") == [
        (3.25, None, None),
        (5.4, None, None),
        (None, None, "off the scale"),
    ]


def test_turns_beyond_their_recording_are_refused_with_the_likely_cause(sqlite_home, tmp_path):
    folder = write_study(
        tmp_path / "s",
        calls=[{"call_id": "c1", "recording": "c1.wav"}],
        turns=[turn("c1", "caller", 100, 900)],
    )
    write_wav(folder / "c1.wav")
    with pytest.raises(CallgaugeError, match=r"turns\.csv, row 2: turn 1 .* milliseconds"):
        ingest_study(sqlite_home, folder)


def test_the_first_releases_home_is_unchanged_by_its_folders_and_then_follows_them(tmp_path):
    unpack(tmp_path)
    home = Home(tmp_path / "home")
    before = [stored(home, table, "id") for table in ("calls", "turns", "ratings", "checks")]
    named, stale = by_names(home), stored(home, "runs", "stale")
    for name in (ETS, BEHAVIORS):
        report = ingest_study(home, tmp_path / "studies" / name)
        assert (report.changes_anything, report.ingest, report.stale_runs) == (False, None, [])
    assert [stored(home, table, "id") for table in ("calls", "turns", "ratings", "checks")] == before
    assert (by_names(home), stored(home, "runs", "stale")) == (named, stale)
    table = tmp_path / "studies" / BEHAVIORS / "ratings.csv"
    table.write_text("".join(table.read_text().splitlines(keepends=True)[:-1]))
    assert ingest_study(home, table.parent).withdrawn["ratings"] == 1
    home.engine.dispose()


def test_rows_from_before_there_were_ledgers_give_way_to_edits_and_not_to_another_folder(
    sqlite_home, tmp_path
):
    home, calls = sqlite_home, [{"call_id": f"c{n}", "task": "pizza"} for n in range(2)]
    ingest_study(home, write_study(tmp_path / "a", calls=calls, ratings=twelve()))
    ingest_study(home, write_study(tmp_path / "b", ratings=twelve("e2")))
    with home.writing() as connection:
        connection.execute(ingests.delete())
    edited = [rating("c0", "3", ""), *twelve("3")[1:]]
    ingest_study(
        home, write_study(tmp_path / "a", calls=[calls[0], {"call_id": "c1", "task": ""}], ratings=edited)
    )
    assert sorted(stored(home, "ratings", "rater")) == ["3"] * 11 + ["e2"] * 12
    assert stored(home, "calls", "task")[:2] == ["pizza", None]

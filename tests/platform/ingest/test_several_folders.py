"""Folders and uploads that reuse each other's names and ids lose nothing, in whatever order they come."""

from itertools import permutations

import pytest

from callgauge import Home, forget_person, ingest_study, rubric_means, undo_ingest
from callgauge.ingest.uploads.loading import load_upload
from stored_study import by_names, stored
from study_folders import CALLER_BATCH, assignment, rating, turn, write_study, write_wav

CALLS = [f"c{number}" for number in range(3)]
BOTH = sorted(f"{version}/{call}" for version in ("v1", "v2") for call in CALLS)


def upload(home, folder):
    load_upload(home, folder, (folder / "study.toml").read_text(), dry_run=False)


def rated(folder, version, value, callers="p"):
    calls = [{"call_id": call, "caller_id": callers + call, "system_version": version} for call in CALLS]
    return write_study(folder, calls=calls, ratings=[rating(call, "e", value) for call in CALLS])


def means(home):
    return rubric_means(home, "system_version").set_index("group")["mean"].to_dict()


@pytest.mark.parametrize("order", [(0, 1, 0), (1, 0, 1)])
def test_an_id_that_two_folders_give_to_two_versions_is_two_calls(sqlite_home, tmp_path, order):
    weeks = rated(tmp_path / "week1", "v1", 1), rated(tmp_path / "week2", "v2", 4)
    reports = [ingest_study(sqlite_home, weeks[at]) for at in order]
    assert means(sqlite_home) == {"v1": 1, "v2": 4} and not reports[-1].changes_anything
    assert sorted(stored(sqlite_home, "calls", "name")) == BOTH
    undo_ingest(sqlite_home)
    assert stored(sqlite_home, "calls", "name") == CALLS


def test_a_copy_that_corrects_the_version_replaces_the_original(sqlite_home, tmp_path):
    for name, version in (("a", "v1"), ("b", "v2")):
        ingest_study(sqlite_home, rated(tmp_path / name, version, 1))
    assert means(sqlite_home) == {"v2": 1} and stored(sqlite_home, "calls", "name") == CALLS


@pytest.mark.parametrize("is_copy", [False, True])
@pytest.mark.parametrize("evidence", ["turns", "recordings", "ids of files"])
def test_unrated_calls_are_told_apart_by_what_was_said(sqlite_home, tmp_path, evidence, is_copy):
    for number, version in enumerate(("v1", "v2")):
        folder, change = tmp_path / version, 0 if is_copy else number
        calls = [{"call_id": call, "system_version": version} for call in CALLS]
        if evidence == "turns":
            write_study(folder, calls=calls, turns=[turn(call, "caller", change, 2) for call in CALLS])
        else:
            column = "recording" if evidence == "recordings" else "call_id"
            write_study(folder, calls=[row | {column: f"{row['call_id']}.wav"} for row in calls])
            for at, call in enumerate(CALLS):
                write_wav(folder / f"{call}.wav", pitch=100 + at + 50 * change, seconds=0.1)
        ingest_study(sqlite_home, folder)
    found = stored(sqlite_home, "calls", "recording_id")
    assert len(found) == (3 if is_copy else 6)
    assert evidence == "turns" or len(set(found) - {None}) == len(found)


def test_uploaded_batches_of_two_versions_keep_their_own_calls(sqlite_home):
    toml = CALLER_BATCH.replace('role = "caller"', 'role = "crowd"\nsystem_version = "Input.version"')
    for number, (version, value) in enumerate([("v1", 1), ("v2", 5), ("v1", 3)]):
        rows = [
            assignment(f"{number}{call}", f"W{number}", call, value, **{"Input.version": version})
            for call in CALLS
        ]
        upload(sqlite_home, write_study(sqlite_home.path / f"uploads/{number}", toml=toml, batch=rows))
    assert means(sqlite_home) == {"v1": 2, "v2": 5}


def test_a_forgotten_call_stays_out_under_its_new_id_and_its_namesake_stays_in(sqlite_home, tmp_path):
    ingest_study(sqlite_home, first := rated(tmp_path / "week1", "v1", 1, "first-"))
    forget_person(sqlite_home, "first-c0")
    for folder in (rated(tmp_path / "week2", "v2", 4, "second-"), first, tmp_path / "week2"):
        ingest_study(sqlite_home, folder)
    callers = ["first-c1", "first-c2", "second-c0", "second-c1", "second-c2"]
    assert sorted(stored(sqlite_home, "calls", "caller")) == callers
    assert means(sqlite_home) == {"v1": 1, "v2": 4} and len(stored(sqlite_home, "ratings", "id")) == 5


@pytest.mark.parametrize("steps", ["early upload early", "upload early", "early late early", "late early"])
def test_an_earlier_download_of_a_batch_does_not_undo_a_later_one(sqlite_home, tmp_path, steps):
    early = [assignment(call, f"W{call}", call, 3, status="Submitted") for call in CALLS]
    late = [row | {"AssignmentStatus": "Rejected"} for row in early] + [assignment("new", "W9", "c9", 5)]
    for step in steps.split():
        if step == "upload":
            upload(sqlite_home, write_study(sqlite_home.path / "uploads/1", batch=late))
        else:
            ingest_study(sqlite_home, write_study(tmp_path / step, batch=early if step == "early" else late))
    assert sorted(stored(sqlite_home, "assignments", "status")) == ["approved", *["rejected"] * 3]


def test_a_folder_that_is_ingested_again_does_not_undo_an_uploads_corrections(sqlite_home, tmp_path):
    ingest_study(sqlite_home, folder := rated(tmp_path / "study", "v1", 1))
    upload(sqlite_home, rated(sqlite_home.path / "uploads/1", "v1", 4))
    before = by_names(sqlite_home)
    ingest_study(sqlite_home, folder)
    assert by_names(sqlite_home) == before and means(sqlite_home) == {"v1": 4}


def listed_only(folder, version):
    calls = [{"call_id": call, "caller_id": f"p{call}", "system_version": version} for call in CALLS]
    return write_study(folder, calls=calls)


def test_an_unrated_version_does_not_take_anothers_ratings_unless_its_folder_has_moved(sqlite_home, tmp_path):
    ingest_study(sqlite_home, rated(tmp_path / "week1", "v1", 1))
    ingest_study(sqlite_home, listed_only(tmp_path / "week2", "v2"))
    assert means(sqlite_home) == {"v1": 1} and sorted(stored(sqlite_home, "calls", "name")) == BOTH
    other = Home(tmp_path / "other")
    ingest_study(other, listed_only(tmp_path / "a", "v1"))
    ingest_study(other, listed_only((tmp_path / "a").rename(tmp_path / "b"), "v2"))
    assert stored(other, "calls", "name system_version") == [(call, "v2") for call in CALLS]
    other.close()


@pytest.mark.parametrize("order", list(permutations(range(3)))[::2])
@pytest.mark.parametrize("values", [{"v1": 1}, {"v1": 1, "v2": 5}])
def test_ratings_in_a_folder_of_their_own_join_their_versions_calls(sqlite_home, tmp_path, values, order):
    rows = [rating(call, "e", value, system_version=name) for name, value in values.items() for call in CALLS]
    folders = [
        *(listed_only(tmp_path / name, name) for name in ("v1", "v2")),
        write_study(tmp_path / "r", ratings=rows),
    ]
    for at in order:
        ingest_study(sqlite_home, folders[at])
    assert means(sqlite_home) == values and sorted(stored(sqlite_home, "calls", "name")) == BOTH
    assert not ingest_study(sqlite_home, folders[order[0]]).changes_anything


def test_ids_are_as_given_again_once_a_mistyped_version_is_mended(sqlite_home, tmp_path):
    ingest_study(sqlite_home, rated(tmp_path / "a", "v1", 1))
    for version in ("v2", "v1"):
        ingest_study(sqlite_home, listed_only(tmp_path / "b", version))
    assert stored(sqlite_home, "calls", "name") == CALLS and means(sqlite_home) == {"v1": 1}

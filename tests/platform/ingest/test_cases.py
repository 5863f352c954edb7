"""Each folder in cases/ has the shape of a real file, with invented values.

Each is loaded with its own study.toml, where it has one, and with the one that `init` drafts.
"""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from callgauge.ingest import ingest_study, write_draft
from callgauge.ratings.agreement import agreement
from callgauge.ratings.raters import rater_quality
from callgauge.runs.execution import run_experiment
from stored_study import counted, everything, stored
from study_folders import rating, write_table, write_wav

CASES = Path(__file__).parent / "cases"

ATTENTION_CHECKS = """
[[batches.checks]]
question = "attention"
expected = 2
[[batches.checks]]
question = "headphones"
expected = "pass"
[[batches.checks]]
question = "Completion code"
expected = "C1ABCDEF"
"""


@pytest.fixture(params=["own", "drafted"])
def case(request, tmp_path):
    def copy(name, more_settings=""):
        folder = Path(shutil.copytree(CASES / name, tmp_path / name))
        settings = folder / "study.toml"
        if request.param == "drafted":
            settings.unlink(missing_ok=True)
            write_draft(folder)
        elif settings.exists():
            settings.write_text(settings.read_text() + more_settings)
        else:
            pytest.skip("The case has no study.toml of its own.")
        return folder

    return copy


@pytest.mark.parametrize(
    ("name", "codes", "excluded"),
    [
        ("placeholder-reject", {"c1": [4], "c2": [2]}, {"rejected": 1}),
        ("qualtrics-german", {"c1": [4], "c2": [5]}, {"preview": 1}),
        ("repeated-column", {"c1": [4], "c2": [2], "c3": [5]}, {}),
        ("prolific-renamed-id", {"c1": [4], "c3": [5]}, {"returned": 1}),
        ("python-booleans", {"c0": [1], "c1": [3], "c2": [3]}, {}),
        ("list-of-calls", {"7": [1, 3], "4": [2, 2, 3], "9": [3]}, {}),
        ("column-per-call", {"ab12": [1, 1, 2], "cd34": [2, 3, 4, 4], "ef56": [3, 3, 4]}, {}),
    ],
)
def test_the_right_ratings_count(sqlite_home, case, name, codes, excluded):
    assert ingest_study(sqlite_home, case(name)).excluded == excluded
    assert counted(sqlite_home) == codes


def test_each_column_is_a_rater(sqlite_home, case):
    ingest_study(sqlite_home, case("column-per-rater"))
    codes = stored(sqlite_home, "ratings", "code")
    assert (len(codes), sum(codes) / len(codes), len(stored(sqlite_home, "rubrics", "name"))) == (16, 3.25, 1)
    assert rater_quality(sqlite_home).set_index("rater")["ratings"].to_dict() == {
        "sc1": 6,
        "sc2": 5,
        "sc3": 5,
    }


def test_one_id_under_two_versions_is_two_calls(sqlite_home, case):
    ingest_study(sqlite_home, case("one-id-two-versions"))
    codes = counted(sqlite_home)
    assert codes == {f"{version}/d{n}": [code] for n in range(6) for version, code in (("v1", 2), ("v2", 5))}
    assert all(
        name.startswith(version) for name, version in stored(sqlite_home, "calls", "name system_version")
    )


def test_a_fraction_that_became_a_date_does_not_count(sqlite_home, case):
    report = ingest_study(sqlite_home, case("fractions-as-dates"))
    assert counted(sqlite_home) == {"d": [3]}
    assert "ratings.csv, row 2: '5-Jan' is a date, which a spreadsheet makes" in " ".join(report.notes)


def test_a_little_japanese_is_utf8(sqlite_home, case):
    ingest_study(sqlite_home, case("short-utf8"))
    assert ("0002f70f7386445b", "予約") in stored(sqlite_home, "calls", "name task")


def test_links_with_other_signatures_are_one_call(sqlite_home, cli, case):
    printed = cli("ingest", case("signed-urls"), "--json").output
    assert counted(sqlite_home) == {"https://calls.example.org/c1.wav": [3, 4]}
    assert "invented" not in printed + str(everything(sqlite_home))


def test_an_overturned_rejection_counts_again(sqlite_home, case):
    folder = case("prolific-overturned")
    assert ingest_study(sqlite_home, folder).excluded == {"rejected": 1}
    shutil.copy(folder / "later_export.txt", folder / "prolific_export.csv")
    assert ingest_study(sqlite_home, folder).excluded == {}
    assert counted(sqlite_home) == {"c1": [4], "c2": [2], "c3": [5]}


def test_each_stretch_is_rated_by_itself(sqlite_home, case):
    ingest_study(sqlite_home, case("rated-spans"))
    expected = [(0, 1, "calm"), (1.3, 2.3, "cross"), (2.6, 3.6, "cross")]
    assert sorted(stored(sqlite_home, "ratings", "start end value")) == expected


@pytest.mark.parametrize(
    ("header", "settings", "failed"),
    [
        ("attention", "", 2),
        ("attention", "checks = []\n", 0),
        ("Answer.attention_1", "", 2),
        ("attention_1", 'ratings.attentive = "attention_{n}"\n', 0),
        ("mood", "", 0),
    ],
)
def test_only_an_unmapped_check_flags_raters_unasked(sqlite_home, tmp_path, header, settings, failed):
    rows = [{"rater": f"w{n}", "call1": "c1", "q1": 3, header: 5 if n < 2 else 2} for n in range(8)]
    write_table(tmp_path / "s/batch.csv", rows)
    (tmp_path / "s/study.toml").write_text(
        'name = "s"\nrubrics.quality.scale = [1, 5]\nrubrics.attentive.scale = [1, 5]\n[[batches]]\n'
        'files = "batch.csv"\nrole = "crowd"\nrater = "rater"\ncall = "call{n}"\nratings.quality = "q{n}"\n'
        + settings
    )
    ingest_study(sqlite_home, tmp_path / "s")
    assert stored(sqlite_home, "attention_checks", "passed").count(False) == failed


@pytest.mark.parametrize("checks", ["", ATTENTION_CHECKS], ids=["unsaid", "given"])
def test_failed_checks_flag_their_raters_and_comments_are_kept(sqlite_home, cli, case, checks):
    ingest_study(sqlite_home, case("attention-question", checks))
    raters = json.loads(cli("raters", "--json").stdout)
    failing = {row["rater"][-2:]: row["checks_failed"] for row in raters if "failed_checks" in row["flags"]}
    assert failing == {"a0": 3, "a1": 3}
    comments = stored(sqlite_home, "comments", "rater text")
    first = "5f00000000000000000000a0"
    assert comments.count((first, "the agent kept cutting me off")) == 5
    assert len(comments) == 4 * 5
    cli("forget", first, "--yes")
    assert len(stored(sqlite_home, "comments", "text")) == 3 * 5
    assert first not in str(everything(sqlite_home))


def test_stretches_are_the_items_of_agreement_runs_and_exports(sqlite_home, cli, tmp_path):
    """Each call is low for a second and then high, and is rated so, by two experts."""
    ratings = []
    for number in range(6):
        halves = [
            write_wav(tmp_path / "half.wav", pitch=pitch + number).read_bytes()[44:] for pitch in (110, 260)
        ]
        whole = write_wav(tmp_path / f"s/c{number}.wav", seconds=2)
        whole.write_bytes(whole.read_bytes()[:44] + b"".join(halves))
        ratings += [
            rating(f"c{number}", expert, mood, rubric="mood", start=start, end=start + 0.9)
            for expert in ("e1", "e2")
            for start, mood in ((0, "calm"), (1.1, "cross"))
        ]
    write_table(tmp_path / "s/ratings.csv", ratings)
    write_draft(tmp_path / "s")
    ingest_study(sqlite_home, tmp_path / "s")
    [agreed] = agreement(sqlite_home).to_dict("records")
    assert (agreed["items"], agreed["krippendorff_alpha"]) == (12, 1)
    found = run_experiment(sqlite_home, features="emobase", learner="svc", folds=3)
    assert found.results[["level", "n", "accuracy"]].to_numpy().tolist() == [["turn", 12, 1]]
    cli("export", "--out", tmp_path / "out")
    exported = pd.read_csv(tmp_path / "out/ratings.csv")
    assert set(zip(exported["start"], exported["end"], exported["value"], strict=True)) == {
        (0, 0.9, "calm"),
        (1.1, 2, "cross"),
    }

"""The Compare page, and what every page makes of calls that nobody rated."""

import io
import json

import pandas as pd
import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

from callgauge import ingest_study
from callgauge.cli import main
from study_folders import rating, turn, write_study, write_wav


def write_dialogs(folder, name):
    """In v2 the system replies a second later, and mishears in half the calls. Taxi calls are slower."""
    calls, turns = [], []
    for n in range(48):
        call, late, task = f"c{n:02}", n >= 24, ("pizza", "taxi")[n % 2]
        calls.append({"call_id": call, "caller_id": f"W{n}", "task": task, "system_version": f"v{1 + late}"})
        calls[-1] |= {"recording": "all.wav" if n == 47 else "", "caller_channel": 0}
        reply, misheard = 2.5 + late + n % 2 * 0.5 + n / 1000, late and n % 4 > 1
        spoken = [
            ("system", 0, 1, "Where to?", "", "ask"),
            ("caller", 1.2, 2, "the station", "the nation" if misheard else "the station", "ask"),
            ("system", reply, reply + 1, *(("Where to?", "", "again") if late else ("Booked.", "", "done"))),
        ]
        turns += [
            turn(call, *each[:3], transcript=each[3], heard=each[4], dialog_state=each[5]) for each in spoken
        ]
    write_wav(folder / "all.wav", seconds=6, channels=2)
    return write_study(folder, name=name, calls=calls, turns=turns)


@pytest.fixture(scope="module")
def unrated(served_home, tmp_path_factory):
    ingest_study(served_home, write_dialogs(tmp_path_factory.mktemp("unrated"), "unrated"))
    return "unrated"


def command(home, study, *words):
    return json.loads(
        CliRunner().invoke(main, [*words, "--study", study, "--json"], env=home.environment()).stdout
    )


def downloaded(tab, label="Download as CSV"):
    return pd.read_csv(io.StringIO(tab.download(label)))


def test_with_no_ratings_calls_are_measured_ranked_sorted_and_marked(tab, served_home, unrated):
    tab.open(study=unrated).sees("Nothing is rated yet. The system usually replies in 1.27 s")
    tab.sees("the worst task is taxi (1.52 s, 95% interval")
    assert {"Measure": "Share of turns misheard", "Average": "25.0%"}.items() <= next(
        row for row in tab.rows("Measures") if "Share of turns" in row["Measure"]
    ).items()

    tab.go("Predictions").sees("Launch one on the Runs page")

    tab.open(study=unrated, task="taxi")
    expected = pd.DataFrame(command(served_home, unrated, "measures", "--task", "taxi"))
    figures = ["system_latency_median", "misheard_share", "system_repeats"]
    pd.testing.assert_frame_equal(
        downloaded(tab, "Download every call")[["call_id", *figures]], expected[["call_id", *figures]]
    )

    tab.go("Calls").choose("Sort", "System's usual reply time, highest first")
    expect(tab.table("Calls").get_by_role("button").first).to_have_text("c47")
    slowest_first = expected.sort_values("system_latency_median", ascending=False)
    assert downloaded(tab, "Download the whole list")["call_id"].tolist() == slowest_first["call_id"].tolist()
    tab.press("c47")
    expect(tab.page.locator(".mark.fault")).to_have_text(
        ["misheard as “the nation”", "after 2.0 s", "repeat"]
    )


def test_compare_gives_the_findings_of_explain_and_an_example_plays(tab, served_home, unrated):
    tab.open("compare", study=unrated, task="taxi").sees("Dialog states where calls go wrong")
    expect(tab.answer).to_contain_text("v2 is worse on system's usual reply time")
    expected = pd.DataFrame(command(served_home, unrated, "compare", "--measures", "--task", "taxi"))
    shown = downloaded(tab).set_index("measure").loc[expected["measure"]]
    for column in ("difference", "low", "high", "p_value"):
        assert shown[column].tolist() == pytest.approx(expected[column].astype(float).tolist(), nan_ok=True)
    found = command(
        served_home, unrated, "explain", "--baseline", "v1", "--candidate", "v2", "--task", "taxi"
    )
    of_calls, of_states = (
        [each["title"] for each in found["findings"] if bool(each["dialog_state"]) == stated]
        for stated in (False, True)
    )
    expect(tab.main.locator(".cg-question")).to_have_text([*of_calls[:3], *of_states[:3]])
    assert "Visits to the state “again”" in of_states

    tab.page.get_by_text(f"{len(of_calls) - 3} more", exact=True).click()
    example = tab.page.locator(".example", has_text="c47 (v2), turn 3").first
    example.get_by_role("button", name="Play").click()
    expect(example.get_by_role("button")).to_have_text("Stop")
    example.get_by_role("link").click()
    expect(tab.page.locator(".line.asked")).to_contain_text("after 2.0 s")


def test_the_verdict_follows_the_adjusted_difference_and_says_why_there_is_none(tab, served_home, tmp_path):
    """v2 is better in each task, but was mostly given the hard one. v3 has a task of its own."""
    design = [
        ("v1", "easy", 4, 18),
        ("v1", "hard", 1, 6),
        ("v2", "easy", 5, 6),
        ("v2", "hard", 2, 18),
        ("v3", "own", 3, 6),
    ]
    calls, ratings = [], []
    for version, task, value, size in design:
        for call in (f"{version}-{task}-{n}" for n in range(size)):
            calls.append({"call_id": call, "caller_id": call, "task": task, "system_version": version})
            ratings += [
                rating(call, "e1", value),
                rating(call, "robot", value - 0.25 if value > 1 else 1, role="model"),
            ]
    ingest_study(served_home, write_study(tmp_path, name="mixed", calls=calls, ratings=ratings))
    tab.open("compare", study="mixed")
    expect(tab.answer).to_contain_text(
        "cannot say whether experts rate quality differently in v3 and v2. The groups share no task"
    )
    tab.choose("Baseline", "v1")
    tab.settle().choose("Candidate", "v2")
    expect(tab.answer).to_contain_text("Experts rate quality higher in v2 than in v1, by 1.00")
    tab.sees("The plain averages are 2.75 in v2 (24 ratings) and 3.25 in v1")
    tab.sees("point the other way because the two had a different mix of tasks")
    tab.has_query(
        study="mixed", by="system_version", baseline="v1", candidate="v2", rated="Quality, by experts"
    )

    tab.go("Overview").sees("if lower is worse, the worst task is hard (1.75, 95% interval")
    tab.sees("At the other end is easy (4.25, 95% interval")
    judged = command(served_home, "mixed", "judges")[0]
    tab.go("Ratings").sees(f"robot correlates {judged['pearson']:.2f} with experts")
    tab.open("calls", study="mixed", call="v1-easy-0")
    assert tab.rows("Ratings of the call") == [
        {"Rubric": "Quality", "Experts": "4", "Automatic judges": "3.75"}
    ]


def test_the_worst_task_follows_which_end_of_the_rubric_is_bad(tab, new_tab, served_home, tmp_path):
    levels = {"calm": 1, "mild": 1, "maddening": 4}
    calls = [
        {"call_id": f"{task}{n}", "caller_id": f"{task}{n}", "task": task}
        for task in levels
        for n in range(8)
    ]
    ratings = []
    for n, call in enumerate(calls):
        level = levels[call["task"]] + n % 2
        ratings += [
            rating(call["call_id"], "e1", level, rubric="frustration"),
            rating(call["call_id"], "e1", "failed" if level > 2 else "solved", rubric="outcome"),
        ]
    rubrics = {"frustration": {"scale": [1, 5]}, "outcome": {"labels": ["solved", "failed"]}}
    ingest_study(
        served_home, write_study(tmp_path, name="bad", rubrics=rubrics, calls=calls, ratings=ratings)
    )
    tab.open(study="bad").sees("if lower is worse, the worst task is calm").sees("That is not clearly apart")
    tab.choose("Worse is", "Higher")
    found = "if higher is worse, the worst task is maddening (4.50, 95% interval"
    tab.sees(found).sees("That is clearly apart")
    other = new_tab()
    other.page.goto(tab.page.url)
    other.sees(found)
    tab.choose("Rank tasks by", "Outcome: solved, by experts")
    tab.sees("if lower is worse, the worst task is maddening (0.0%")
    tab.choose("Rank tasks by", "Outcome: failed, by experts")
    tab.sees("if higher is worse, the worst task is maddening (100.0%")


def test_typed_dialogs_with_uneven_tasks_are_told_what_the_difference_rests_on(tab, served_home, tmp_path):
    design = [("old", "easy", 4, 18), ("old", "hard", 1, 6), ("new", "easy", 5, 6), ("new", "hard", 2, 18)]
    calls, ratings, turns = [], [], []
    for version, task, value, size in [*design, ("new", "own", 3, 4)]:
        for call in (f"{version}-{task}-{n}" for n in range(size)):
            calls.append({"call_id": call, "caller_id": call, "task": task, "system_version": version})
            ratings.append(rating(call, "e1", value))
            turns.append({"call_id": call, "speaker": "caller", "transcript": "hello"})
    ingest_study(served_home, write_study(tmp_path, name="uneven", calls=calls, ratings=ratings, turns=turns))
    for page in ("compare", ""):
        tab.open(page, study="uneven").sees("a different mix of tasks")
        tab.sees("that only one side has (4 of 52) are not in the difference")
    expect(tab.page.get_by_text("Upload the batch file")).to_have_count(0)


def test_a_link_keeps_its_candidate_where_its_baseline_is_gone(tab, versions):
    tab.open("compare", study=versions, baseline="gone", candidate="old").sees("“gone” is not here")
    expect(tab.main.get_by_text("is not here")).to_have_count(1)
    expect(tab.answer).to_contain_text("in old than in new")

"""A page's figures are those of its command, and its words are true of them."""

import io
import json

import pandas as pd
import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

from callgauge import CallgaugeError, html_report, ingest_study, list_runs, run_experiment
from callgauge.cli import main
from study_folders import rating, write_study


def run_numbers(home, study):
    return list(map(str, sorted(list_runs(home, study=study)["run"])))


@pytest.mark.parametrize("chosen", [{"task": "taxi"}, {"version": "new", "until": "2025-03-25"}], ids=str)
def test_a_filtered_figure_on_every_page_is_that_of_its_command(tab, served_home, versions, chosen):
    def command(*words):
        flags = [word for key, value in chosen.items() for word in (f"--{key}", value)]
        said = CliRunner().invoke(
            main, [*words, "--study", versions, *flags, "--json"], env=served_home.environment()
        )
        found = json.loads(said.stdout)
        return pd.DataFrame(found["results"] if words[0] == "results" else found)

    def downloaded(label="Download as CSV"):
        return pd.read_csv(io.StringIO(tab.download(label)))

    runs = run_numbers(served_home, versions)
    ratings = command("ratings").query("task.isna()")
    tab.open(study=versions, **chosen)
    total = tab.rows("Tasks")[0]
    assert (total["Task"], total["Ratings"]) == ("All matching calls", str(ratings["n"].sum()))
    if "task" not in chosen:
        of_tasks = command("ratings").query("task.notna() and rubric == 'quality' and role == 'expert'")
        ranked = downloaded("Download the ranking").set_index("task")["mean"]
        assert ranked.to_dict() == pytest.approx(of_tasks.set_index("task")["mean"].to_dict())
    else:
        change = command("compare").iloc[0]
        rose = f"rose by {change.difference:.2f} (95% interval {change.low:+.2f}"
        tab.sees(f"From old to new, callers' rating of quality {rose}").go("Compare")
        figures = ["mean", "mean_against", "difference", "low", "high", "p_value"]
        pd.testing.assert_frame_equal(downloaded()[figures], command("compare")[figures])

    tab.go("Ratings")
    quality = ratings[ratings["rubric"] == "quality"]
    shown = downloaded().query("Task == 'All matching calls'")
    assert shown["Average"].tolist() == pytest.approx(quality["mean"].tolist())
    assert {*shown["Rubric"], *shown["Study"]} == {"quality", versions}
    assert all(value in shown["Filters"][0] for value in chosen.values())
    alphas = command("agreement").query("items > 0")["krippendorff_alpha"]
    assert [row["Krippendorff's alpha"] for row in tab.rows("Agreement")] == [
        f"{each:.3f}" for each in alphas
    ]

    callers = quality.query("role == 'caller'")["n"].item()
    tab.go("Calls").sees(f"Of the {callers} that callers rated")

    tab.go("Raters")
    raters = command("raters")
    assert downloaded("Download every figure")[["rater", "counted"]].equals(raters[["rater", "counted"]])

    tab.go("Predictions").choose("Rubric", "Quality, by experts")
    tab.sees("how experts rate quality")
    best = command("results", runs[0]).query("task.isna() and picked_afterwards")
    row = best.query("rubric == 'quality' and role == 'expert'").iloc[0]
    shown = downloaded().iloc[0]
    headings = ["Tested on", "Gain", "95% interval, low", "95% interval, high", "Guessing", "One human rater"]
    figures = [row.n, row.gain, *row.gain_interval, row.baseline, row.human_accuracy]
    assert shown[headings].tolist() == pytest.approx(figures)
    assert (shown["Beats guessing"].startswith("Yes"), shown["Rubric"]) == (
        row.beats_baseline,
        "Quality, by experts",
    )
    tab.page.get_by_role("tab", name="Every rubric").click()
    of_first_run = [each["Gain"] for each in tab.rows("Every rubric") if each["Run"] == runs[0]]
    assert sorted(of_first_run) == sorted(f"{gain:+z.0%}" for gain in best["gain"])


def test_the_report_and_the_page_pick_the_same_best_models(tab, served_home, versions):
    first, _ = run_numbers(served_home, versions)
    tab.open("predictions", study=versions, run=first, section="Every rubric")
    on_the_page = [(row["Best model"], row["Gain"]) for row in tab.rows("Every rubric")]
    tab.page.goto("about:blank")
    tab.page.set_content(html_report(served_home, int(first)))
    names = {"ridge": "Ridge on attributes", "knn": "Nearest neighbours on attributes"}
    in_the_report = [
        (
            next(names[each] for each in names if each in row["Best model"]),
            row["Gain"].partition("%")[0] + "%",
        )
        for row in tab.rows("Each rubric's best model")
    ]
    assert len(on_the_page) == 3 and sorted(on_the_page) == sorted(in_the_report)


def test_a_run_of_one_rubric_hides_no_other_and_what_was_left_out_is_said(tab, served_home, versions):
    first, second = run_numbers(served_home, versions)
    tab.open("predictions", study=versions, section="Every rubric")
    assert {row["Rubric"]: row["Run"] for row in tab.rows("Every rubric")} == {
        "Quality, by callers": first,
        "Quality, by experts": first,
        "Mood, by experts": second,
    }
    tab.page.get_by_role("tab", name="Left out").click()
    tab.sees("The run left out some of what was rated.").sees("Left out because the raters tied: 6.")
    expect(tab.main).not_to_contain_text("Every rated call was used")
    tab.go("Raters").page.get_by_label("Find a rater").fill("W0")
    tab.page.keyboard.press("Enter")
    expect(tab.table("Raters").get_by_role("button")).to_have_count(10)
    statuses = {row["Rater"]: (row["Status"], row["Of those, counted"]) for row in tab.rows("Raters")}
    assert [statuses[name] for name in ("W00", "W01", "W02")] == [
        ("Rejected", "0"),
        ("Partly rejected", "1"),
        ("Counted", "2"),
    ]


def test_a_run_says_that_it_scored_nothing_or_lacks_newer_calls(tab, served_home, tmp_path):
    def ingest(values):
        calls = [{"call_id": f"c{n}", "caller_id": n, "hint": value} for n, value in enumerate(values)]
        ratings = [rating(f"c{n}", "e1", value) for n, value in enumerate(values)]
        folder = write_study(
            tmp_path, name="growing", toml='attributes = ["hint"]', calls=calls, ratings=ratings
        )
        ingest_study(served_home, folder)

    settings = {"study": "growing", "features": "attributes", "learner": ("tree", "knn"), "folds": 2}
    ingest([3] * 4)
    with pytest.raises(CallgaugeError):
        run_experiment(served_home, **settings)
    tab.open("runs", study="growing").sees("could not score anything").sees("only one class")
    assert tab.rows("Runs")[0]["Models tested"] == "0 of 2"
    expect(tab.page.get_by_role("button", name="Resume")).to_have_count(0)
    tab.go("Predictions").sees("could not score any rubric").sees("only one class")
    ingest([3] * 4 + [5] * 4)
    run_experiment(served_home, **settings)
    ingest([3] * 4 + [5] * 7)
    tab.go("Runs").sees("Calls rated since this run, which it lacks: 3.")
    tab.go("Predictions").sees("Calls rated since this run, which it lacks: 3.")

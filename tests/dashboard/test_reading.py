from playwright.sync_api import expect

from callgauge.db.schema import now
from callgauge.db.tables.models import estimates, models
from callgauge.ingest import ingest_study
from callgauge.ratings.raters import rater_quality
from callgauge.results.reading import leading_cells, run_results
from callgauge.runs.execution import run_experiment
from callgauge.study.calls import find_call
from callgauge.study.studies import find_study
from study_folders import QUALITY, rating, write_study, write_wav


def calls_that_sound_alike(folder, count):
    """Each file ends in its own padding, since calls with one file are never put in different folds."""
    write_wav(first := folder / "0.wav")
    for n in range(1, count):
        (folder / f"{n}.wav").write_bytes(first.read_bytes() + bytes(2 * n))
    return [{"call_id": f"c{n}", "caller_id": f"w{n}", "recording": f"{n}.wav"} for n in range(count)]


def test_filters_live_in_the_url_and_carry_across_pages(tab):
    tab.open()
    expect(tab.answer).to_contain_text("Callers rate quality 3.0 out of 5 on average.")
    assert [(row["Task"], row["Calls"]) for row in tab.rows("Tasks")] == [
        ("All tasks", "36"),
        ("interview", "18"),
        ("pizza", "18"),
    ]
    assert "Minutes" in tab.rows("Tasks")[0]
    tab.choose("Task", "pizza")
    tab.sees("pilot (synthetic data) · task pizza").go("Ratings").sees(
        "Agreement among experts on quality is good, so one rating"
    )
    assert {(row["Rated by"], row["Ratings"]) for row in tab.rows("Ratings")} == {
        ("Callers", "18"),
        ("Experts", "36"),
    }
    expect(tab.main.locator("svg.marks")).to_have_count(2)
    tab.go("Predictions").sees("tested on 18 calls from callers")
    tab.go("Calls").sees("18 calls match.")
    assert tab.query["task"] == ["pizza"]
    tab.press("Clear filters")
    tab.sees("The study has 36 calls.").go("Raters").has_query(study="pilot", show="All")


def test_predictions_stand_beside_their_baseline_and_their_caveats(tab, served_home):
    best = leading_cells(run_results(served_home, 2)).iloc[0]
    tab.open("predictions")
    expect(tab.answer).to_contain_text(
        "is better than guessing at predicting how experts rate quality. "
        f"Its typical error is {best.error:.2f} points, against {best.baseline_error:.2f} for always guessing"
    )
    tab.sees("picked afterwards as the best of 2").sees("This study is synthetic")
    assert [row["One human rater"] for row in tab.rows("Accuracy by task")] == ["100.0%"] * 3
    expect(tab.main.locator("svg.marks")).to_contain_text("Model beats guessing")
    tab.main.locator("svg.marks").hover()
    expect(tab.page.get_by_role("button", name="Fullscreen")).to_be_visible()
    expect(tab.page.get_by_role("button", name="Show data")).to_be_hidden()
    sections = {
        "Every rubric": ("Every rubric", 1),
        "Every model": ("Every model", 2),
        "Mistakes": ("Recalls", 3),
        "What matters": ("Importance", len(best.importance)),
        "More data": ("Learning curve", len(run_results(served_home, 2).learning_curve) // 2),
        "Compare runs": ("Two runs", 2),
    }
    for section, (table, rows) in sections.items():
        tab.page.get_by_role("tab", name=section).click()
        assert len(tab.rows(table)) == rows
        expect(tab.settle().main.locator("svg.marks:visible")).to_have_count(1)
    tab.sees("Run 1: Folds are not grouped").sees("acoustics (emobase); learner linear SVM, decision tree")
    tab.page.get_by_role("tab", name="Left out").click()
    tab.sees("Every rated call was used.")


def test_a_model_no_better_than_guessing_says_so_and_estimates_stay_apart(tab, served_home, tmp_path):
    calls = calls_that_sound_alike(tmp_path, 9)
    ratings = [rating(f"c{n}", "e1", 2 if n < 2 else 4) for n in range(8)]
    ingest_study(served_home, write_study(tmp_path, name="deaf", calls=calls, ratings=ratings))
    run_experiment(served_home, study="deaf", features="emobase", learner="tree", folds=2)
    unrated = find_call(served_home, "c8", study="deaf").id
    with served_home.writing() as connection:
        study = find_study(connection, "deaf")
        described = {"role": "expert", "level": "call", "features": "emobase", "learner": "tree", "path": "m"}
        model = models.insert().values(
            study_id=study.id, rubric_id=study.rubrics[0].id, sha256="0", created_at=now(), **described
        )
        number = connection.execute(model).inserted_primary_key[0]
        connection.execute(
            estimates.insert().values(
                model_id=number, call_id=unrated, predicted=1, expected=1.2, probabilities={}
            )
        )
    tab.open("predictions", study="deaf")
    expect(tab.answer).to_contain_text("The model is no better than guessing")
    expect(tab.main.locator("svg.marks")).to_contain_text("Model not clearly better")
    tab.sees("too few to judge by").go("Calls").sees("do not rely on it")
    assert [row["Call"] for row in tab.rows("Calls")][:2] == ["c0", "c1"]
    tab.choose("Sort", "Lowest predicted first")
    expect(tab.table("Calls").get_by_role("button").first).to_have_text("c8")
    first = tab.rows("Calls")[0]
    assert first["Model's estimate"] == "1.2"
    assert first["Experts' rating"] == first["Model's prediction"] == "\N{EN DASH}"
    tab.press("c8")
    assert tab.rows("Predictions for the call")[0]["From"] == "Estimate of a trained model"
    tab.press("All calls")
    expect(tab.table("Calls").get_by_role("button").first).to_have_text("c8")


def test_sentences_claim_no_more_than_a_few_split_ratings_show(tab, served_home, tmp_path):
    moods = {"a": ("calm", "calm"), "b": ("calm", "cross")}
    ratings = [rating(call, f"e{n}", moods[call][n], rubric="mood") for call in moods for n in (0, 1)]
    ratings += [
        rating(call, rater, value + (rubric == "pace") * (call == "a"), rubric=rubric, role=role)
        for call, value in (("a", 1), ("b", 4), ("c", 3))
        for rater, role in (("e0", "expert"), ("e1", "expert"), (f"w{call}", "caller"))
        for rubric in ("quality", "pace")
    ]
    ratings += [rating("c", "e2", 5)]
    rubrics = QUALITY | {"pace": {"scale": [1, 5]}, "mood": {"labels": ["calm", "cross"]}}
    ingest_study(served_home, write_study(tmp_path, name="split", rubrics=rubrics, ratings=ratings))
    tab.open(study="split").sees("Both orders are uncertain.")
    tab.go("Ratings").sees("with only 3 rated twice it is too early to say")
    tab.go("Calls").choose("Rubric", "Quality, by experts")
    tab.sees("the chart takes the middle one").choose("Rubric", "Mood, by experts")
    tab.sees("Of the 2 that experts rated on mood").sees("On 1 the raters are tied.")
    expect(tab.table("Calls")).to_contain_text("(tied)")


def test_a_call_shows_its_rated_stretches_and_its_comments_as_text(tab, served_home, tmp_path):
    remark = "<b>It</b> kept **cutting** me off"
    ratings = [
        rating("c1", "e1", 2, start=0, end=0.5, comment=remark),
        rating("c1", "e1", 4, start=0.5, end=61),
    ]
    ingest_study(served_home, write_study(tmp_path, name="stretches", ratings=ratings))
    tab.open("calls", study="stretches", call="c1")
    expect(tab.table("Comments on the call")).to_contain_text(remark)
    for part in ("0:00.00 to 0:00.50", "0:00.50 to 1:01.00"):
        expect(tab.table("Ratings of the call")).to_contain_text(part)


def test_a_rubric_shows_only_its_own_notes(tab, served_home, tmp_path):
    calls = calls_that_sound_alike(tmp_path, 8)
    ratings = [rating(f"c{n}", "e1", 2 + n % 2) for n in range(8)]
    ratings += [rating(f"c{n}", "e1", 2 if n > 1 else 5, rubric="pace") for n in range(8)]
    rubrics = QUALITY | {"pace": {"scale": [1, 5]}}
    ingest_study(
        served_home, write_study(tmp_path, name="noted", rubrics=rubrics, calls=calls, ratings=ratings)
    )
    run_experiment(served_home, study="noted", features="emobase", learner="tree", folds=2)
    tab.open("predictions", study="noted").sees("beats guessing on none of 2 rubrics")
    expect(tab.main).not_to_contain_text("Pace, by experts:")
    tab.page.get_by_role("tab", name="Every rubric").click()
    tab.sees("Pace, by experts:")


def test_what_is_missing_says_what_to_do_and_new_data_shows_at_once(tab, served_home, tmp_path, own_study):
    ingest_study(served_home, write_study(tmp_path / "a", name="silent", ratings=[rating("c1", "e1", 2)]))
    tab.open(study="silent").sees("Experts rate quality 2.0 out of 5")
    for page in ("Predictions", "Runs"):
        tab.go(page).sees("together with its recordings")
    ingest_study(served_home, write_study(tmp_path / "b", name="silent", ratings=[rating("c2", "e1", 5)]))
    tab.go("Overview").sees("Experts rate quality 3.5 out of 5")
    tab.choose("Study", own_study)
    tab.sees("Callers rate quality").go("Predictions").sees("Launch one on the Runs page")
    tab.has_query(study=own_study)
    tab.page.goto(f"{tab.site}/calls?call=nowhere&task=pizza")
    tab.sees("The study pilot has no call 'nowhere'.").press("All calls")
    tab.sees("18 calls match.")


def test_a_rater_is_excluded_with_a_reason_and_restored(tab, served_home, own_study):
    def excluded():
        raters = rater_quality(served_home, study=own_study)
        return raters.loc[raters["excluded"], ["rater", "exclusion_reason"]].to_numpy().tolist()

    tab.open("raters", study=own_study).press("e2")
    tab.page.get_by_label("Reason for excluding").fill("Was asleep")
    tab.page.get_by_role("dialog").get_by_role("button", name="Exclude").click()
    tab.sees("The ratings of e2 no longer count.").sees("1 is excluded")
    assert excluded() == [["e2", "Was asleep"]]
    tab.press("e2")
    tab.press("Restore")
    tab.sees("The ratings of e2 count again.")
    assert excluded() == []

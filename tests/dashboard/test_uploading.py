import re
import shutil

from playwright.sync_api import expect

from callgauge.ratings.distributions import rating_distributions
from callgauge.runs.records import cancel_run, create_run, list_runs, requeue_run
from callgauge.runs.spec import make_spec
from callgauge.serving import running_dashboard
from callgauge.study.status import study_status
from callgauge.study.studies import find_study
from study_folders import CALLER_BATCH, assignment, write_table, write_wav


def test_an_empty_home_is_filled_by_an_upload_and_a_run_that_outlives_its_tab(
    new_tab, sqlite_home, tmp_path, monkeypatch
):
    monkeypatch.setenv("CALLGAUGE_MODELS", str(tmp_path / "models"))
    rows = [assignment(f"A{n}", f"W{n}", f"c{n}", 1 + n % 5) for n in range(10)]
    for n in range(10):
        write_wav(tmp_path / "audio" / f"c{n}.wav", pitch=100 + 30 * (n % 5), seed=n, channels=2)
    shutil.make_archive(tmp_path / "recordings", "zip", tmp_path, "audio")
    with running_dashboard(sqlite_home, port=0) as (site, _):
        tab = new_tab(site).open().sees("There is no study here yet.").sees("callgauge demo").go("Runs")
        tab.upload(write_table(tmp_path / "Batch_1.csv", rows), tmp_path / "recordings.zip")
        tab.sees("choose it under “The caller's voice”")
        tab.page.get_by_label("The new study's name").fill("uploaded")
        tab.press("Preview")
        tab.sees("Would add: 1 study").sees("10 recordings")
        assert study_status(sqlite_home).empty
        tab.press("Ingest")
        tab.sees("Added: 1 study").sees("No experiment has been run").sees("whisper-base (293 MB)")
        assert rating_distributions(sqlite_home).iloc[0][["role", "n", "mean"]].tolist() == ["caller", 10, 3]
        assert list((sqlite_home.path / "uploads").iterdir()) == []

        tab.choose("Features", "Acoustics (emobase)")
        tab.choose("Learners", "Decision tree")
        tab.press("Launch")
        expect(tab.answer).to_contain_text("Run 1 is under way")
        tab.page.close()
        again = new_tab(site).open("runs")
        expect(again.answer).to_contain_text("Run 1 has finished", timeout=180_000)
        again.go("Predictions").sees("Decision tree on acoustics (emobase)").page.close()


def test_a_second_batch_joins_the_study_on_its_own_scale_and_a_run_is_cancelled(
    tab, served_home, own_study, tmp_path
):
    spec = make_spec({"features": "emobase", "learner": "tree"})
    run = create_run(served_home, spec, study=own_study)
    tab.open("runs", study=own_study).press(f"Cancel run {run}")
    tab.sees(f"Run {run} was cancelled.").sees(f"Resume run {run}")
    assert list_runs(served_home, study=own_study)["status"].tolist() == ["cancelled"]
    # Someone else is quicker to resume it, and the page follows it from there.
    requeue_run(served_home, run)
    tab.press(f"Resume run {run}")
    tab.sees(f"Run {run} is under way")
    cancel_run(served_home, run)
    tab.sees(f"Run {run} was cancelled.")

    (tmp_path / "torn.zip").write_bytes(b"PK")
    tab.upload(tmp_path / "torn.zip")
    tab.sees("torn.zip is not a whole zip file.")
    rows = [assignment(f"B{n}", f"V{n}", f"new{n}", 1 + n % 3) for n in range(9)]
    tab.upload(write_table(tmp_path / "Batch_2.csv", rows))
    expect(tab.page.get_by_role("combobox", name="Study to add it to")).to_have_value(own_study)
    tab.press("Preview")
    tab.sees("Would add").press("Ingest")
    tab.sees("Added: ")
    assert study_status(served_home, study=own_study)[["calls", "ratings"]].to_numpy().tolist() == [[21, 45]]
    with served_home.reading() as connection:
        assert find_study(connection, own_study).rubric("quality").high == 5

    assert tab.rows("Ingests")[0]["From"] == "upload 1"
    tab.press("Undo ingest")
    tab.sees("Would withdraw").press("Take it back")
    expect(tab.table("Ingests")).not_to_contain_text("upload 1")
    assert study_status(served_home, study=own_study)["calls"].tolist() == [12]


def test_recordings_alone_become_a_study(tab, served_home, tmp_path):
    tab.open("runs").upload(*(write_wav(tmp_path / f"alone{n}.wav", seed=n) for n in range(2)))
    tab.choose("Study to add it to", "A new study")
    tab.page.get_by_label("The new study's name").fill("alone")
    tab.press("Preview")
    tab.sees("Would add: 1 study, 2 calls, 2 recordings").press("Ingest")
    tab.sees("Added: 1 study").has_query(study="alone")
    assert study_status(served_home, study="alone")[["calls", "ratings"]].to_numpy().tolist() == [[2, 0]]


def test_a_mapping_outlasts_other_edits_another_page_and_a_reload(tab, tmp_path):
    rows = [
        {"AssignmentId": f"A{n}", "WorkerId": f"W{n}", "Input.call": n, "Answer.mood": ("sad", "glad")[n % 2]}
        for n in range(8)
    ]
    tab.open("runs").upload(write_table(tmp_path / "Batch_1.csv", rows))
    tab.page.get_by_text("Edit as study.toml, which").click()
    text = tab.page.get_by_label("study.toml", exact=True)
    expect(text).to_have_value(re.compile("labels"))
    text.fill("# mine\n" + re.sub("labels = .*", 'labels = ["sad", "so-so", "glad"]', text.input_value()))
    text.blur()
    expect(tab.main.locator("[data-tag]", has_text="so-so")).to_be_visible()
    tab.page.get_by_label("The new study's name").fill("kept")
    tab.choose("The caller's voice", "Right channel")
    kept = re.compile(r'# mine.*"kept".*caller_channel = 1.*\["sad", "so-so", "glad"\]', re.DOTALL)
    expect(text).to_have_value(kept)
    tab.go("Raters").page.reload()
    tab.go("Runs")
    expect(tab.page.get_by_label("The new study's name")).to_have_value("kept")
    expect(text).to_have_value(kept)
    tab.press("Discard the upload")
    tab.sees("Read the files")


def test_a_collection_is_set_up_started_watched_and_closed(tab, own_study):
    tab.open("runs", study=own_study).page.get_by_text("Set up a collection").click()
    tab.page.get_by_label("The collection's name").fill("more")
    tab.press("Add the collection")
    tab.sees("more has not been started").sees("0 of 36").press("Start")
    link = tab.sees("more is open").page.get_by_test_id("stCode").inner_text().partition("?")[0]
    assert tab.page.request.get(link).status == 200
    tab.press("Close")
    tab.press("Close the collection")
    tab.sees("more is closed")
    assert tab.page.request.get(link).status == 404


def test_an_uploads_messages_name_the_pages_own_fields_and_long_answers_are_whole(tab, tmp_path):
    agreed = "The agent understood what I wanted and did it "
    answers = [f"{agreed}at once", f"{agreed}in the end"]
    rows = [
        {"AssignmentId": f"A{n}", "WorkerId": f"W{n}", "Input.audio_url": f"https://host.invalid/{n}.wav"}
        | {"Answer.outcome": answers[n % 2]}
        for n in range(8)
    ]
    tab.open("runs").upload(write_table(tmp_path / "Batch_1.csv", rows))
    for answer in answers:
        shown = tab.page.locator("[data-tag]:visible").get_by_text(answer)
        assert shown.evaluate("text => text.scrollWidth <= text.clientWidth")
    tab.page.get_by_label("The new study's name").fill("worded")
    tab.press("Preview")
    tab.sees("Upload their files with the batch.")
    expect(tab.main).not_to_contain_text(re.compile(r"--[a-z]|\[\[|/uploads/"), use_inner_text=True)
    tab.press("Discard the upload")
    (tmp_path / "study.toml").write_text(f'name = "bare"\n{CALLER_BATCH}\n[rubrics.quality]\nscale = [1, 5]')
    tab.upload(tmp_path / "study.toml")
    tab.sees("has its own study.toml").press("Preview")
    tab.sees("The upload holds no").press("Discard the upload")
    tab.sees("Read the files")

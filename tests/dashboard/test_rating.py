import time
from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

from callgauge.calls.detail import call_ratings
from callgauge.ingest import ingest_study
from callgauge.runs.records import create_run, list_runs, start_in_background
from callgauge.runs.spec import make_spec
from callgauge.study.calls import find_call
from study_folders import rating, turn, write_study, write_wav


def sit_down(tab, study, name):
    tab.open("rate", study=study)
    tab.page.get_by_label("Your name").fill(name)
    tab.press("Start rating")
    return tab.sees(f"{name}, you have rated")


def answer(tab, text):
    tab.main.get_by_test_id("stButtonGroup").get_by_text(text, exact=True).click()


def chosen(tab):
    return tab.main.get_by_test_id("stButtonGroup").locator("[aria-checked=true]")


def item(tab):
    return int(tab.query["item"][0])


def next_call(tab):
    before = tab.page.url
    tab.press("Next call")
    expect(tab.page).not_to_have_url(before)
    expect(tab.page.get_by_role("button", name="Next call")).to_have_count(0)
    expect(chosen(tab)).to_have_count(0)


def given(home, study, call, rater):
    ratings = call_ratings(home, find_call(home, call, study=study), study=study)
    return ratings[ratings["rater"] == rater]


def test_an_expert_rates_blind_with_nothing_preselected_and_it_is_saved_at_once(tab, served_home, own_study):
    sit_down(tab, own_study, "Ann").sees("number 1 of the 5 that every expert rates")
    first = item(tab)
    expect(tab.page.locator("audio")).to_be_visible()
    expect(chosen(tab)).to_have_count(0)
    for secret in ("e1", "e2", "predict", find_call(served_home, first, study=own_study).name):
        expect(tab.main).not_to_contain_text(secret)
    answer(tab, "4")
    tab.sees("All your answers are saved.").sees("you have rated 1 of 12 calls")
    assert given(served_home, own_study, first, "Ann")[["role", "value"]].to_numpy().tolist() == [
        ["expert", "4"]
    ]
    tab.page.set_viewport_size({"width": 1280, "height": 300})
    next_call(tab)
    expect(tab.main).to_have_js_property("scrollTop", 0)
    tab.page.set_viewport_size({"width": 1280, "height": 800})
    tab.sees("number 2 of the 5").press("Go back")
    tab.press("Open it")
    expect(chosen(tab)).to_have_text("4")
    tab.page.keyboard.press("Escape")
    answer(tab, "4")
    tab.sees("you have rated 0 of 12 calls")
    assert given(served_home, own_study, first, "Ann").empty


def test_exchanges_are_rated_one_by_one(tab, served_home, tmp_path):
    write_wav(tmp_path / "a.wav", seconds=4)
    tables = {
        "calls": [{"call_id": "a", "recording": "a.wav"}],
        "turns": [turn("a", "system", 0, 1), turn("a", "caller", 1, 2), turn("a", "system", 2.5, 3)],
        "ratings": [rating("a", "e1", "A", rubric="state", turn=1)],
    }
    rubrics = {"state": {"labels": ["A", "B"]}}
    ingest_study(served_home, write_study(tmp_path, name="states", rubrics=rubrics, **tables))
    sit_down(tab, "states", "Ann").sees("Turn 1 and the wait after it")
    answer(tab, "B")
    onward = tab.sees("1 of 1 answered").page.get_by_role("button", name="Next turn")
    place = onward.bounding_box()["x"]
    onward.click()
    tab.sees("Turn 3 and the wait after it")
    expect(onward).to_be_disabled()
    assert onward.bounding_box()["x"] == place
    expect(tab.page.locator("audio")).to_have_js_property("currentTime", 2.5)
    answer(tab, "A")
    tab.sees("1 of 1 answered")
    assert given(served_home, "states", "a", "Ann")[["start", "value"]].to_numpy().tolist() == [
        [0, "B"],
        [2.5, "A"],
    ]
    tab.press("Next call")
    tab.sees("That is all there are for now.")


def test_two_experts_lose_nothing_during_an_ingest_and_a_run(new_tab, served_home, own_study, tmp_path):
    experts = {name: sit_down(new_tab(), own_study, name) for name in ("Ann", "Bob")}
    assert item(experts["Ann"]) == item(experts["Bob"])
    spec = make_spec({"role": "expert", "features": "emobase", "learner": "tree", "folds": 2})
    start_in_background(served_home, create_run(served_home, spec, study=own_study))
    more = write_study(
        tmp_path / "more", name=own_study, ratings=[rating(f"x{n}", "e9", 3) for n in range(5000)]
    )
    meant = {}

    def rate(*values):
        for name, tab in experts.items():
            for value in values:
                answer(tab, value)
            meant[name, item(tab)] = values[-1]

    with ThreadPoolExecutor(1) as pool:
        ingest = pool.submit(ingest_study, served_home, more)
        for value in "12":
            rate(value)
            for tab in experts.values():
                next_call(tab)
    assert ingest.result().added["ratings"] == 5000

    # As a very large ingest does, hold the database for longer than the experts stay.
    with served_home.writing():
        rate("3", "4")
        for tab in experts.values():
            next_call(tab)
        rate("5")
        for tab in experts.values():
            expect(tab.main).to_contain_text("Saving 2 answers. The database is busy")
        experts["Bob"].page.close()
    experts["Ann"].sees("All your answers are saved.")

    deadline = time.monotonic() + 180
    while (
        list_runs(served_home, study=own_study)["status"][0] in ("queued", "running")
        and time.monotonic() < deadline
    ):
        time.sleep(0.2)
    assert list_runs(served_home, study=own_study)["status"][0] == "finished"
    assert len(meant) == 8
    assert {key: given(served_home, own_study, key[1], key[0])["value"].item() for key in meant} == meant

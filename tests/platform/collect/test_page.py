"""The rating page in Chromium, through links. The dashboard's way to it is tested with the dashboard."""

import json
import re
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from browsing import launch_options
from callgauge.collect.collections import close_collection
from callgauge.collect.experts import invite_expert
from callgauge.db.schema import now
from callgauge.db.tables.collecting import sessions
from crowd import given_ratings, start_collection
from processes import callgauge, free_port, is_listening, wait_until
from rating_page import SAVED, RatingTab
from stored_study import stored
from study_folders import turn

THREE = {name: {"scale": [1, 5]} for name in ("quality", "speed", "warmth")}


@pytest.fixture(scope="module")
def browser(playwright):
    with playwright.chromium.launch(**launch_options()) as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """Opens an address in a new browser, or in a second tab ``beside`` another."""
    with ExitStack() as opened:

        def open_tab(url, beside=None, **options):
            context = beside.page.context if beside else opened.enter_context(browser.new_context(**options))
            tab = RatingTab(context.new_page())
            opened.callback(tab.close)
            return tab.open(url)

        yield open_tab


@pytest.fixture
def home(sqlite_home):
    return sqlite_home


def codes(home):
    return {rubric: code for _, _, rubric, code, _ in given_ratings(home)}


def test_an_answer_is_shown_as_saved_only_once_it_is_and_outlives_a_cut_and_a_reload(
    visit, home, site, tmp_path
):
    start_collection(home, tmp_path, rubrics=THREE)
    tab = visit(site + invite_expert(home, "Ann"))
    assert tab.answer(4).saved() == codes(home) == {"quality": 4}
    tab.page.route("**/save?*", lambda route: route.abort())
    tab.answer(2).answer(5, "speed").page.get_by_label("Comment").fill("It hung up.")
    for _ in range(2):
        tab.sees("3 answers not saved yet")
        expect(tab.page.get_by_text("Not saved yet", exact=True)).to_have_count(2)
        expect(tab.choice(2)).to_be_checked()
        expect(tab.status).not_to_have_text(SAVED)
        assert codes(home) == {"quality": 4}
        tab.page.reload()
    tab.page.unroute("**/save?*")
    assert tab.saved() == codes(home) == {"quality": 2, "speed": 5}
    assert stored(home, "comments", "text") == ["It hung up."]
    tab.page.get_by_role("button", name="Clear your answer to: Speed").click()
    assert tab.saved() == codes(home) == {"quality": 2}


def test_two_tabs_and_another_machine_show_the_same_answers_and_call(visit, home, site, tmp_path):
    start_collection(home, tmp_path)
    link = site + invite_expert(home, "Ann")
    first = visit(link)
    second, elsewhere = visit(link, beside=first), visit(link)
    first.answer(4)
    expect(second.choice(4)).to_be_checked()
    second.answer(1)
    for tab in (first, second, elsewhere):
        expect(tab.choice(1)).to_be_checked()
        assert tab.saved() == codes(home) == {"quality": 1}
    first.next_call()
    second.sees("number 2 of the 5")


def test_a_partly_answered_call_is_not_rated_and_returns_and_a_double_click_is_one_step(
    visit, home, site, tmp_path
):
    start_collection(home, tmp_path, rubrics=THREE, count=3)
    tab = visit(site + invite_expert(home, "Ann"))
    begun = tab.answer(3).page.locator(".transcript").inner_text()
    tab.button("Next call").click(force=True)
    tab.sees("Please answer every question first.").sees("you have rated 0 of 3 calls")
    # Slow enough for the next call to be there by the second click.
    tab.button("Skip this call").dblclick(delay=150)
    tab.sees("number 2 of the 3")
    for name in THREE:
        tab.answer(5, name)
    tab.sees("you have rated 1 of 3 calls").next_call("dblclick").sees("number 3 of the 3")
    assert tab.saved() == {}
    assert stored(home, "session_items", "current") == [False, False, True]
    tab.press("Skip this call").press("Return to the 2 calls that you skipped").sees(begun)
    assert tab.saved() == {"quality": 3}


def test_every_play_of_a_turn_stops_at_its_end_and_the_questions_follow_a_click(visit, home, site, tmp_path):
    times = [("caller", 0.2, 0.6), ("system", 1, 2), ("caller", 3, 3.4), ("system", 4, 5)]
    turns = [turn("secret000", *each, transcript=f"words {at}") for at, each in enumerate(times, 1)]
    start_collection(home, tmp_path, count=1, seconds=30, turns=turns)
    tab = visit(f"{site}{invite_expert(home, 'Ann')}?level=turn").sees("Turn 1 (1 of 2 to rate)")

    def stops_at(control):
        tab.page.evaluate("""() => { window.stopped = new Promise((done) => document.querySelector("audio")
            .addEventListener("pause", ({target}) => done(target.currentTime), {once: true})) }""")
        control.click()
        return tab.page.evaluate("window.stopped")

    # Well short of the next turn's end, however busy the machine.
    assert all(0.55 < stops_at(tab.button("Play")) < 2 for _ in range(2))
    assert 3.35 < stops_at(tab.page.get_by_text("words 3")) < 5
    tab.sees("Turn 3 (2 of 2 to rate)").answer(2).saved()
    assert stored(home, "ratings", "speaker start end code") == [("caller", 3, 3.4, 2)]
    tab.press("Next turn").sees("Turn 1 (1 of 2 to rate)")


def test_the_turns_of_a_typed_dialog_are_read_and_rated_one_by_one(visit, home, site, tmp_path):
    said = [("system", "Hello"), ("caller", "<b>Pizza</b>"), ("system", "Sorry?"), ("caller", "Pizza!")]
    turns = [{"call_id": "secret000", "speaker": who, "transcript": text} for who, text in said]
    path = start_collection(
        home, tmp_path, 'level = "exchange"\ncompletion_code = "C0DE"', count=1, turns=turns
    )
    tab = visit(site + path)
    tab.page.get_by_label("Prolific ID").fill("ann")
    tab.press("Continue").press("Start").sees("<b>Pizza</b>")
    tab.answer(5).press("Next turn").sees("Turn 3 and the wait").answer(1).press("Finish").sees("C0DE")
    assert stored(home, "ratings", "speaker start turn code excluded") == [
        ("system", None, 1, 5, None),
        ("system", None, 3, 1, None),
    ]


def test_a_worker_gets_through_by_keyboard_alone_at_360_pixels(visit, home, site, tmp_path):
    rubrics = {"quality": {"scale": [0, 10]}, "outcome": {"labels": ["Solved " * 9, "Unsolved"]}}
    keys = (
        'consent = "We store your answers."\ncalls_per_session = 1\nreturn_link = "https://example.org/done"'
    )
    path = start_collection(home, tmp_path, keys, seconds=0.5, rubrics=rubrics)
    tab = visit(f"{site}{path}?PROLIFIC_PID=ann", viewport={"width": 360, "height": 640})

    def type_keys(*keys):
        assert tab.page.evaluate("document.documentElement.scrollWidth") == 360
        for key in keys:
            tab.page.keyboard.press(key)

    def activate(name):
        expect(tab.button(name)).to_be_enabled()
        expect(tab.button(name)).to_be_focused()
        type_keys("Enter")

    type_keys("Tab", "Space", "Tab")
    activate("Start")
    activate("Play")
    expect(tab.choice(1, "beeps")).to_be_enabled()
    type_keys("Tab", "Tab", *["ArrowRight"] * (stored(home, "rating_sessions", "beeps")[0] - 1), "Tab")
    activate("Continue")
    expect(tab.choice(0)).to_be_disabled()
    activate("Play")
    expect(tab.choice(0)).to_be_enabled()
    type_keys("Tab", "Tab", "ArrowRight", "ArrowRight", "Tab", "Space", "Tab")
    assert tab.saved() == codes(home) == {"quality": 2, "outcome": 0}
    player, questions = (tab.page.locator(name).bounding_box() for name in (".call", ".answers"))
    assert player["y"] + player["height"] <= questions["y"]
    activate("Finish")
    tab.sees("Thank you")
    type_keys("Tab")
    expect(tab.page.locator(":focus")).to_have_attribute("href", "https://example.org/done")


def test_the_first_click_after_a_long_pause_counts_and_a_closed_collection_says_so(
    visit, home, site, tmp_path
):
    path = start_collection(home, tmp_path)
    tab = visit(f"{site}{path}?worker=ann").press("Start").sees("Call 1 of 8")
    with home.writing() as connection:
        connection.execute(sessions.update().values(held_until=now()))
    assert tab.answer(4).saved() == codes(home) == {"quality": 4}
    close_collection(home)
    tab.answer(2).sees("This link does not work").sees("Your latest answers were not saved.")
    assert codes(home) == {"quality": 4}


def test_two_experts_and_three_workers_keep_what_they_saw_as_saved_through_every_mishap(
    visit, home, tmp_path
):
    path = start_collection(home, tmp_path, "calls_per_session = 3\nsound_check = false", seconds=0.2)
    port = free_port()
    words = ("collect", "--port", port, "--expert", "Ann", "--expert", "Bob", "--json")
    server = callgauge(tmp_path / "server", *words, **home.environment())
    try:
        server.says("Ctrl-C")
        links = json.loads(re.search(r"\[.*\]", server.log, re.DOTALL)[0])
        tabs = {each["name"]: visit(each["link"]) for each in links}
        for name in ("w1", "w2", "w3"):
            tabs[name] = visit(f"http://127.0.0.1:{port}{path}?worker={name}")
            tabs[name].button("Start").dblclick()
        seen = {name: [] for name in tabs}

        def everyone_answers(first):
            for offset, tab in enumerate(tabs.values()):
                tab.choice((first + offset) % 5 + 1).dblclick()

        def everyone_plays():
            for tab in tabs.values():
                tab.press("Play")
                expect(tab.choice(1)).to_be_enabled()

        def everyone_goes_on(first):
            for offset, (name, tab) in enumerate(tabs.items()):
                seen[name].append(tab.saved()["quality"])
                assert seen[name][-1] == (first + offset) % 5 + 1
                tab.next_call("dblclick")

        everyone_plays()
        for tab in tabs.values():
            tab.page.context.set_offline(True)
        everyone_answers(0)
        for tab in tabs.values():
            tab.sees("not saved yet").page.context.set_offline(False)
            tab.page.reload()
        everyone_goes_on(0)

        everyone_plays()
        everyone_answers(1)
        server.kill()
        everyone_answers(2)
        server.start()
        wait_until(lambda: is_listening(port), "the server")
        everyone_goes_on(2)

        # The answer is stored, but its confirmation is lost.
        everyone_plays()
        for tab in tabs.values():
            tab.page.route("**/save?*", lambda route: route.fetch() and route.abort(), times=2)
        everyone_answers(3)
        everyone_goes_on(3)
    finally:
        server.kill()
    given = given_ratings(home)
    assert {name: [row[3] for row in given if row[0] == name] for name in tabs} == seen
    assert len({row[:2] for row in given if row[4] is None}) == 15


def test_an_open_page_follows_an_ingest_that_moves_a_label_or_adds_a_question(visit, home, site, tmp_path):
    keys, moved = "calls_per_session = 1", {"quality": {"labels": ["Dull", "Fine", "Great"]}}
    path = start_collection(home, tmp_path, keys, rubrics={"quality": {"labels": ["Fine", "Great"]}})
    tab = visit(f"{site}{path}?worker=w").press("Start").sees("count once you press Finish")
    start_collection(home, tmp_path, keys, rubrics=moved)
    tab.page.get_by_label("Fine", exact=True).click()
    assert tab.sees("Dull").saved() == {"quality": 1}
    assert stored(home, "ratings", "value") == ["Fine"]
    start_collection(home, tmp_path, keys, rubrics=moved | {"speed": {"scale": [1, 5]}})
    assert tab.press("Finish").answer(3, "speed").saved() == codes(home) == {"quality": 1, "speed": 3}
    expect(tab.button("Finish")).to_have_attribute("aria-disabled", "false")
    tab.press("Finish").sees("You have finished")

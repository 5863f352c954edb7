"""The dashboard's way to the rating page, and its roles. The page itself is tested with ``collect``."""

from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from callgauge.collect.experts import invite_expert
from callgauge.ingest import ingest_study
from callgauge.ingest.uploads.mapping import waiting_upload
from callgauge.ratings.exclusions import exclusion_history
from callgauge.runs.records import create_run, list_runs
from callgauge.runs.spec import make_spec
from callgauge.serving import running_dashboard
from callgauge.study.actions import action_history
from callgauge.study.calls import find_call
from callgauge.study.status import study_status
from crowd import given_ratings
from rating_page import RatingTab
from study_folders import assignment, rating, turn, write_study, write_table, write_wav


def signed_in(user, role):
    return {"X-Callgauge-User": user, "X-Callgauge-Role": role}


def codes_of(home, rater):
    return [code for name, _, _, code, _ in given_ratings(home) if name == rater]


@pytest.fixture(scope="module")
def proxied(served_home):
    with running_dashboard(served_home, port=0, public_hosts=["127.0.0.1"]) as (site, _):
        yield site


def test_rate_opens_the_page_where_a_typed_name_never_opens_anothers_ratings(tab, served_home, own_study):
    tab.open("raters", study=own_study, task="pizza")
    tab.page.get_by_test_id("stSidebarNav").get_by_text("Rate", exact=True).click()
    page = RatingTab(tab.page).sit_down("Ann")
    assert tab.query == {"study": [own_study], "task": ["pizza"], "level": ["call"]}
    assert page.answer(4).saved() == {"quality": 4}
    page.page.get_by_text("What to rate").click()
    page.press("Rate as someone else")
    for taken in ("ann", "E1"):
        page.page.get_by_label("Your name").fill(taken)
        with page.page.expect_response("**/name?*") as reply:
            page.press("Start rating")
        assert reply.value.status == 422
        page.sees("An expert already has this name")
    assert page.sit_down("Bob").answer(1).saved() == {"quality": 1}
    assert page.open(tab.site + invite_expert(served_home, "Ann", study=own_study)).saved() == {"quality": 4}
    assert [codes_of(served_home, name) for name in ("Ann", "Bob")] == [[4], [1]]


def test_a_reload_or_a_sent_link_keeps_to_turns_or_whole_calls(new_tab, proxied, served_home, tmp_path):
    write_wav(tmp_path / "a.wav", seconds=4)
    tables = {
        "calls": [{"call_id": "a", "recording": "a.wav"}],
        "turns": [turn("a", "system", 0, 1), turn("a", "caller", 1, 2)],
        "ratings": [rating("a", "e1", 3, turn=1)],
    }
    ingest_study(served_home, write_study(tmp_path, name="levels", **tables))
    rita, rob = (RatingTab(new_tab(proxied, signed_in(name, "rater")).page) for name in ("ria", "rob"))
    sent = rita.open(f"{proxied}/rate?study=levels").sees("Turn 1 and the wait after it").page.url
    assert parse_qs(urlsplit(sent).query)["level"] == ["exchange"]
    # This makes whole calls the study's usual level.
    rob.open(f"{proxied}/rate?study=levels&level=call").answer(2).saved()
    rita.page.reload()
    for page in (rita, rob.open(sent)):
        page.sees("Turn 1 and the wait after it")


def test_a_rater_sees_nothing_but_the_rating_page_and_cannot_save_once_demoted(
    new_tab, proxied, served_home, own_study
):
    page = RatingTab(new_tab(proxied, signed_in("rita", "rater")).page)
    page.open(f"{proxied}/?study={own_study}").sees("rita, you have rated 0").answer(2).saved()
    expect(page.page.get_by_role("link", name="Dashboard")).to_have_count(0)
    recording = find_call(served_home, "c000", study=own_study).recordings[0].sha256
    for path in ("/calls", "/raters", "/_stcore/stream", "/media/any.csv", f"/recordings/{recording}"):
        assert page.page.evaluate("async (path) => (await fetch(path)).status", path) == 403

    page.page.route("**/state?*", lambda route: route.abort())
    page.page.set_extra_http_headers(signed_in("rita", "viewer"))
    page.answer(5).sees("viewers cannot rate").sees("Your latest answers were not saved.")
    assert codes_of(served_home, "rita") == [2]


def test_an_admins_role_is_checked_at_each_write_and_their_name_recorded(
    new_tab, proxied, served_home, own_study, tmp_path
):
    tab = new_tab(proxied, signed_in("ada", "admin")).open("raters", study=own_study)
    tab.press("e1")
    tab.page.get_by_label("Reason for excluding").fill("careless")
    tab.page.set_extra_http_headers(signed_in("ada", "viewer"))
    tab.press("Exclude")
    tab.sees("You are no longer an admin")
    assert exclusion_history(served_home, study=own_study).empty

    tab.page.set_extra_http_headers(signed_in("ada", "admin"))
    tab.press("Exclude")
    tab.sees("no longer count")
    assert tab.rows("Exclusions")[0]["Excluded by"] == "ada"

    def refused(button):
        """The page was drawn for an admin. It is one's again afterwards."""
        expect(tab.page.get_by_role("button", name=button).first).to_be_visible()
        tab.settle().page.set_extra_http_headers(signed_in("ada", "viewer"))
        with tab.page.expect_response("**/role-check/*"):
            tab.press(button)
        tab.sees("You are no longer an admin").page.set_extra_http_headers(signed_in("ada", "admin"))

    def refused_then_done(button, outcome):
        refused(button)
        tab.press(button)
        tab.sees(outcome)

    tab.press("e1")
    refused_then_done("Restore", "count again")
    tab.go("Runs")
    refused("Launch")
    assert list_runs(served_home, study=own_study).empty

    tab.page.get_by_text("Set up a collection").click()
    tab.page.get_by_label("The collection's name").fill("more")
    refused_then_done("Add the collection", "more has not been started")
    refused_then_done("Start", "more is open")
    tab.press("Close")
    refused_then_done("Close the collection", "more is closed")

    batch = write_table(
        tmp_path / "Batch_2.csv", [assignment(f"B{n}", "V", f"new{n}", 1 + n % 3) for n in range(9)]
    )
    tab.page.locator("input[type=file]").set_input_files(batch)
    tab.sees(batch.name)
    refused("Read the files")
    expect(tab.page.get_by_text(batch.name)).to_have_count(0)
    tab.upload(batch.rename(tmp_path / "Batch_3.csv"))
    refused("Discard the upload")
    drafted = waiting_upload(served_home, "ada").text
    tab.settle().page.set_extra_http_headers(signed_in("ada", "viewer"))
    with tab.page.expect_response("**/role-check/*"):
        tab.choose("Who rated", "Experts")
    expect(tab.page.get_by_role("combobox", name="Who rated")).not_to_have_value("Experts")
    assert waiting_upload(served_home, "ada").text == drafted
    tab.page.set_extra_http_headers(signed_in("ada", "admin"))
    tab.choose("Study to add it to", "A new study")
    # The click on Preview arrives while the role is being checked for the name.
    tab.page.get_by_label("The new study's name").fill("typed")
    tab.press("Preview")
    tab.sees("Study typed").choose("Study to add it to", own_study)
    expect(tab.page.get_by_label("The new study's name")).to_have_count(0)
    tab.press("Preview")
    tab.sees("Would add")
    refused_then_done("Ingest", "Added: ")
    tab.press("Undo ingest")
    refused("Take it back")
    assert study_status(served_home, study=own_study)["calls"].tolist() == [21]

    run = create_run(served_home, make_spec({"features": "emobase"}), study=own_study)
    tab.open("runs", study=own_study)
    refused_then_done(f"Cancel run {run}", "was cancelled")
    refused(f"Resume run {run}")
    assert list_runs(served_home, study=own_study)["status"].tolist() == ["cancelled"]
    done = action_history(served_home, study=own_study)
    assert set(done["done_by"]) == {"ada"}
    assert done["action"].tolist() == [
        *("excluded a rater", "restored a rater"),
        *("added a collection", "opened the collection more", "closed the collection more"),
        *("ingested an upload", f"cancelled run {run}"),
    ]

import csv
import io
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect

from callgauge.db.tables.studies import rubrics
from callgauge.ingest import ingest_study
from callgauge.serving import running_dashboard
from callgauge.study.calls import find_call
from callgauge.study.studies import find_study
from rating_page import RatingTab
from study_folders import rating, turn, write_study, write_wav

MARKUP = '=1+1 **bold** <img src="/seen.png"> ![x](/seen.png) :red[x] $x$ www.a.example'
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


def status(site, path, headers=None):
    connection = HTTPConnection(urlsplit(site).netloc, timeout=60)
    connection.request("GET", path, headers=headers or {})
    code = connection.getresponse().status
    connection.close()
    return code


def signed_in(user, role):
    return {"X-Callgauge-User": user, "X-Callgauge-Role": role}


@pytest.fixture
def recording(served_home):
    return f"/recordings/{find_call(served_home, 'c000', study='pilot').recordings[0].sha256}"


def test_a_workers_text_stays_text_in_pages_and_downloads(tab, served_home, tmp_path):
    write_wav(tmp_path / "a.wav", seconds=2)
    tables = {
        "calls": [{"call_id": MARKUP, "task": MARKUP, "recording": "a.wav", "comment": MARKUP}],
        "turns": [turn(MARKUP, "caller", 0, 1, transcript=MARKUP)],
        "ratings": [rating(MARKUP, MARKUP, MARKUP, rubric="mood")],
    }
    asked = {"mood": {"labels": [MARKUP, "calm"], "question": MARKUP}}
    ingest_study(served_home, write_study(tmp_path, name="markup", rubrics=asked, **tables))

    def stays_text():
        tab.settle()
        assert MARKUP in tab.main.inner_text().replace("\N{WORD JOINER}", "")
        expect(tab.main.locator("img, a[href*=example], strong, .katex")).to_have_count(0)

    # With no proxy these mean nothing, so the Rate page below still asks for a name.
    tab.page.set_extra_http_headers(signed_in("vera", "viewer"))
    tab.open(study="markup")
    stays_text()
    assert list(csv.reader(io.StringIO(tab.download())))[2][0] == f"'{MARKUP}"
    tab.go("Ratings")
    stays_text()
    assert f"'{MARKUP}" in next(csv.reader(io.StringIO(tab.download())))
    assert tab.go("Calls").rows("Calls")[0]["Call"] == MARKUP
    tab.press("=1+1")
    expect(tab.page.locator(".transcript")).to_contain_text(MARKUP)
    stays_text()
    assert tab.go("Raters").rows("Raters")[0]["Rater"] == MARKUP
    assert list(csv.reader(io.StringIO(tab.download("Download every figure"))))[1][0] == f"'{MARKUP}"
    rating_page = RatingTab(tab.page).open(f"{tab.site}/rate?study=markup").sit_down(MARKUP.upper()[:20])
    for shown in ("legend", ".choices span", ".task", ".said"):
        expect(rating_page.page.locator(f".work {shown}").first).to_contain_text(MARKUP)
    assert not [url for url in tab.requested if url.endswith("/seen.png")]


def test_a_fault_shows_an_apology_and_no_traceback(tab, served_home, own_study):
    with served_home.writing() as connection:
        study = find_study(connection, own_study)
        connection.execute(rubrics.update().where(rubrics.c.study_id == study.id).values(high=2))
    tab.page.goto(f"{tab.site}/ratings?study={own_study}")
    expect(tab.main).to_contain_text("a fault in callgauge")
    for detail in ("Traceback", "Error", ".py"):
        expect(tab.main).not_to_contain_text(detail)


def test_the_server_keeps_to_loopback_and_to_its_own_name(server, recording):
    site, process = server
    assert status(site, recording, {"Range": "bytes=0-9"}) == 206
    assert status(site, "/_stcore/stream", UPGRADE | {"Origin": site}) == 101
    for path in ("/", recording):
        assert status(site, path, {"Host": "rebound.example"}) == 421
    assert status(site, "/_stcore/stream", UPGRADE | {"Origin": "http://other.example"}) == 403
    sockets = psutil.Process(process.pid).net_connections()
    assert {(each.laddr.ip, each.laddr.port) for each in sockets} == {("127.0.0.1", urlsplit(site).port)}


def test_behind_a_proxy_a_viewer_only_looks(new_tab, served_home, own_study, recording):
    with running_dashboard(served_home, port=0, public_hosts=["127.0.0.1"]) as (site, _):
        for headers in ({}, {"X-Callgauge-User": "vera"}, signed_in("vera", "owner"), signed_in("", "admin")):
            assert [status(site, path, headers) for path in ("/", recording)] == [401, 401]
            assert status(site, "/_stcore/stream", UPGRADE | headers) == 403
        assert status(site, "/_stcore/health") == status(site, recording, signed_in("vera", "viewer")) == 200

        viewer = new_tab(site, signed_in("vera", "viewer")).open("raters", study=own_study)
        assert status(site, "/rate", signed_in("vera", "viewer")) == 403
        viewer.go("Rate").sees("viewers cannot rate").go("Runs").sees("Only an admin can launch")
        expect(viewer.main.locator("input, form, [data-testid=stForm]")).to_have_count(0)
        viewer.go("Raters").press("e1")
        viewer.sees("Only an admin can exclude").page.close()

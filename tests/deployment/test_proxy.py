"""deploy/Caddyfile in a real Caddy, before a real dashboard."""

import hashlib
import shutil
import socket
import ssl
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
import urllib3

from browsing import Tab, launch_options
from callgauge import Home
from callgauge.serving import running_dashboard
from callgauge.study.actions import action_history
from crowd import given_ratings, start_collection
from processes import Process, callgauge, free_port, wait_until
from rating_page import RatingTab
from study_folders import rating, write_study

CADDYFILE = Path(__file__).parents[2] / "deploy" / "Caddyfile"


class Site:
    def __init__(self, home, port, authority, recording, link):
        self.link = link
        self.home, self.url, self.recording = home, f"https://localhost:{port}", recording
        trusting = ssl.create_default_context(cafile=authority)
        self._http = urllib3.PoolManager(ssl_context=trusting, retries=False)

    def status(self, path, login=None, headers=None):
        signed = urllib3.make_headers(basic_auth=login) if login else {}
        return self._http.request("GET", self.url + path, headers=signed | (headers or {})).status


def start_caddy(caddy, folder, port, **settings):
    settings |= {"PROXY_BIND": "127.0.0.1", "PROXY_PORT": port}
    settings |= dict.fromkeys(("PROXY_SECRETS", "XDG_DATA_HOME", "XDG_CONFIG_HOME"), folder)
    return Process(folder / "caddy", [caddy, "run", "--config", CADDYFILE], settings)


@contextmanager
def behind_caddy(home, folder, **settings):
    """The port and authority of a proxy before the home's dashboard. Logins are named for their roles."""
    caddy = shutil.which("caddy") or pytest.skip("install Caddy")
    hashed = subprocess.check_output(
        [caddy, "hash-password", "--plaintext", "open sesame"], text=True
    ).strip()
    (folder / "users").write_text("".join(f"{role}-1 {hashed}\n" for role in ("rater", "viewer", "admin")))
    (folder / "roles").write_text("rater-1 rater\nadmin-1 admin\n")
    port = free_port()
    with running_dashboard(home, port=0, public_hosts=["localhost"]) as (upstream, _):
        settings["PROXY_UPSTREAM"] = upstream.removeprefix("http://")
        proxy = start_caddy(caddy, folder, port, CALLGAUGE_PUBLIC_HOST="localhost", **settings)
        try:
            proxy.says("certificate obtained successfully")
            yield port, wait_until(lambda: next(folder.rglob("root.crt"), None), "Caddy's authority")
        finally:
            proxy.kill()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("proxy")
    home = Home(folder / "home")
    link = start_collection(home, folder / "study", "sound_check = false", seconds=0.3)
    recording = hashlib.sha256((folder / "study/secret000.wav").read_bytes()).hexdigest()
    collect_port = free_port()
    collect = callgauge(
        folder / "collect", "collect", "--port", collect_port, "--behind-proxy", **home.environment()
    )
    try:
        with behind_caddy(home, folder, PROXY_COLLECT=f"127.0.0.1:{collect_port}") as (port, authority):
            collect.says("Ctrl-C")
            yield Site(home, port, authority, f"/recordings/{recording}", link)
    finally:
        collect.kill()


def test_an_admin_uploads_launches_cancels_and_resumes_on_postgresql(postgres_url, playwright, tmp_path):
    home = Home(tmp_path / "home", database_url=postgres_url)
    calls = [{"call_id": f"c{n}", "caller_id": n, "hint": n % 3} for n in range(18)]
    ratings = [rating(f"c{n}", "e1", 1 + n % 3) for n in range(18)]
    study = write_study(tmp_path / "study", toml='attributes = ["hint"]', calls=calls, ratings=ratings)
    login = {"username": "admin-1", "password": "open sesame"}
    with (
        behind_caddy(home, tmp_path, PROXY_COLLECT=f"127.0.0.1:{free_port()}") as (port, _),
        playwright.chromium.launch(**launch_options()) as browser,
    ):
        tab = Tab(
            browser.new_page(http_credentials=login, ignore_https_errors=True), f"https://localhost:{port}"
        )
        tab.open("runs").upload(*study.iterdir())
        tab.sees("has its own study.toml").press("Preview")
        tab.sees("Would add: 1 study").press("Ingest")
        tab.sees("Added: 1 study").choose("Learners", "Decision tree")
        # The lock holds the run back, so that it cannot finish before it is cancelled.
        with home.writing() as connection:
            connection.exec_driver_sql("LOCK TABLE predictions IN EXCLUSIVE MODE")
            tab.press("Launch")
            tab.press("Cancel run 1")
            tab.sees("will stop within seconds")
        tab.sees("Run 1 was cancelled").press("Resume run 1")
        tab.sees("Run 1 has finished").go("Predictions").sees("Decision tree on attributes").page.close()
    done = action_history(home)
    assert done["action"].tolist() == [
        "ingested an upload",
        "launched a run",
        "cancelled run 1",
        "resumed run 1",
    ]
    assert set(done["done_by"]) == {"admin-1"}
    home.engine.dispose()


def test_with_no_login_neither_a_page_nor_a_recording_is_served(site):
    claimed = {"X-Callgauge-User": "rater-1", "X-Callgauge-Role": "admin"}
    for path in ("/", "/calls", "/_stcore/stream", "/media/any.csv", site.recording):
        assert site.status(path) == site.status(path, headers=claimed) == 401
    assert site.status("/", "rater-1:wrong") == 401
    assert [site.status(path, "viewer-1:open sesame") for path in ("/", site.recording)] == [200, 200]


def test_the_proxys_user_is_the_rater_and_a_viewer_cannot_claim_more(site, playwright):
    with playwright.chromium.launch(**launch_options()) as browser:

        def sign_in(name):
            context = browser.new_context(
                http_credentials={"username": name, "password": "open sesame"},
                extra_http_headers={"X-Callgauge-User": "someone-else", "X-Callgauge-Role": "admin"},
                ignore_https_errors=True,
            )
            return context.new_page()

        viewer = Tab(sign_in("viewer-1"), site.url).open("runs").sees("Only an admin can launch")
        viewer.go("Rate").sees("viewers cannot rate").page.close()
        RatingTab(sign_in("rater-1")).open(site.url).sees("rater-1, you have rated 0").answer(2).saved()
        worker = RatingTab(browser.new_page(ignore_https_errors=True)).open(
            f"{site.url}{site.link}?worker=w1"
        )
        worker.press("Start").press("Play").answer(4).saved()
        assert [cookie["secure"] for cookie in worker.page.context.cookies()] == [True]
    assert [(row[0], row[3]) for row in given_ratings(site.home)] == [("rater-1", 2), ("w1", 4)]


def test_a_workers_link_leads_to_nothing_but_the_rating_page(site):
    assert site.status(site.link) == 200
    for path in ("/collect/", "/collect/wrong", f"/collect{site.recording}", "/collect/%2e%2e/calls"):
        assert site.status(path) in (401, 404)


def test_a_host_that_is_an_address_is_served_to_a_browser_that_names_no_server(tmp_path):
    caddy, port = shutil.which("caddy") or pytest.skip("install Caddy"), free_port()
    for name in ("users", "roles"):
        (tmp_path / name).write_text("# nobody\n")
    # As behind Docker's NAT, the address that people type is not the one that Caddy listens on.
    proxy = start_caddy(caddy, tmp_path, port, CALLGAUGE_PUBLIC_HOST="127.0.0.2")
    try:
        proxy.says("certificate obtained successfully")
        authority = wait_until(lambda: next(tmp_path.rglob("root.crt"), None), "Caddy's authority")
        trusting = ssl.create_default_context(cafile=authority)
        with socket.create_connection(("127.0.0.1", port)) as plain:
            trusting.wrap_socket(plain, server_hostname="127.0.0.2").close()
    finally:
        proxy.kill()

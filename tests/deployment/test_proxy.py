"""deploy/Caddyfile in a real Caddy, before a real dashboard."""

import hashlib
import shutil
import socket
import ssl
import subprocess
from pathlib import Path

import pytest
import urllib3

from browsing import Tab, launch_options
from callgauge import Home
from callgauge.serving import running_dashboard
from crowd import given_ratings, start_collection
from processes import Process, callgauge, free_port, wait_until
from rating_page import RatingTab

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


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    caddy = shutil.which("caddy") or pytest.skip("install Caddy")
    folder = tmp_path_factory.mktemp("proxy")
    home = Home(folder / "home")
    link = start_collection(home, folder / "study", "sound_check = false", seconds=0.3)
    recording = hashlib.sha256((folder / "study/secret000.wav").read_bytes()).hexdigest()
    hashed = subprocess.check_output(
        [caddy, "hash-password", "--plaintext", "open sesame"], text=True
    ).strip()
    (folder / "users").write_text("".join(f"{name} {hashed}\n" for name in ("rater-1", "viewer-1")))
    (folder / "roles").write_text("rater-1 rater\n")
    port = free_port()
    with running_dashboard(home, port=0, public_hosts=["localhost"]) as (upstream, _):
        collect_port = free_port()
        words = ("collect", "--port", collect_port, "--behind-proxy")
        collect = callgauge(folder / "collect", *words, **home.environment())
        upstreams = {
            "PROXY_UPSTREAM": upstream.removeprefix("http://"),
            "PROXY_COLLECT": f"127.0.0.1:{collect_port}",
        }
        proxy = start_caddy(caddy, folder, port, CALLGAUGE_PUBLIC_HOST="localhost", **upstreams)
        try:
            proxy.says("certificate obtained successfully")
            collect.says("Ctrl-C")
            authority = wait_until(lambda: next(folder.rglob("root.crt"), None), "Caddy's authority")
            yield Site(home, port, authority, f"/recordings/{recording}", link)
        finally:
            collect.kill()
            proxy.kill()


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

"""deploy/Caddyfile in a real Caddy, before a real dashboard."""

import hashlib
import shutil
import ssl
import subprocess
from pathlib import Path

import pytest
import urllib3

from browsing import Tab, launch_options
from callgauge import Home, ingest_study
from callgauge.calls.detail import call_ratings
from callgauge.serving import running_dashboard
from callgauge.study.calls import find_call
from processes import Process, free_port, wait_until
from study_folders import write_rated_calls

CADDYFILE = Path(__file__).parents[2] / "deploy" / "Caddyfile"


class Site:
    def __init__(self, home, port, authority, recording):
        self.home, self.url, self.recording = home, f"https://localhost:{port}", recording
        trusting = ssl.create_default_context(cafile=authority)
        self._http = urllib3.PoolManager(ssl_context=trusting, retries=False)

    def status(self, path, login=None, headers=None):
        signed = urllib3.make_headers(basic_auth=login) if login else {}
        return self._http.request("GET", self.url + path, headers=signed | (headers or {})).status


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    caddy = shutil.which("caddy") or pytest.skip("install Caddy")
    folder = tmp_path_factory.mktemp("proxy")
    home = Home(folder / "home")
    ingest_study(home, write_rated_calls(folder / "study"))
    recording = hashlib.sha256((folder / "study/audio/c000.wav").read_bytes()).hexdigest()
    hashed = subprocess.check_output(
        [caddy, "hash-password", "--plaintext", "open sesame"], text=True
    ).strip()
    (folder / "users").write_text("".join(f"{name} {hashed}\n" for name in ("rater-1", "viewer-1")))
    (folder / "roles").write_text("rater-1 rater\n")
    port = free_port()
    with running_dashboard(home, port=0, public_hosts=["localhost"]) as (upstream, _):
        settings = {
            "CALLGAUGE_PUBLIC_HOST": "localhost",
            "PROXY_BIND": "127.0.0.1",
            "PROXY_PORT": port,
            "PROXY_SECRETS": folder,
            "PROXY_UPSTREAM": upstream.removeprefix("http://"),
        } | dict.fromkeys(("XDG_DATA_HOME", "XDG_CONFIG_HOME"), folder)
        proxy = Process(folder / "caddy", [caddy, "run", "--config", CADDYFILE], settings)
        try:
            proxy.says("certificate obtained successfully")
            authority = wait_until(lambda: next(folder.rglob("root.crt"), None), "Caddy's authority")
            yield Site(home, port, authority, f"/recordings/{recording}")
        finally:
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
            return Tab(context.new_page(), site.url).open("rate")

        sign_in("viewer-1").sees("viewers cannot rate").go("Runs").sees(
            "Only an admin can launch"
        ).page.close()
        rater = sign_in("rater-1").sees("rater-1, you have rated 0")
        rater.main.get_by_test_id("stButtonGroup").get_by_text("2", exact=True).click()
        rater.sees("All your answers are saved.")
        call = find_call(site.home, int(rater.query["item"][0]))
    assert call_ratings(site.home, call).set_index("rater").at["rater-1", "value"] == "2"

"""Drives the dashboard in Chromium as a person would: by the words on the page."""

import shutil
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest
from playwright.sync_api import expect

PATIENCE_MS = 60_000
expect.set_options(timeout=PATIENCE_MS)


def launch_options(*flags):
    only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
    return {
        "executable_path": shutil.which("chromium") or pytest.skip("install Chromium"),
        "args": ["--disable-gpu", "--disable-software-rasterizer", only_loopback, *flags],
    }


class Tab:
    def __init__(self, page, site):
        self.page, self.site = page, site
        self.main = page.get_by_test_id("stMain")
        self.answer = page.locator(".cg-answer")
        self.requested, self.faults = [], []
        page.set_default_timeout(PATIENCE_MS)
        page.on("request", lambda request: self.requested.append(request.url))
        page.on("websocket", lambda socket: self.requested.append(socket.url.replace("ws:", "http:")))
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on(
            "console", lambda message: "Security Policy" in message.text and self.faults.append(message.text)
        )

    def open(self, path="", **query):
        self.page.goto(f"{self.site}/{path}?{urlencode(query, doseq=True)}")
        expect(self.answer.first).to_be_visible()
        return self.settle()

    def settle(self):
        expect(self.page.locator('[data-test-script-state="notRunning"]')).to_be_attached()
        expect(self.page.locator('[data-stale="true"]')).to_have_count(0)
        expect(self.page.get_by_text("a fault in callgauge")).to_have_count(0)
        expect(self.page.get_by_test_id("stException")).to_have_count(0)
        return self

    def go(self, name):
        self.page.get_by_test_id("stSidebarNav").get_by_text(name, exact=True).click()
        expect(self.page.locator("h1")).to_have_text(name)
        return self.settle()

    def press(self, name):
        self.page.get_by_role("button", name=name).first.click()

    def choose(self, label, option):
        box = self.page.get_by_role("combobox", name=label).first
        box.click()
        box.fill(option)
        self.page.get_by_role("option", name=option, exact=True).click()
        self.page.keyboard.press("Escape")

    def upload(self, *paths):
        self.page.locator("input[type=file]").set_input_files(paths)
        self.sees(paths[-1].name).press("Read the files")

    def sees(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()
        return self.settle()

    def table(self, name):
        return self.page.get_by_role("table", name=name, exact=True)

    def rows(self, name):
        """The table's rows, each as a dictionary by heading."""
        expect(self.table(name)).to_be_visible()
        headings, *rows = self.table(name).evaluate(
            "table => [...table.rows].map(row => [...row.cells].map(cell => cell.textContent))"
        )
        return [dict(zip(headings, row, strict=True)) for row in rows]

    def download(self, name="Download as CSV"):
        with self.page.expect_download() as started:
            self.press(name)
        return started.value.path().read_text(encoding="utf-8-sig")

    @property
    def query(self):
        return parse_qs(urlsplit(self.page.url).query)

    def has_query(self, **values):
        """The address comes to hold just these."""
        wanted = {key: [value] for key, value in values.items()}
        self.page.wait_for_url(lambda url: parse_qs(urlsplit(url).query) == wanted)
        return self

    def close(self):
        """Every tab is held to this: no script failed, and nothing was asked of any other address."""
        self.page.close()
        assert self.faults == []
        own = (f"{self.site}/", f"blob:{self.site}/", "data:")
        assert [url for url in self.requested if not url.startswith(own)] == []

"""How long each page takes in Chromium, with 100,000 calls, 1.6 million turns, a million ratings and a run.

    python benchmarks/dashboard_pages.py [FOLDER [CALLS]]

The synthetic home is built in FOLDER if it is not there. The clock runs in the browser, from the click or
the request until the page's last chart and table are drawn.

start      until a new server listens. By then it has read the study's ratings, but worked out no figure
cold       on that server, the page opened by its address in a new tab
changed    reached from the sidebar just after the ratings changed, so that all is read again
both       opened by its address just after such a change
warm       reached from the sidebar again: the median of three

Each is the median over three servers, and `coldest` is the slowest of their cold visits.
"""

import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import BrowserContext, Page, sync_playwright

from callgauge import Home
from callgauge.serving import running_dashboard
from callgauge.study.studies import find_study, touch_study
from large_home import build_large_home
from large_run import add_large_run
from large_turns import add_turns

# The sidebar's name for the page, the URL's query, and how many charts and tables or players it ends up with.
# With none, the clock stops at the opening sentence.
CASES = {
    "Overview": ("Overview", "", 7),
    "Compare": ("Compare", "", 4),
    "Compare, the verdict": ("Compare", "", 0),
    "Ratings": ("Ratings", "", 5),
    "Predictions": ("Predictions", "", 2),
    "Predictions, filtered": ("Predictions", "since=2025-02-01", 2),
    "Calls": ("Calls", "", 2),
    "Calls, by a measure": ("Calls", "sort=Dead air, highest first", 2),
    "Raters": ("Raters", "", 1),
    "Runs": ("Runs", "", 1),
}
_DRAWN = """([title, parts]) => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const charts = all("[data-testid=stVegaLiteChart]");
  const others = all("[data-testid=stBidiComponentIsolated]:not(.st-key-address *)");
  const answered = all(".cg-answer").some((each) => each.textContent.includes("95% interval"));
  const isOpen = document.querySelector("h1")?.textContent === title;
  if (!parts) return isOpen && answered && performance.now() - (window.clickedAt ?? 0);
  return isOpen
    && all("[data-test-script-state=notRunning]").length && !all("[data-stale=true]").length
    && charts.length + others.length >= parts
    && charts.every((chart) => chart.querySelector("svg.marks"))
    && others.every((other) => other.shadowRoot?.querySelector("table, .player, .examples"))
    && performance.now() - (window.clickedAt ?? 0);
}"""
# Signed in, so that the rating page opens on a call and not on the form for a name.
_EXPERT = {"X-Callgauge-User": "expert-1", "X-Callgauge-Role": "admin"}


def seconds_until_drawn(page: Page, title: str, parts: int) -> float:
    return page.wait_for_function(_DRAWN, arg=[title, parts], timeout=120_000).json_value() / 1000


def visit(page: Page, title: str, parts: int) -> float:
    link = page.get_by_test_id("stSidebarNav").get_by_text(title, exact=True)
    link.evaluate("link => { window.clickedAt = performance.now(); link.click(); }")
    return seconds_until_drawn(page, title, parts)


def change_ratings(home: Home) -> None:
    with home.writing() as connection:
        touch_study(connection, find_study(connection).id, same_dialogs=True)


def measure(context: BrowserContext, home: Home, port: int, case: tuple[str, str, int]) -> list[float]:
    title, query, parts = case
    elsewhere = "Raters" if title == "Runs" else "Runs"
    launched = time.perf_counter()
    with (
        running_dashboard(home, port=port, public_hosts=["127.0.0.1"]) as (site, _),
        context.new_page() as page,
    ):
        start = time.perf_counter() - launched
        address = f"{site}/{'' if title == 'Overview' else title.lower()}?{query}"
        page.goto(address, wait_until="commit")
        cold = seconds_until_drawn(page, title, parts)
        seconds_until_drawn(page, title, parts or 1)
        visits = []
        for changed in (True, False, False, False):
            visit(page, elsewhere, 1)
            if changed:
                change_ratings(home)
            visits.append(visit(page, title, parts))
            seconds_until_drawn(page, title, parts or 1)
        change_ratings(home)
        page.goto(address, wait_until="commit")
        both = seconds_until_drawn(page, title, parts)
    return [start, cold, visits[0], both, statistics.median(visits[1:])]


def seconds_to_rate(context: BrowserContext, home: Home) -> float:
    """Until a new server's rating page, which is not Streamlit's, shows its first call."""
    with running_dashboard(home, port=0, public_hosts=["127.0.0.1"]) as (site, _), context.new_page() as page:
        page.goto(f"{site}/rate", wait_until="commit")
        page.locator(".question").first.wait_for(timeout=120_000)
        return page.evaluate("performance.now()") / 1000


def main(folder: Path, size: int = 100_000) -> None:
    if not (folder / "callgauge.db").exists():
        add_large_run(add_turns(build_large_home(folder, size)))
    home = Home(folder)
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as profile:
        context = playwright.chromium.launch_persistent_context(
            profile,
            executable_path=shutil.which("chromium"),
            args=["--disable-gpu"],
            viewport={"width": 1280, "height": 800},
            extra_http_headers=_EXPERT,
        )
        # One port throughout, and a first visit that is not timed: a browser keeps Streamlit's scripts.
        with (
            running_dashboard(home, port=0, public_hosts=["127.0.0.1"]) as (site, _),
            context.new_page() as page,
        ):
            page.goto(site)
            seconds_until_drawn(page, "Overview", 5)
        print(
            f"{'seconds':24}"
            + "".join(f"{name:>9}" for name in ("start", "cold", "changed", "both", "warm", "coldest"))
        )
        for name, case in CASES.items():
            rounds = [measure(context, home, int(site.rpartition(":")[2]), case) for _ in range(3)]
            times = [*map(statistics.median, zip(*rounds, strict=True)), max(each[1] for each in rounds)]
            print(f"{name:24}" + "".join(f"{seconds:9.2f}" for seconds in times), flush=True)
        print(f"{'Rate':33}{seconds_to_rate(context, home):9.2f}")
        context.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if len(sys.argv) > 1 else scratch), *map(int, sys.argv[2:]))

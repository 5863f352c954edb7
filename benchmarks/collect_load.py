"""200 simulated workers rate at once, while an expert rates and someone reads the dashboard.

    python benchmarks/collect_load.py [--workers 200] [--calls 100000] [--postgres URL] [--no-dashboard]

It starts its own servers on loopback, on a synthetic study of 100,000 calls and a million ratings. Workers
arrive within ten seconds. Each plays eight calls of five seconds, and answers three questions on each, one
to three seconds apart. With --postgres it works in a database that it makes on that server, and drops.
"""

import argparse
import random
import shutil
import sys
import tempfile
import threading
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from hashlib import sha256
from pathlib import Path

import numpy as np
import sqlalchemy as sa
from playwright.sync_api import sync_playwright

from callgauge import Home, restore
from callgauge.collect.collections import open_collection
from callgauge.collect.experts import invite_expert
from callgauge.db.engine import open_engine
from callgauge.db.tables.collecting import items, sessions
from callgauge.db.tables.ratings import ratings
from callgauge.db.tables.studies import calls, recordings, rubrics, studies
from callgauge.serving import running_dashboard
from callgauge.study.studies import touch_study
from dashboard_pages import CASES, seconds_until_drawn, visit
from large_home import SCALES, build_large_home

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
from crowd import Client
from large_turns import add_turns
from processes import callgauge, free_port
from study_folders import write_wav

TARGET, CALLS_PER_SESSION, SECONDS = 4, 8, 5.0
PAGES = ("Overview", "Ratings", "Calls", "Raters")


def add_collection(home: Home, workers: int) -> None:
    """Calls with real recordings, as many as these workers can bring to the target."""
    settings = {"tasks": ["load"], "rubrics": SCALES[:3], "sound_check": False}
    settings |= {"ratings_per_call": TARGET, "calls_per_session": CALLS_PER_SESSION}
    with home.writing() as connection:
        for number in range(workers * CALLS_PER_SESSION // TARGET):
            wav = write_wav(home.folder / "new.wav", seconds=SECONDS, seed=number)
            with wav.open("rb") as file:
                home.store.add_recording(file, expected=(digest := sha256(wav.read_bytes()).hexdigest()))
            media = {"duration": SECONDS, "channels": 1, "sample_rate": 16_000, "has_video": False}
            added = recordings.insert().values(sha256=digest, **media).returning(recordings.c.id)
            call = {"name": f"load-{number}", "task": "load", "system_version": f"v{1 + number % 2}"}
            call |= {"recording_name": f"{number}.wav", "recording_id": connection.scalar(added)}
            connection.execute(calls.insert().values(study_id=1, **call))
        connection.execute(studies.update().values(settings={"collections": {"load": settings}}))
        touch_study(connection, 1)


@contextmanager
def in_postgres(source: Home, server: str, folder: Path) -> Iterator[Home]:
    name = f"collect_load_{uuid.uuid4().hex}"
    with open_engine(server).connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
        try:
            url = sa.make_url(server).set(database=name).render_as_string(hide_password=False)
            home = Home(folder, database_url=url)
            restore(home, source.path)
            yield home
        finally:
            connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")


def work(site: str, path: str, number: int) -> tuple[list[float], set[tuple]]:
    """The seconds that each save took, and each (worker, position, rubric, code) that was confirmed."""
    chance, name, confirmed = random.Random(number), f"worker{number}", set()
    time.sleep(chance.uniform(0, 10))
    client = Client(site, path, worker=name).start()
    while client.state["screen"] == "rate":
        codes = client.rate(lambda _: chance.randint(1, 5), lambda: time.sleep(chance.uniform(1, 3)))
        confirmed |= {(name, client.state["item"]["position"], *answer) for answer in codes.items()}
        client.move().seen.clear()
    return client.save_seconds, confirmed


def keep_answering(site: str, path: str, done: threading.Event) -> None:
    """So that the study has changed before every page that is timed."""
    expert, code = Client(site, path, level="call").open(), 0
    while not done.wait(0.5):
        expert.answer((code := code + 1) % 5 + 1, SCALES[0])


@contextmanager
def dashboard_reader(home: Home) -> Iterator[Callable[[str], float]]:
    with running_dashboard(home, port=0) as (site, _), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.goto(f"{site}/raters")
        seconds_until_drawn(page, "Raters", CASES["Raters"][2])
        for title in PAGES:  # So that the browser has loaded each page's scripts.
            visit(page, title, CASES[title][2])
        yield lambda title: visit(page, title, CASES[title][2])


def stored_answers(home: Home) -> list[sa.Row]:
    query = (
        sa.select(ratings.c.rater, items.c.position, rubrics.c.name, ratings.c.code, ratings.c.call_id)
        .join_from(ratings, sessions, sessions.c.assignment_id == ratings.c.assignment_id)
        .join(items, (items.c.session_id == sessions.c.id) & (items.c.call_id == ratings.c.call_id))
        .join(rubrics, rubrics.c.id == ratings.c.rubric_id)
    )
    with home.reading() as connection:
        return list(connection.execute(query.where(ratings.c.excluded.is_(None))))


def measure(home: Home, folder: Path, workers: int, with_dashboard: bool) -> None:
    path, port, done = open_collection(home).partition("?")[0], free_port(), threading.Event()
    site, pages = f"http://127.0.0.1:{port}", {title: [] for title in PAGES}
    with ExitStack() as running:
        server = callgauge(folder, "collect", "--port", port, **home.environment())
        running.callback(server.kill)
        server.says("Ctrl-C")
        read = running.enter_context(dashboard_reader(home)) if with_dashboard else None
        pool = running.enter_context(ThreadPoolExecutor(workers + 1))
        running.callback(done.set)
        cpu, started = sum(server.popen.cpu_times()[:2]), time.perf_counter()
        expert = pool.submit(keep_answering, site, invite_expert(home, "load-expert"), done)
        sent = [pool.submit(work, site, path, number) for number in range(workers)]
        while not all(each.done() for each in sent):
            for title in PAGES:
                time.sleep(1)
                pages[title] += [read(title)] if read else []
        cpu, seconds = sum(server.popen.cpu_times()[:2]) - cpu, time.perf_counter() - started
    expert.result()
    saves = np.concatenate([each.result()[0] for each in sent]) * 1000
    confirmed, stored = set().union(*(each.result()[1] for each in sent)), stored_answers(home)
    counts = Counter(row.call_id for row in stored if row.name == SCALES[0])
    print(f"{home.engine.dialect.name}: {workers} workers, {len(saves):,} answers in {seconds:.0f} s")
    print(f"answers lost, changed or doubled: {len(confirmed ^ {row[:4] for row in stored})}", end=" ")
    print(f"({len(confirmed):,} confirmed, {len(stored):,} stored)")
    print(f"ratings a call (target {TARGET}): {dict(Counter(counts.values()))} of {len(counts)} calls")
    median, high, most = np.percentile(saves, [50, 95, 100])
    print(f"a save in ms: median {median:.0f}, 95th percentile {high:.0f}, most {most:.0f}")
    print(f"the server used {cpu:.1f} s of CPU")
    for title, times in pages.items() if with_dashboard else ():
        print(f"{title} in s: median {np.median(times):.2f}, most {max(times):.2f} of {len(times)} visits")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=200, choices=range(4, 301), metavar="4..300")
    parser.add_argument("--calls", type=int, default=100_000)
    parser.add_argument("--postgres", metavar="URL")
    parser.add_argument("--no-dashboard", action="store_true")
    options = parser.parse_args()
    with ExitStack() as made:
        folder = Path(made.enter_context(tempfile.TemporaryDirectory()))
        home = build_large_home(folder / "home", options.calls)
        add_collection(home, options.workers)
        # Measured beforehand, or the dashboard would set about recordings that have no files.
        add_turns(home)
        if options.postgres:
            home = made.enter_context(in_postgres(home, options.postgres, folder / "postgres"))
        measure(home, folder / "server", options.workers, not options.no_dashboard)


if __name__ == "__main__":
    main()

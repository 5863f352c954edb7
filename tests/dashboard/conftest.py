"""One server and one browser for all these tests. A test that changes data loads a study of its own."""

import numpy as np
import pytest

from browsing import Tab, launch_options
from callgauge.home import Home
from callgauge.ingest import ingest_study
from callgauge.runs.execution import run_experiment
from callgauge.serving import running_dashboard
from study_folders import QUALITY, assignment, rating, write_rated_calls, write_study

# Without a graphics card, spinners and fades cost more than the pages do.
STILL = """const still = new CSSStyleSheet();
still.replaceSync("*, ::before, ::after { animation: none !important; transition: none !important; }");
document.adoptedStyleSheets.push(still);"""


@pytest.fixture(scope="package")
def context(playwright, tmp_path_factory):
    # With a profile on disk and one process for a site, Streamlit's scripts are compiled only once.
    with playwright.chromium.launch_persistent_context(
        tmp_path_factory.mktemp("profile"),
        **launch_options("--process-per-site", "--autoplay-policy=no-user-gesture-required"),
        viewport={"width": 1280, "height": 800},
        reduced_motion="reduce",
    ) as context:
        context.add_init_script(STILL)
        yield context


@pytest.fixture(scope="package")
def served_home(context, tmp_path_factory):
    """Its first study, ``pilot``, has 36 calls whose quality follows their pitch, and two runs."""
    folder = tmp_path_factory.mktemp("dashboard")
    home = Home(folder / "home")
    ingest_study(home, write_rated_calls(folder / "pilot", callers=12, calls_each=3))
    asked = {"role": "expert", "features": "emobase", "folds": 3}
    run_experiment(home, learner="knn", group_by="none", **asked)
    run_experiment(home, learner=["svc", "tree"], learning_curve=True, **asked)
    yield home
    home.engine.dispose()


@pytest.fixture(scope="package")
def versions(served_home, tmp_path_factory):
    """The name of a study in which ``new`` beats ``old``, with rejected work, ties, and a narrow run."""
    random = np.random.default_rng(0)
    moods = ["Calm from the first turn to the last", "Cross by the end"]
    calls, ratings, batch = [], [], []
    for n in range(60):
        call, caller, hint = f"c{n:02}", f"W{n // 2:02}", random.normal()
        facts = {"task": ("pizza", "taxi")[n % 2], "system_version": ("old", "new")[n >= 30], "hint": hint}
        calls.append({"call_id": call, "caller_id": caller, "started_at": f"2025-03-{1 + n // 2:02}"} | facts)
        given = np.clip((2 + 2 * (n >= 30) + 0.7 * hint + random.normal(0, 0.4, 3)).round(), 1, 5).astype(int)
        batch.append(assignment(f"A{n}", caller, call, given[2], status="Rejected" if n < 3 else "Approved"))
        for expert in (0, 1):
            mood = moods[expert if n % 10 == 0 else int(hint < 0)]
            ratings += [
                rating(call, f"e{expert}", given[expert]),
                rating(call, f"e{expert}", mood, rubric="mood"),
            ]
    tables = {
        "calls": calls,
        "ratings": ratings,
        "batch": batch,
        "rubrics": QUALITY | {"mood": {"labels": moods}},
    }
    folder = write_study(
        tmp_path_factory.mktemp("versions"), name="versions", toml='attributes = ["hint"]', **tables
    )
    ingest_study(served_home, folder)
    asked = {"study": "versions", "features": "attributes", "folds": 3}
    run_experiment(served_home, learner=["ridge", "knn"], **asked)
    run_experiment(served_home, rubric="mood", learner="tree", **asked)
    return "versions"


@pytest.fixture(scope="package")
def server(served_home):
    with running_dashboard(served_home, port=0) as address_and_process:
        yield address_and_process


@pytest.fixture
def new_tab(context, server):
    tabs = []

    def new(site=server[0], headers=None):
        page = context.new_page()
        page.set_extra_http_headers(headers or {})
        tabs.append(Tab(page, site))
        return tabs[-1]

    yield new
    for each in tabs:
        each.close()


@pytest.fixture
def tab(new_tab):
    return new_tab()


@pytest.fixture
def own_study(served_home, tmp_path, request):
    """The name of a new study of 12 recorded and rated calls, with no run."""
    name = request.node.name[5:35]
    ingest_study(served_home, write_rated_calls(tmp_path / "study", name=name))
    return name

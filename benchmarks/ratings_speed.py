"""Times the rating statistics on a million synthetic ratings, and the quick commands on an ordinary study.

    python benchmarks/ratings_speed.py [HOME]

HOME is a folder that large_home.py built; without it, one is built first.
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from callgauge import Home
from callgauge.decisions.comparison import compare, rubric_means
from callgauge.ratings.agreement import agreement
from callgauge.ratings.distributions import rating_distributions
from callgauge.ratings.overview import filter_choices, task_overview
from callgauge.ratings.raters import rater_quality
from large_home import build_large_home
from measuring import DATA, wall_seconds

FUNCTIONS = {
    "filter_choices": filter_choices,
    "task_overview": task_overview,
    "rating_distributions": rating_distributions,
    "agreement": agreement,
    "rubric_means by batch": partial(rubric_means, by="batch"),
    "compare by version": compare,
    "compare by role": partial(compare, by="role"),
    "rater_quality": rater_quality,
}


def run_command(home: Home, *words: str) -> None:
    command = [sys.executable, "-m", "callgauge", *words]
    subprocess.run(command, env=os.environ | home.environment(), check=True, capture_output=True)


def main(scratch: Path) -> None:
    large = Home(sys.argv[1]) if len(sys.argv) > 1 else build_large_home(scratch / "large")
    ordinary = Home(scratch / "ordinary")
    run_command(ordinary, "ingest", str(DATA / "listening-test"))
    print(f"{'whole process, seconds':28}{'listening-test':>16}{'million ratings':>17}")
    for command in ("status", "ratings", "agreement", "raters", "compare"):
        small, big = (
            wall_seconds(partial(run_command, home, command, "--json"), 3) for home in (ordinary, large)
        )
        print(f"{command:28}{small:16.2f}{big:17.2f}")
    print(f"\n{'million ratings, seconds':28}{'first read':>16}{'after it':>17}")
    for name, function in FUNCTIONS.items():
        asking = partial(function, Home(large.path))
        print(f"{name:28}{wall_seconds(asking):16.2f}{wall_seconds(asking):17.2f}")


if __name__ == "__main__":
    # The homes timed here are SQLite files of their own, whatever the shell is set up for.
    for setting in ("DATABASE_URL", "STORE_URL"):
        os.environ.pop(f"CALLGAUGE_{setting}", None)
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))

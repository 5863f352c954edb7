"""A synthetic study of the ETS paper's size: ingest, both emobase sets, and their turn and call grids."""

import argparse
import tempfile
from pathlib import Path

from commands import callgauge


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=1133)
    parser.add_argument(
        "--study", type=Path, help="A folder that `simulate --length full` has already written."
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home, study = Path(scratch, "home"), arguments.study or Path(scratch, "study")
        if not arguments.study:
            callgauge(home, "simulate", study, "--calls", arguments.calls, "--length", "full")
        ingest = callgauge(home, "ingest", study)
        grid = ("--features", "emobase2010", "--features", "emobase", "--level", "turn", "--level", "call")
        run = callgauge(home, "run", *grid, "--workers", 2, "--json")
        again = callgauge(home, "run", *grid, "--workers", 2, "--json")
        report, second = (callgauge(home, "report", "--out", Path(scratch, "report.html")) for _ in range(2))
    cells = [row for row in run.json()["results"] if row["task"] is None]
    print(f"{len(cells)} cells of ten folds, on up to {max(row['n'] for row in cells):,} spans")
    steps = {"ingest": ingest, "run": run, "the same run again": again, "report": report, "again": second}
    for name, step in steps.items():
        print(f"{name:20}{step.seconds:8.1f} s{step.coordinator_mb:7.0f} MB, worker{step.worker_mb:6.0f} MB")


if __name__ == "__main__":
    main()

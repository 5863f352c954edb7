"""On synthetic studies: how often a run claims skill that is not there, and how often it finds skill that is.

python benchmarks/verdicts.py [RUNS]
"""

import sys
from dataclasses import replace
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))

from verdict_simulations import Design, claims

SKILLED = Design(r=0.7, calls_each=1, noise_columns=0, folds=10)
SEVERAL = ("auto", "svc", "knn", "tree")
DESIGNS = {
    "no signal": Design(),
    "no signal, 6 callers": Design(callers=6, calls_each=5),
    "no signal, 150 callers": Design(callers=150),
    "no signal, 8 rubrics": Design(rubrics=8),
    "no signal, 40 calls, auto and three others": Design(calls_each=1, learners=SEVERAL),
    "no signal, labels": Design(ordered=False, learners=("svc",)),
    "version only": Design(version_effect=2),
    "version only, 150 callers": Design(version_effect=2, callers=150),
    "version only, labels": Design(version_effect=3, ordered=False, learners=("svc",)),
    "task only": Design(task_effect=1),
    "20 tasks and version only": Design(task_effect=1, version_effect=1, tasks=20),
    "r = 0.7, 40 calls": SKILLED,
    "r = 0.7, 40 calls, auto and three others": replace(SKILLED, learners=SEVERAL),
    "r = 0.7, 120 calls, 4 idle features": Design(r=0.7),
    "r = 0.7, 120 calls, three learners": replace(
        SKILLED, calls_each=3, learners=("ridge", "svc", "knn"), folds=5
    ),
}


def main(runs: int = 200) -> None:
    print(f"Share of {runs} runs that claim skill (target: up to 0.07 without it, from 0.95 with it)")
    print(f"{'':45}{'over all tasks':>16}{'in any row':>12}")
    for name, design in DESIGNS.items():
        print("{:45}{:16.3f}{:12.3f}".format(name, *claims(design, runs)), flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

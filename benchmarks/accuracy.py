"""Cross-validated scores on the public studies, through the product: ingest, then one run.

    python benchmarks/accuracy.py speechocean fluency --features auto
    python benchmarks/accuracy.py emodb emotion --features emobase2010 --learner forest

Scores are given for all callers, and for those on whom no setting was chosen.
"""

import argparse
import tempfile

import pandas as pd

from callgauge import Home
from callgauge.results.frozen import load_targets
from callgauge.results.scores import score_cell
from callgauge.results.stored_scores import cell_predictions
from callgauge.study.calls import load_calls
from callgauge.study.studies import find_study
from commands import callgauge
from measuring import DATA, tuning_callers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study")
    parser.add_argument("rubric")
    parser.add_argument("--home", help="Keep features between calls; the time then leaves extraction out.")
    arguments, run_flags = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        home = arguments.home or scratch
        callgauge(home, "ingest", DATA / arguments.study)
        run = callgauge(home, "run", "--rubric", arguments.rubric, *run_flags, "--json")
        found = run.json()
        with Home(home).reading() as connection:
            sources = load_calls(connection, find_study(connection).id)
            (target,) = load_targets(connection, found["run"]).values()
            tuning = tuning_callers(source.caller for source in sources.values())
            rows = []
            for result in (row for row in found["results"] if row["task"] is None):
                spans = cell_predictions(connection, result["cell"])
                untuned = spans["call_id"].map(lambda call: sources[call].caller not in tuning).to_numpy()
                rest = result | score_cell(spans, target, untuned)[0]
                rows += [result | {"who": "all"}, rest | {"who": "not tuned on"}]
    columns = ["features", "learner", "who", "n", "accuracy", "baseline", "qwk", "pearson", "streams"]
    print(pd.DataFrame(rows)[columns].round(3).to_string(index=False))
    print(f"{run.seconds:.0f} s, {run.worker_mb:.0f} MB a worker; {found['work']}")


if __name__ == "__main__":
    main()

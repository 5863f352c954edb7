"""Two workers against one, 11,000 five-second calls against 1,100, and what a task costs the coordinator."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from scipy.io import wavfile

from callgauge import Home, run_experiment
from callgauge.cluster.connecting import choose_cluster
from callgauge.cluster.pool import Job, Pool
from callgauge_workers.tasks import DescribeFile
from commands import callgauge

RATE = 16_000
CALLS_EACH = 5
ROUNDS = 5


def write_study(folder: Path, calls: int) -> Path:
    """Synthetic hums in noise, whose pitch loosely follows the rating."""
    (folder / "audio").mkdir(parents=True)
    random = np.random.default_rng(0)
    ratings, seconds = random.integers(1, 6, calls), np.arange(5 * RATE, dtype=np.float32) / RATE
    table = pd.DataFrame({"call_id": [f"c{number}" for number in range(calls)]})
    table["caller_id"] = [f"w{number // CALLS_EACH}" for number in range(calls)]
    table["recording"] = "audio/" + table["call_id"] + ".wav"
    for name, pitch in zip(table["recording"], 110 + 15 * ratings + random.normal(0, 15, calls), strict=True):
        hum = (seconds * float(pitch) % 1 - 0.5) * np.sin(seconds * random.uniform(3, 9)) ** 2
        noise = random.standard_normal(len(hum), np.float32) * random.uniform(0.002, 0.05)
        wavfile.write(folder / name, RATE, (20_000 * (hum + noise)).astype(np.int16))
    table.to_csv(folder / "calls.csv", index=False)
    rated = table[["call_id"]].assign(rater_id="e", role="expert", rubric="quality", value=ratings)
    rated.to_csv(folder / "ratings.csv", index=False)
    (folder / "study.toml").write_text('name = "hums"\nsynthetic = true\n[rubrics.quality]\nscale = [1, 5]\n')
    return folder


def whole_job(study: Path, home: Path, calls: int) -> float:
    ingest = callgauge(home, "ingest", study)
    run = callgauge(home, "run", "--features", "emobase2010", "--learner", "svc", "--workers", 2)
    per_call = 1000 * (ingest.seconds + run.seconds) / calls
    print(
        f"{calls:,} calls: ingest {ingest.seconds:.1f} s, run {run.seconds:.1f} s, {per_call:.1f} ms a call; "
        f"coordinator {max(ingest.coordinator_mb, run.coordinator_mb):.0f} MB, worker {run.worker_mb:.0f} MB"
    )
    return per_call


def stage_rates(study: Path, home: Path, workers: int) -> dict[tuple[str, str], float]:
    """On a cluster that is already up, so that its start is in neither figure.

    Cores at work, the workers' CPU time over the wall time, holds still when a shared machine's pace drifts.
    """
    callgauge(home, "ingest", study)
    clocks: dict[str, list[tuple[float, float, float]]] = {}
    totals: dict[str, int] = {}

    def note(stage: str, done: int, total: int) -> None:
        worked = sum(sum(process.cpu_times()[:2]) for process in processes)
        clocks.setdefault(stage, []).append((time.perf_counter(), time.process_time(), worked))
        totals[stage] = total

    cluster = choose_cluster(None, workers)
    with cluster.connect() as client:
        processes = psutil.Process().children(recursive=True)
        learners = ("svc", "knn", "tree", "boosting", "adaboost", "forest")
        run_experiment(Home(home), client=client, features="emobase2010", learner=learners, progress=note)
    rates = {}
    for stage in ("Extracting features", "Fitting folds"):
        seconds, own, worked = np.subtract(clocks[stage][-1], clocks[stage][0])
        rates |= {
            (stage, "tasks a second"): totals[stage] / seconds,
            (stage, "cores at work"): worked / seconds,
        }
        print(
            f"{workers} worker(s), {stage.lower()}: {seconds:.1f} s for {totals[stage]:,} tasks; "
            f"coordinator and scheduler {1000 * own / totals[stage]:.2f} CPU ms a task"
        )
    return rates


def empty_batches(batches: int = 2000) -> None:
    with Pool(choose_cluster(None, 1)) as pool:
        jobs = [Job(None, DescribeFile("", "emobase", None), seconds=1)] * batches
        list(pool.map(jobs[:1]))
        before = sum(psutil.Process().cpu_times()[:2])
        list(pool.map(jobs))
        spent = sum(psutil.Process().cpu_times()[:2]) - before
    print(f"A batch that does nothing: {1000 * spent / batches:.2f} CPU ms in the coordinator and scheduler")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        small, middle, large = (write_study(folder / str(calls), calls) for calls in (1100, 3300, 11_000))
        callgauge(folder / "warm", "features", small / "audio/c0.wav", "--out", folder / "warm.csv")
        # In turns, so that a slow minute of a shared machine does not fall on one side alone.
        ratios = []
        for turn in range(ROUNDS):
            one, two = (stage_rates(middle, folder / f"{turn}-on-{workers}", workers) for workers in (1, 2))
            ratios.append({rate: two[rate] / one[rate] for rate in one})
        print("Two workers over one")
        print(pd.DataFrame(ratios).agg(["median", "min", "max"]).T.round(2).to_string())
        few, many = whole_job(small, folder / "few", 1100), whole_job(large, folder / "many", 11_000)
        print(f"Time a call at 11,000 is {many / few:.2f} times that at 1,100")
    empty_batches()


if __name__ == "__main__":
    main()

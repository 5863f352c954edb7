"""Time and peak memory of `callgauge ingest` on large synthetic studies, first, repeated and edited.

python benchmarks/ingest_scale.py [RATINGS [RECORDINGS [LOGS]]]

A size of 0 leaves that study out.
"""

import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
import wave
from collections.abc import Iterable, Sequence
from pathlib import Path

RUBRICS = [f"rubric_{letter}" for letter in "abcde"]


def write_rows(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows(rows)


def plain_tables(folder: Path, ratings: int) -> str:
    calls = ([f"call-{n}", f"W{n % 5000:013}", f"task-{n % 4}"] for n in range(ratings // 10))
    write_rows(folder / "calls.csv", ["call_id", "caller_id", "task"], calls)
    rows = (
        [f"call-{n // 10}", f"E{n // 5 % 997}", "expert", RUBRICS[n % 5], n * n % 11 % 5 + 1]
        for n in range(ratings)
    )
    write_rows(folder / "ratings.csv", ["call_id", "rater_id", "role", "rubric", "value"], rows)
    return ""


def turk_batch(folder: Path, ratings: int) -> str:
    header = ["AssignmentId", "WorkerId", "AssignmentStatus", "SubmitTime", "WorkTimeInSeconds", "Input.call"]
    rows = (
        [f"A{n:029}", f"W{n % 5000:013}", "Approved" if n % 50 else "Rejected"]
        + [
            time.strftime("%a %b %d %H:%M:%S PST %Y", time.gmtime(1.6e9 + 7 * n)),
            60 + n % 300,
            f"call-{n // 2}",
        ]
        + [(n * n + k) % 11 % 5 + 1 for k in range(5)]
        for n in range(ratings // 5)
    )
    write_rows(folder / "Batch_1.csv", header + [f"Answer.{name}" for name in RUBRICS], rows)
    mapping = "".join(f'{name} = "Answer.{name}"\n' for name in RUBRICS)
    return (
        f'[[batches]]\nfiles = "Batch_*"\nrole = "crowd"\ncall = "Input.call"\n[batches.ratings]\n{mapping}'
    )


def recordings(folder: Path, count: int) -> str:
    for n in range(count):
        with wave.open(str(folder / f"{n}.wav"), "wb") as file:
            file.setparams((1, 2, 8000, 0, "NONE", ""))
            file.writeframes(n.to_bytes(4, "little") * 2000)
    write_rows(folder / "calls.csv", ["call_id", "recording"], ([n, f"{n}.wav"] for n in range(count)))
    return ""


def call_logs(folder: Path, count: int) -> str:
    """In Retell's format, a file for each call, of 20 turns with a time for each of their 10 words."""
    chance = random.Random(0)
    for n in range(count):
        turns = []
        for turn in range(20):
            said = [f"word{chance.randrange(5000)}" for _ in range(10)]
            words = [
                {"word": word, "start": 6 * turn + at / 2, "end": 6 * turn + at / 2 + 0.4}
                for at, word in enumerate(said)
            ]
            turns.append({"role": ("agent", "user")[turn % 2], "content": " ".join(said), "words": words})
        log = {
            "call_id": f"call_{n}",
            "agent_id": "agent",
            "agent_version": n % 3,
            "from_number": f"+1202555{n % 3000:04}",
            "start_timestamp": 1_700_000_000_000 + 60_000 * n,
            "disconnection_reason": "user_hangup",
            "recording_url": f"https://example.org/call_{n}/recording.wav?Expires=1&Signature={n}",
            "transcript_object": turns,
        }
        (folder / f"call_{n}.json").write_text(json.dumps(log))
    return ""


def drop_last_row(table: Path) -> None:
    content = table.read_bytes()
    table.write_bytes(content[: content.rindex(b"\n", 0, -1) + 1])


def measure(folder: Path) -> str:
    environment = {key: value for key, value in os.environ.items() if not key.startswith("CALLGAUGE_")}
    started = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "callgauge", "ingest", str(folder / "study")],
        env=environment | {"CALLGAUGE_HOME": str(folder / "home")},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("The ingest failed.")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return f"{time.perf_counter() - started:8.1f}{usage.ru_utime + usage.ru_stime:8.1f}{megabytes:9.0f}"


def main(ratings: int = 1_000_000, files: int = 10_000, logs: int = 10_000) -> None:
    print(f"{'study':40}{'ingest':8}{'wall s':>8}{'CPU s':>8}{'peak MB':>9}")
    for title, write, size in (
        ("ratings in ratings.csv", plain_tables, ratings),
        ("ratings in a batch file", turk_batch, ratings),
        ("half-second recordings", recordings, files),
        ("call logs of 20 turns", call_logs, logs),
    ):
        if not size:
            continue
        with tempfile.TemporaryDirectory() as temporary:
            study = Path(temporary, "study")
            study.mkdir()
            rubrics = "".join(f"[rubrics.{name}]\nscale = [1, 5]\n" for name in RUBRICS)
            (study / "study.toml").write_text(
                f'name = "large"\nsynthetic = true\n{rubrics}{write(study, size)}'
            )
            for occasion in ("first", "again", "edited"):
                if occasion == "edited" and write is call_logs:
                    (study / "call_0.json").touch()
                elif occasion == "edited":
                    drop_last_row(max(study.glob("*.csv"), key=lambda table: table.stat().st_size))
                print(f"{f'{size:,} {title}':40}{occasion:8}{measure(Path(temporary))}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

"""CPU seconds of the commands on dialogs, and of their functions, in a small study and a large one.

    python benchmarks/dialog_commands.py [CALLS...]

The studies are synthetic: 16 turns and ten ratings a call, and an automatic judge. The steps run in order, so
only `measures` finds nothing stored. A command's time includes its start and its workers; the functions run
in this process, with its libraries loaded. Models learn from one batch, a twentieth of the calls, and logs
number a tenth. `transcribe` hears a call of harper-valley for each 2,000.
"""

import logging
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import sqlalchemy as sa

import callgauge as api
from callgauge.db.tables.ratings import ratings
from callgauge.db.tables.studies import calls
from commands import callgauge
from ingest_scale import call_logs
from large_home import build_large_home
from large_turns import add_turns
from measuring import DATA

SIDES = {"baseline": "v1", "candidate": "v4"}
RATED = {"rubric": "experience", "role": "caller"}
Step = tuple[str | None, Callable[..., Any], dict[str, Any]]
"""The command, if there is one; its function; and the settings of both."""


def build_dialogs(folder: Path, size: int) -> None:
    home = add_turns(build_large_home(folder, size), measured=False)
    by_callers = sa.and_(ratings.c.role == "caller", ratings.c.rubric_id == 1)
    judged = sa.select(ratings.c.call_id, 1, sa.literal("judge"), sa.literal("model"), ratings.c.value)
    judged = judged.add_columns(ratings.c.code, ratings.c.code).where(by_callers)
    columns = ["call_id", "rubric_id", "rater", "role", "value", "code", "score"]
    with home.writing() as connection:
        connection.execute(calls.update().values(recording_id=None, recording_name=None))
        connection.execute(ratings.insert().from_select(columns, judged))
        # Half of the calls are left unrated, for --all-calls and predict.
        connection.execute(ratings.delete().where(ratings.c.call_id % 2 == 0, ratings.c.role != "model"))
    home.engine.dispose()


def write_recordings(folder: Path, count: int) -> None:
    folder.mkdir()
    for recording in sorted((DATA / "harper-valley").rglob("*.flac"))[:count]:
        shutil.copy(recording, folder)


def dialog_steps(model: Path) -> dict[str, Step]:
    one_batch = {"batch": "Batch_1"}
    return {
        "measures": ("measures", api.call_measures, {}),
        "measures, again": ("measures", api.call_measures, {}),
        "compare": ("compare", api.compare, {}),
        "compare --measures": ("compare", api.compare, {"measures": True}),
        "compare --all-calls": ("compare", api.compare, {"rubric": "experience", "all_calls": True}),
        "gate": ("gate", api.gate, SIDES | RATED),
        "explain": ("explain", api.explain, SIDES | RATED),
        "plan": ("plan", api.plan, RATED | {"difference": 0.3}),
        "judges": ("judges", api.judges, {}),
        "train": ("train", api.train_model, RATED | one_batch | {"out": model}),
        "predict": ("predict", api.predict_unrated, {"model": model}),
        "dataset": (None, api.dataset, RATED | one_batch | {"features": "dialog"}),
        "call_table": (None, api.call_table, {}),
        "turn_table": (None, api.turn_table, {}),
        "rating_table": (None, api.rating_table, {}),
        "prediction_table": (None, api.prediction_table, {}),
    }


def by_command(home: Path, step: Step) -> None:
    command, _, settings = step
    words: list[object] = [command]
    for name, value in settings.items():
        flag = "--" + name.replace("_", "-")
        words += [value] if name in ("model", "folder") else [flag] if value is True else [flag, value]
    callgauge(home, *words)


def by_function(home: Path, step: Step) -> None:
    _, function, settings = step
    keywords = {name: value for name, value in settings.items() if name not in ("batch", "folder")}
    if "batch" in settings:
        keywords["filters"] = api.Filters(batches=settings["batch"])
    function(home, *[settings["folder"]] if "folder" in settings else [], **keywords)


def cpu_seconds(job: Callable[[], None]) -> float:
    before = sum(os.times()[:4])
    job()
    return sum(os.times()[:4]) - before


def measure(work: Path, size: int) -> dict[tuple[int, str], dict[str, float]]:
    build_dialogs(work / "dialogs", size)
    (work / "logs").mkdir()
    call_logs(work / "logs", size // 10)
    write_recordings(work / "sound", max(size // 2000, 1))
    for folder in (work / "logs", work / "sound"):
        (folder / "study.toml").write_text(api.draft_study(folder).toml)
    found: dict[tuple[int, str], dict[str, float]] = {}
    for way, run in {"command": by_command, "function": by_function}.items():
        dialogs = shutil.copytree(work / "dialogs", work / way / "dialogs")
        logs, sound = work / way / "logs", work / way / "sound"
        api.ingest_study(sound, work / "sound")
        steps = {name: (dialogs, step) for name, step in dialog_steps(work / way / "model").items()} | {
            "ingest of logs": (logs, ("ingest", api.ingest_study, {"folder": work / "logs"})),
            "undo": (logs, ("undo", api.undo_ingest, {})),
            "transcribe": (sound, ("transcribe", api.transcribe, {})),
        }
        found[size, way] = {
            name: cpu_seconds(partial(run, home, step))
            for name, (home, step) in steps.items()
            if step[0] or run is by_function
        }
    return found


def main(sizes: list[int]) -> None:
    logging.getLogger("callgauge").setLevel(logging.ERROR)
    columns = {}
    for size in sizes:
        with tempfile.TemporaryDirectory() as scratch:
            columns |= measure(Path(scratch), size)
    print(pd.DataFrame(columns).round(2).to_string(na_rep=""))


if __name__ == "__main__":
    main(list(map(int, sys.argv[1:])) or [800, 10_000])

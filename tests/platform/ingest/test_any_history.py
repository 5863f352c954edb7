"""After any edits, ingests, removals and undos, a study equals a fresh ingest of the same files.

CALLGAUGE_TEST_HISTORIES=50 tries that many histories on each database, in place of three in all.
"""

import copy
import os
import random

import pytest

from callgauge import Home, ingest_study, remove_batch, undo_ingest
from callgauge.db.tables.ratings import ratings
from stored_study import by_names, stored
from study_folders import CALLER_BATCH, assignment, rating, turn, write_study, write_table, write_wav

CALLS = ["c1", "c2", "c3", "c4"]
VALUES = [1, 2, 3, 4, 5, "4.0", 7, ""]
SHEETS = """
[[batches]]
files = "sheet*"
role = "crowd"
call = "clip"
rater = "name"
ratings = { quality = "score" }
"""


def write_folder(path, state):
    """``state`` has the rows of each table, the pitch of each recording, and the settings."""
    tables = {name: rows for name, rows in state.items() if name.endswith(".csv")}
    rated = {row["rubric"] for row in tables.get("ratings.csv", []) if row["value"]}
    rubrics = {
        name: {"scale": [1, state["top"] if name == "quality" else 5]} for name in sorted({"quality", *rated})
    }
    write_study(path, rubrics=rubrics, toml=CALLER_BATCH + SHEETS)
    for old in [*path.glob("*.csv"), *path.glob("*.wav")]:
        old.unlink()
    for name, rows in tables.items():
        write_table(
            path / name,
            [row for row in rows if row.get("rubric", "quality") in rubrics] or [rating("c1", "e", "")],
        )
    for name in (name for name in state if name.endswith(".wav")):
        write_wav(path / name, pitch=state[name], seconds=0.1)
    return path


class History:
    """Two folders that add to one study. ``ingested`` is what the study should hold after each ingest."""

    def __init__(self, home, root, seed):
        self.home, self.root, self.random = home, root, random.Random(seed)
        self.folders = {name: self.new_folder(name) for name in "ab"}
        self.ingested, self.entered = [], []

    def new_folder(self, name):
        pick = self.random.choice
        return {
            "top": 5,
            "calls.csv": [
                {
                    "call_id": call,
                    "caller_id": pick(["", "P1", "p1", "P2"]),
                    "task": name,
                    "recording": f"{call}.wav",
                }
                for call in self.random.sample(CALLS, 3)
            ],
            "ratings.csv": [
                rating(call, f"{name}03", pick(VALUES), rubric=rubric)
                for call in CALLS
                for rubric in ("quality", "pace")
            ],
            f"Batch_{name}.csv": [
                assignment(f"{name}{call}", pick(["W1", "W2"]), call, 3) for call in CALLS[1:]
            ],
            f"sheet_{name}.csv": [{"clip": call, "name": "Ann", "score": pick(VALUES)} for call in CALLS],
            **(
                {"turns.csv": [turn("c1", "caller", 0, 0.05), turn("c2", "system", 0, 0.1)]}
                if name == "a"
                else {}
            ),
            "c1.wav": pick([100, 200]),
        }

    def edit(self, state):
        pick = self.random.choice
        name = pick([name for name in state if name.endswith(".csv")])
        rows, row = state[name], pick(state[name])
        choices = {
            **dict.fromkeys(["value", "score", "Answer.quality"], VALUES),
            "name": ["Ann", "ann", "A nn", "Bo"],
            "role": ["expert", "crowd", "caller"],
            "rubric": ["quality", "pace", "speed"],
            "Answer.call_id": [*CALLS, "c5"],
            "WorkerId": ["W1", "w1", "W3"],
            "AssignmentStatus": ["Approved", "Rejected", "Submitted"],
            "caller_id": ["", "P1", "W1"],
            "end": [0.07, 0.08],
        }
        column = pick(sorted(choices.keys() & row.keys()))
        kind = pick(["cell"] * 3 + ["column"] * 2 + ["row", "recording", "settings", "leaves", "arrives"])
        if kind in ("cell", "column"):
            value = pick(choices[column])
            for each in rows if kind == "column" else [row]:
                each[column] = value
        elif kind == "row" and len(rows) > 1:
            rows.remove(row)
        elif kind == "recording":
            state["c1.wav"] = pick([100, 200, 300])
        elif kind == "settings":
            state["top"] = pick([5, 7])
        elif kind == "leaves" and name != "calls.csv":
            del state[name]
        elif kind == "arrives":
            state[f"sheet_{self.random.randrange(10**6)}.csv"] = [
                {"clip": pick([*CALLS, "c6"]), "name": "Ann", "score": 5}
            ]

    def ingest(self):
        name = self.random.choice("ab")
        for _ in range(3):
            self.edit(self.folders[name])
        report = ingest_study(self.home, write_folder(self.root / name, self.folders[name]))
        before = self.ingested[-1] if self.ingested else {}
        # A file that has left the folder stays in the study.
        after = copy.deepcopy(before | {name: before.get(name, {}) | self.folders[name]})
        after[name]["left"] = after[name].keys() - self.folders[name].keys() - {"left"}
        self.ingested[len(self.ingested) - (report.ingest is None) :] = [after]

    def remove(self):
        name = self.random.choice(sorted(self.ingested[-1]))
        if files := [
            file for file in self.ingested[-1][name] if file.endswith(".csv") and file != "calls.csv"
        ]:
            file = self.random.choice(files)
            remove_batch(self.home, str(self.root / name / file))
            for state in self.ingested:
                state.get(name, {}).pop(file, None)

    def undo(self):
        if len(self.ingested) > 1:
            undo_ingest(self.home)
            self.ingested.pop()

    def rate(self):
        """As the rating page does."""
        (rubric,) = (key for key, name in stored(self.home, "rubrics", "id name") if name == "quality")
        call, name = self.random.choice(stored(self.home, "calls", "id name"))
        self.entered.append((name, f"page-{len(self.entered)}"))
        with self.home.writing() as connection:
            row = {"call_id": call, "rubric_id": rubric, "role": "expert", "value": "2", "code": 2}
            connection.execute(ratings.insert().values(**row, rater=self.entered[-1][1]))

    def check(self, scratch):
        fresh = Home(scratch / "home")
        for name in self.random.sample(sorted(self.ingested[-1]), len(self.ingested[-1])):
            state = self.ingested[-1][name]
            ingest_study(fresh, write_folder(scratch / name, state))
            if left := state["left"] & state.keys():
                for file in left:
                    (scratch / name / file).unlink()
                ingest_study(fresh, scratch / name)
        ours, theirs = by_names(self.home), by_names(fresh)
        # A study.toml may still define a rubric whose ratings were removed.
        assert all(rubric in ours["rubrics"] for rubric in theirs["rubrics"])
        assert ours | {"rubrics": None} == theirs | {"rubrics": None}
        fresh.engine.dispose()
        names = dict(stored(self.home, "calls", "id name"))
        kept = stored(self.home, "ratings", "call_id rater code ingested")
        assert [
            (names[call], rater) for call, rater, code, ingested in kept if code == 2 and not ingested
        ] == self.entered
        used = {key for keys in stored(self.home, "calls", "recording_id video_id") for key in keys}
        hashes = {sha256 for key, sha256 in stored(self.home, "recordings", "id sha256") if key in used}
        assert hashes <= set(self.home.store.names("recordings/"))


HISTORIES = [
    (database, number)
    for database, count in (("sqlite", 2), ("postgresql", 1))
    for number in range(int(os.environ.get("CALLGAUGE_TEST_HISTORIES", count)))
]


@pytest.mark.parametrize(("home", "number"), HISTORIES, indirect=["home"])
def test_a_study_equals_a_fresh_ingest_of_its_files_and_keeps_what_was_entered(home, tmp_path, number):
    history = History(home, tmp_path, f"{home.engine.dialect.name} {number}")
    history.ingest()
    for lap in range(3):
        steps = [history.ingest, history.ingest, history.ingest, history.remove, history.undo, history.rate]
        for step in history.random.sample(steps, 5):
            step()
        history.check(tmp_path / f"fresh-{lap}")

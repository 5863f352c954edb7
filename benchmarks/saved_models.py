"""How far estimates move when this checkout scores with the models that an earlier release trained.

    python benchmarks/saved_models.py CHECKOUT

Speech models learn fluency (0 to 10) from 90 speechocean clips, and score 45 others: as unrated calls of the
study, and as files. Face models learn constructed ratings (1 to 5) of the clips of faces, and score those.
As a yardstick, the release also scores the faces without AVX, as it would on an older processor.
"""

import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from against_release import command_of
from measuring import DATA

WITHOUT_AVX = "AVX512-SKX,AVX512F,AVX512-COMMON,AVX2,FMA3,AVX"


def write_speech(folder: Path) -> list[Path]:
    """Returns the unrated recordings, each with its transcript beside it."""
    source = shutil.copytree(DATA / "speechocean", folder, ignore=shutil.ignore_patterns("*.ogg"))
    calls, ratings = (pd.read_csv(source / f"{name}.csv", dtype=str) for name in ("calls", "ratings"))
    calls = calls[::10]
    for recording in calls["recording"]:
        shutil.copy(DATA / "speechocean" / recording, folder / recording)
    unrated = calls[::3]
    for call in unrated.itertuples():
        (folder / call.recording).with_suffix(".txt").write_text(call.transcript)
    calls.to_csv(folder / "calls.csv", index=False)
    rated = ratings["call_id"].isin(set(calls["call_id"]) - set(unrated["call_id"]))
    ratings[rated].to_csv(folder / "ratings.csv", index=False)
    return [folder / recording for recording in unrated["recording"]]


def write_faces(folder: Path) -> list[Path]:
    clips = sorted(shutil.copytree(DATA / "faces", folder).glob("*.mpg"))
    names = [clip.stem for clip in clips]
    calls = pd.DataFrame({"call_id": names, "caller_id": names, "recording": [clip.name for clip in clips]})
    calls.to_csv(folder / "calls.csv", index=False)
    ratings = {"call_id": names, "rater_id": "a", "role": "expert", "value": np.resize([1, 5], len(clips))}
    pd.DataFrame(ratings).assign(rubric="mood").to_csv(folder / "ratings.csv", index=False)
    (folder / "study.toml").write_text('name = "faces"\n[rubrics.mood]\nscale = [1, 5]\n')
    return clips


def main() -> None:
    release, now = command_of(Path(sys.argv[1])), command_of(Path(__file__).parents[1])
    studies = (
        (write_speech, "fluency", ("embedding", "proficiency-fast", "auto")),
        (write_faces, "mood", ("face",)),
    )
    print(f"{'features':18}{'scoring':9}{'calls':>6}{'their range':>13}{'median move':>13}{'largest':>9}")
    for write, rubric, sets in studies:
        with tempfile.TemporaryDirectory() as scratch:
            work = Path(scratch)
            files, model, homes = write(work / "study"), work / "model", {release: "then", now: "now"}
            for command, home in homes.items():
                command(work / home, "ingest", work / "study")
            for features in sets:
                settings = ("--rubric", rubric, "--features", features, "--folds", 2, "--workers", 1)
                release(work / "then", "train", *settings, "--out", model)
                ways = {"files": (now, files), "study": (now, [])}
                if write is write_faces:
                    ways = {
                        "files": (now, files),
                        "no AVX": (partial(release, OPENCV_CPU_DISABLE=WITHOUT_AVX), files),
                    }
                for way, (command, paths) in ways.items():
                    words = ("predict", model, *paths, "--workers", 1, "--json")
                    found = (
                        release(work / "then", *words),
                        command(work / homes.get(command, "then"), *words),
                    )
                    then, today = (pd.DataFrame(each.json())["expected"].astype(float) for each in found)
                    moves = (today - then).abs()
                    print(
                        f"{features:18}{way:9}{moves.count():6}{then.max() - then.min():13.2f}"
                        f"{moves.median():13.4f}{moves.max():9.4f}",
                        flush=True,
                    )


if __name__ == "__main__":
    main()

"""How the flags of `raters` compare with a real batch's own rejections and with its page's own checks."""

import shutil
import tempfile
from pathlib import Path

import pandas as pd

from callgauge import Home
from callgauge.ingest.study import ingest_study
from callgauge.ratings.raters import FLAGS, rater_quality
from measuring import DATA

CHECKS = """
[[batches.checks]]
call = "Input.TP"
expected = "Input.TP_ANS"

[[batches.checks]]
call = "Input.gold_clips"
expected = "Input.gold_clips_ans"
tolerance = 1
"""


def judge_raters(source: Path) -> pd.DataFrame:
    """From a copy of the study that declares its trap and gold clips."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "study")
        folder.mkdir()
        for batch in source.glob("Batch_*"):
            shutil.copyfile(batch, folder / batch.name)
        (folder / "study.toml").write_text((source / "study.toml").read_text() + CHECKS)
        home = Home(Path(scratch, "home"), database_url=f"sqlite:///{scratch}/ratings.db", store_url=scratch)
        ingest_study(home, folder)
        return rater_quality(home).set_index("rater")


def main() -> None:
    source = DATA / "listening-test"
    raters = judge_raters(source)
    batch = pd.read_csv(next(source.glob("Batch_*")))
    verdicts = pd.DataFrame(
        {
            "had work rejected": batch["AssignmentStatus"] == "Rejected",
            "failed the page's trap check": batch["Answer.tp_check"] != 0,
            "failed the page's gold check": batch["Answer.gq_check"] != 0,
        }
    )
    of_workers = verdicts.groupby(batch["WorkerId"]).any().reindex(raters.index)
    groups = {
        "all workers": pd.Series(True, raters.index),
        **of_workers,
        "none of these": ~of_workers.any(axis=1),
    }
    signs = pd.DataFrame(
        {
            "workers": True,
            "any flag": raters["flags"].map(bool),
            **{flag: raters["flags"].map(lambda raised, flag=flag: flag in raised) for flag in FLAGS},
            "missed a check": raters["checks_failed"] > 0,
        }
    )
    print(pd.DataFrame({name: signs[members].sum() for name, members in groups.items()}).T.to_string())
    print(f"\nChecks failed: {raters['checks_failed'].sum()} of {raters['checks'].sum()}.")
    print("Assignments, by the batch's own account:", verdicts.sum().to_dict())


if __name__ == "__main__":
    main()

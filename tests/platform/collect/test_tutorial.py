import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pytest

from crowd import Client, samples_of
from processes import Process
from study_folders import write_wav

PAGE = Path(__file__).parents[3] / "docs" / "collecting.md"


def test_the_tutorial_leads_from_a_folder_of_recordings_to_a_comparison(tmp_path):
    # Synthetic: the new version's pitch is higher, and the workers like that two points better.
    for version, pitch in (("v1", 120), ("v2", 240)):
        for number in range(10):
            write_wav(
                tmp_path / f"calls/{version}/{number}.wav", pitch=pitch, seconds=0.1, seed=pitch + number
            )
    prepare, serve, conclude = re.findall(r"```sh\n(.*?)```", PAGE.read_text(), re.DOTALL)
    path = {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}

    def run(commands):
        shell = ["bash", "-e", "-c", commands]
        done = subprocess.run(shell, cwd=tmp_path, env=os.environ | path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def work(number):
        filled = link.replace("{{%PROLIFIC_PID%}}", f"p{number}").replace("{{%SESSION_ID%}}", f"s{number}")
        worker = Client(filled, urlsplit(filled).path, **dict(parse_qsl(urlsplit(filled).query))).start()

        def judge(item):
            sound = samples_of(worker.recording())
            return 2 + 2 * int(np.abs(np.fft.rfft(sound)).argmax() * 16_000 / len(sound) > 180) + number % 2

        return worker.count_beeps().finish(choose=judge).state["code"]

    run(prepare)
    server = Process(tmp_path, ["bash", "-c", serve], path)
    try:
        server.says("Ctrl-C")
        link = re.search(r"http://127\.0\.0\.1:\S+/collect/\S+", server.log)[0]
        with ThreadPoolExecutor(6) as pool:
            assert list(pool.map(work, range(6))) == ["C1ABCDEF"] * 6
    finally:
        server.kill()
    printed = run(conclude.strip() + " --json")
    assert "60 of 60" in printed
    # Half of them rate a point higher, which is flagged or not by who happened to share their calls.
    approve, review = ((tmp_path / f"payment/{name}.txt").read_text() for name in ("approve", "review"))
    assert sorted((approve + review).split()) == [f"p{number}" for number in range(6)]
    assert (tmp_path / "payment/workers.csv").read_text().count(",rates higher or lower") == len(
        review.split()
    )
    (row,) = json.loads(printed[re.search(r"^\[", printed, re.MULTILINE).start() :])
    assert row["difference"] == pytest.approx(2 if row["group"] == "v2" else -2, abs=0.05)
    assert row["clear"]

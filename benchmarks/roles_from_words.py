"""How often words alone show which of a dialog's two speakers is the system, and how often they mislead.

python benchmarks/roles_from_words.py
"""

import io
import time
from collections import Counter

import numpy as np
import pandas as pd

from callgauge_workers.media.audio import read_audio
from callgauge_workers.spans import SAMPLE_RATE, Turn
from callgauge_workers.speech.parties import Basis
from callgauge_workers.speech.turns import find_parties
from callgauge_workers.text.role_cues import system_among, system_score
from measuring import DATA
from turn_detection import FOLDER, covered, write_wav


def by_ear(*, caller_first: bool) -> Counter[str]:
    """Each call of harper-valley in mono, judged alone. For ``caller_first``, its greeting is cut off."""
    calls, table = (pd.read_csv(FOLDER / name, dtype={"call_id": str}) for name in ("calls.csv", "turns.csv"))
    found: Counter[str] = Counter()
    for name, recording in zip(calls.call_id, calls.recording, strict=True):
        turns = table[table.call_id == name]
        with (FOLDER / recording).open("rb") as source:
            sound = np.concatenate(list(read_audio(source)))
        greeted = turns.end[turns.speaker == "system"].min()
        start = turns.start[(turns.speaker == "caller") & (turns.start > greeted)].min() * caller_first
        parties = find_parties(write_wav(io.BytesIO(), [sound[round(start * SAMPLE_RATE) :]]))
        seconds = len(sound) / SAMPLE_RATE
        ours = covered([Turn(who, a + start, b + start) for who, a, b, *_ in parties.turns], seconds)
        truth = covered([Turn(*row) for row in turns[["speaker", "start", "end"]].values], seconds)
        is_right = (ours & truth).sum() > (ours & truth[::-1]).sum()
        found["undecided" if parties.basis is Basis.GUESS else "right" if is_right else "wrong"] += 1
    return found


def main() -> None:
    for caller_first in (False, True):
        started = time.process_time()
        found = dict(by_ear(caller_first=caller_first))
        print(f"by ear, caller first {caller_first}: {found}, {time.process_time() - started:.0f} CPU s")
    for name in ("harper-valley", "dstc2", "dstc9", "conture"):
        turns = pd.read_csv(DATA / name / "turns.csv", dtype=str).dropna(subset="transcript")
        scores = turns.groupby(["call_id", "speaker"])["transcript"].agg(system_score).unstack().dropna()
        found = [system_among(pair) for pair in scores[["system", "caller"]].to_numpy().tolist()]
        print(f"{name}: right {found.count(0)}, wrong {found.count(1)}, undecided {found.count(None)}")


if __name__ == "__main__":
    main()

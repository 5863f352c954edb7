"""Word errors on harper-valley from sound alone, in stereo and mixed to one channel.

python benchmarks/transcription.py [SIZE]

Each party's words in a call are compared with its marked words. Numbers are spelt out, notes such as [noise]
are dropped, and fillers count. The time covers finding the words, and not the turns.
"""

import io
import sys
import time

import numpy as np
import pandas as pd
from rapidfuzz.distance import Levenshtein

from callgauge_workers.media.audio import read_audio
from callgauge_workers.spans import SAMPLE_RATE
from callgauge_workers.speech.recogniser import Hearing
from callgauge_workers.speech.roles import Evidence, assign_roles
from callgauge_workers.speech.transcription import transcribe_turns
from callgauge_workers.speech.voices import find_voices
from callgauge_workers.speech.words import spoken_words
from callgauge_workers.stretches import Said
from measuring import tuning_callers
from turn_detection import FOLDER, write_wav


def words_of(turns: pd.DataFrame, speaker: str | None) -> list[str]:
    own = turns if speaker is None else turns[turns.speaker == speaker]
    return [word.text for word in spoken_words(" ".join(own.sort_values("start").transcript.dropna()))]


def errors(found: pd.DataFrame, marked: pd.DataFrame, *speakers: str | None) -> int:
    return sum(Levenshtein.distance(words_of(found, each), words_of(marked, each)) for each in speakers)


def main(size: str) -> None:
    calls = pd.read_csv(FOLDER / "calls.csv", dtype=str)
    marked = dict(list(pd.read_csv(FOLDER / "turns.csv", dtype={"call_id": str}).groupby("call_id")))
    stereo = [io.BytesIO((FOLDER / name).read_bytes()) for name in calls.recording]
    sounds = [np.concatenate(list(read_audio(source))) for source in stereo]
    is_tuning = calls.caller_id.isin(tuning_callers(calls.caller_id))
    Hearing(sounds[0][:SAMPLE_RATE], size=size)
    for layout, sources in (
        ("stereo", stereo),
        ("mono", [write_wav(io.BytesIO(), [each]) for each in sounds]),
    ):
        everyone = assign_roles([Evidence(find_voices(source)) for source in sources])
        started, rows = time.process_time(), []
        for name, source, parties in zip(calls.call_id, sources, everyone, strict=True):
            turns = [Said(parties.track(turn.speaker), turn.start, turn.end) for turn in parties.turns]
            found = pd.DataFrame(parties.turns).assign(
                transcript=transcribe_turns(source, turns, size=size).texts
            )
            truth = marked[name]
            rows.append(
                (
                    len(words_of(truth, None)),
                    errors(found, truth, "caller", "system"),
                    errors(found, truth, None),
                )
            )
        speed = sum(map(len, sounds)) / SAMPLE_RATE / (time.process_time() - started)
        table = pd.DataFrame(rows, columns=["words", "by party", "in time order"])
        sums = pd.DataFrame(
            {"tuning": table[is_tuning].sum(), "rest": table[~is_tuning].sum(), "all": table.sum()}
        )
        rates = (sums / sums.loc["words"])[1:].round(3)
        print(f"{layout}, whisper-{size}: {speed:.0f} s per CPU second\n{rates}")


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "base")

"""Telling voices apart in constructed calls, and leaving clips of one speaker whole.

python benchmarks/other_voices.py

A call joins the utterances of two speakers of a public set, who take turns. Each is judged alone, with no
study around it. No setting was chosen on these calls.
"""

import io
from collections.abc import Iterator

import numpy as np
import pandas as pd
import soxr

from callgauge_workers.media.audio import read_audio
from callgauge_workers.media.probe import probe
from callgauge_workers.spans import SAMPLE_RATE, Turn
from callgauge_workers.speech.parties import CLIP_SECONDS
from callgauge_workers.speech.turns import detect_turns
from measuring import DATA
from turn_detection import score, write_wav

CALLS = 20
random = np.random.default_rng(2027)


def utterances(name: str, recordings: pd.Series) -> Iterator[np.ndarray]:
    """In random order, trimmed of silence, and all about as loud."""
    for recording in random.permutation(recordings):
        with (DATA / name / recording).open("rb") as source:
            samples = np.concatenate(list(read_audio(source)))
        powers = samples[: len(samples) // 320 * 320].reshape(-1, 320).var(axis=1)
        loud = np.flatnonzero(powers > powers.max() / 300) * 320
        yield samples[loud[0] : loud[-1]] * random.uniform(0.04, 0.06) / samples[loud[0] : loud[-1]].std()


def construct(name: str, calls: pd.DataFrame) -> tuple[np.ndarray, list[Turn]]:
    """Eight turns, in the band of a telephone."""
    people = random.choice(calls.caller_id.unique(), 2, replace=False)
    voices = [utterances(name, calls.recording[calls.caller_id == each]) for each in people]
    sound, turns = np.zeros(SAMPLE_RATE // 2), []
    for speaker, voice in list(zip(("system", "caller"), voices, strict=True)) * 4:
        said, start = next(voice), len(sound) / SAMPLE_RATE
        turns.append(Turn(speaker, start, start + len(said) / SAMPLE_RATE))
        sound = np.concatenate((sound, said, np.zeros(round(random.uniform(0.2, 1.6) * SAMPLE_RATE))))
    narrow = soxr.resample(sound + random.normal(0, 5e-4, len(sound)), SAMPLE_RATE, 8000)
    return soxr.resample(narrow, 8000, SAMPLE_RATE), turns


def main() -> None:
    speechocean, emodb = (
        pd.read_csv(DATA / name / "calls.csv", dtype=str) for name in ("speechocean", "emodb")
    )
    calm = emodb[emodb.call_id.str[5].isin(["N", "L"])]
    for title, name, calls in (
        ("learners", "speechocean", speechocean),
        ("actors, neutral or bored", "emodb", calm),
        ("actors, another emotion in each turn", "emodb", emodb),
    ):
        rows = []
        for sound, turns in (construct(name, calls) for _ in range(CALLS)):
            found = detect_turns(write_wav(io.BytesIO(), [sound]), caller_channel=None)
            rows.append(score(found, turns, len(sound) / SAMPLE_RATE))
        total = pd.DataFrame(rows)[["right", "alone", "missed"]].sum()
        print(
            f"{title}: {total.right / (total.alone - total.missed):.1%} of the speech heard goes to its party"
        )
    for name, calls in (("speechocean", speechocean), ("emodb", emodb)):
        split = 0
        for recording in calls.recording:
            with (DATA / name / recording).open("rb") as source:
                if probe(source).duration >= CLIP_SECONDS:
                    split += any(
                        turn.speaker == "system" for turn in detect_turns(source, caller_channel=None)
                    )
        print(f"{name}: {split} of {len(calls)} clips are taken for two speakers")


if __name__ == "__main__":
    main()

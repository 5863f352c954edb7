"""How often proficiency rejects a clip's own transcript and another clip's, and takes a clip for English.

python benchmarks/transcript_fit.py
"""

import numpy as np
import pandas as pd

from callgauge_workers.media.audio import read_audio
from callgauge_workers.speech.utterances import Transcriber, Utterance
from callgauge_workers.speech.words import spoken_words
from measuring import DATA


def hear(name: str, recording: str, transcript: str | None) -> Utterance:
    with (DATA / name / recording).open("rb") as source:
        samples = np.concatenate(list(read_audio(source)))
    return Transcriber(transcript, thorough=False).hear(samples, is_last=True)


def main() -> None:
    calls = pd.read_csv(DATA / "speechocean" / "calls.csv")[3::13]
    for whose, transcripts in (("its own", calls.transcript), ("another's", np.roll(calls.transcript, 31))):
        heard = [hear("speechocean", *pair) for pair in zip(calls.recording, transcripts, strict=True)]
        rejected = sum(
            each.words != spoken_words(text) for each, text in zip(heard, transcripts, strict=True)
        )
        foreign = sum(each.language != "en" for each in heard)
        print(
            f"speechocean with {whose} transcript: {rejected} of {len(calls)} rejected, {foreign} not English"
        )
    german = pd.read_csv(DATA / "emodb" / "calls.csv").recording[::9]
    print(
        "emodb:", pd.Series([hear("emodb", each, None).language for each in german]).value_counts().to_dict()
    )


if __name__ == "__main__":
    main()

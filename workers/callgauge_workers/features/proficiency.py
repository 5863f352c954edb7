"""Speaking proficiency in English: an open counterpart of the ETS study's SpeechRater features."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import chain

import numpy as np

from callgauge_workers.extractors.contract import FeatureSet, Outcome
from callgauge_workers.extractors.languages import other_language
from callgauge_workers.speech.proficiency import fluency, pronunciation, prosody
from callgauge_workers.speech.proficiency.timeline import Timeline
from callgauge_workers.speech.utterances import Transcriber, Utterance
from callgauge_workers.speech.windows import OverCallerSpeech

_Subcategories = dict[str, tuple[tuple[str, ...], Callable[[Timeline], dict[str, float]]]]
"""By name: the columns, and what measures them. A measure leaves out a column that is undefined."""

_QUICK: _Subcategories = {
    "fluency": (fluency.FLUENCY, fluency.fluency),
    "intonation and stress": (prosody.INTONATION, prosody.intonation),
    "rhythm": (prosody.RHYTHM, prosody.rhythm),
    "alignment likelihood": (pronunciation.LIKELIHOOD, pronunciation.likelihood),
    "vowel duration": (pronunciation.VOWEL_DURATION, pronunciation.vowel_duration),
    "location of disfluencies": (fluency.DISFLUENCIES, fluency.disfluencies),
}
_SLOW: _Subcategories = {
    "recognition confidence": (pronunciation.CONFIDENCE, pronunciation.confidence),
    "audio quality": (pronunciation.AUDIO_QUALITY, pronunciation.audio_quality),
}


def _describe(
    subcategories: _Subcategories, language: str | None, responses: list[list[Utterance]]
) -> Outcome:
    frames: Counter[str] = Counter()
    for window in chain(*responses):
        frames[language or window.language] += len(window.decibels)
    if frames["en"] < frames.total() / 2:
        del frames["en"]
        return other_language(frames.most_common(1)[0][0], "en")
    timeline = Timeline(responses)
    row = []
    for columns, measure in subcategories.values():
        values = measure(timeline)
        row += [values.get(column, np.nan) for column in columns]
    return np.array(row, np.float32)


def _feature_set(*, thorough: bool) -> FeatureSet:
    subcategories = _QUICK | _SLOW if thorough else _QUICK
    return FeatureSet(
        version=1,
        needs=("sound",),
        columns=tuple(column for columns, _ in subcategories.values() for column in columns),
        groups=tuple(name for name, (columns, _) in subcategories.items() for _ in columns),
        start=lambda spans, context: OverCallerSpeech(
            spans,
            context,
            partial(Transcriber, thorough=thorough),
            partial(_describe, subcategories, context.language),
        ),
        language="en",
        also_reads=("turns", "words"),
        models=("silero-vad", "whisper-base", *(["dnsmos"] if thorough else [])),
        extra="proficiency",
        needs_modules=("pocketsphinx", "tokenizers", "safetensors", "ctranslate2"),
    )


FEATURE_SET = _feature_set(thorough=True)
FAST = _feature_set(thorough=False)
"""Without the two subcategories that cost most."""

"""How well the speech fits a model of native speakers, how easily it is recognised, and how it sounds."""

import numpy as np

from callgauge_workers.speech.proficiency.timeline import Timeline, mean, ratio

LIKELIHOOD = tuple(
    f"likelihood_{part}"
    for part in (
        *("per_second", "per_phone", "per_word", "word_mean"),
        *("worst_word", "vowels", "consonants", "by_rate"),
    )
)
VOWEL_DURATION = ("vowel_duration_difference",)
CONFIDENCE = ("confidence_mean", "confidence_time_weighted")
AUDIO_QUALITY = ("audio_opinion_score", "no_speech_probability")


def likelihood(timeline: Timeline) -> dict[str, float]:
    if not timeline.words:
        return {}
    scores, seconds, is_vowel = timeline.phones["score"], timeline.phone_seconds, timeline.is_vowel
    of_words = np.bincount(timeline.phones["word"], scores) / timeline.word_seconds
    return {
        "likelihood_per_second": scores.sum() / seconds.sum(),
        "likelihood_per_phone": scores.mean(),
        "likelihood_per_word": scores.sum() / len(timeline.words),
        "likelihood_word_mean": of_words.mean(),
        "likelihood_worst_word": of_words.min(),
        "likelihood_vowels": ratio(scores[is_vowel].sum(), seconds[is_vowel].sum()),
        "likelihood_consonants": ratio(scores[~is_vowel].sum(), seconds[~is_vowel].sum()),
        "likelihood_by_rate": of_words.mean() * timeline.seconds / len(scores),
    }


def vowel_duration(timeline: Timeline) -> dict[str, float]:
    from callgauge_workers.speech.alignment import native_seconds  # Needs the extra.

    native = [native_seconds()[name] for name in timeline.vowels["name"]]
    return {"vowel_duration_difference": mean(np.abs(timeline.phone_seconds[timeline.is_vowel] - native))}


def confidence(timeline: Timeline) -> dict[str, float]:
    confidences = np.concatenate([utterance.confidences for utterance in timeline.utterances])
    seconds = timeline.word_seconds * ~np.isnan(confidences)
    return {
        "confidence_mean": mean(confidences),
        "confidence_time_weighted": ratio(np.nansum(confidences * seconds), seconds.sum()),
    }


def audio_quality(timeline: Timeline) -> dict[str, float]:
    lengths, scores, speech = np.transpose(
        [(len(one.decibels), one.opinion_score, one.speech_probability) for one in timeline.utterances]
    )
    return {
        "audio_opinion_score": np.average(scores, weights=lengths),
        "no_speech_probability": 1 - speech.max(),
    }

"""Rate, pauses and repairs, and where in the clause they fall."""

import numpy as np

from callgauge_workers.speech.proficiency.timeline import Timeline, deviation, mean, ratio, summary

_LONG_SILENCE = 0.5

FLUENCY = (
    *("words", "log_seconds", "words_per_second", "syllables_per_second", "log_seconds_per_phone"),
    *("articulation_rate", "log_phone_seconds", "phonation_share", "distinct_word_share"),
    *("words_per_chunk", "longest_chunk_share", "chunk_seconds_mean", "chunk_seconds_deviation"),
    *("silences", "silences_per_word", "silences_per_second", "silence_seconds_mean"),
    *("silence_seconds_deviation", "log_longest_gap", "log_gap_mean", "long_silences_per_word"),
    *("long_silences_per_second", "fillers_per_word", "edits_per_word"),
)
DISFLUENCIES = (
    *("between_clause_silence_rate", "within_clause_silence_rate"),
    *("between_clause_gap_mean", "within_clause_gap_mean"),
    *("between_clause_edit_rate", "within_clause_edit_rate"),
)


def fluency(timeline: Timeline) -> dict[str, float]:
    if not timeline.words:
        return {"words": 0}
    words, seconds, voiced = len(timeline.words), timeline.seconds, timeline.word_seconds.sum()
    silences = timeline.gap_before[timeline.follows_silence]
    long_silences = np.count_nonzero(silences >= _LONG_SILENCE)
    chunk_words = np.bincount(timeline.word_chunk)
    chunk_seconds = np.bincount(timeline.word_chunk, timeline.word_seconds)
    # Listeners hear gaps by ratio. The offset keeps the log of no gap near that of the shortest.
    log_gaps = np.log(timeline.gap_before[~timeline.opens_response] + 0.1)
    return {
        "words": words,
        "log_seconds": np.log(seconds),
        "words_per_second": np.count_nonzero(~timeline.is_filler) / seconds,
        "syllables_per_second": len(timeline.vowels) / seconds,
        "log_seconds_per_phone": np.log(seconds / len(timeline.phones)),
        "articulation_rate": len(timeline.vowels) / voiced,
        "log_phone_seconds": np.log(timeline.phone_seconds).mean(),
        "phonation_share": voiced / seconds,
        "distinct_word_share": len({word.text for word in timeline.words}) / words,
        "words_per_chunk": chunk_words.mean(),
        "longest_chunk_share": chunk_words.max() / words,
        "chunk_seconds_mean": chunk_seconds.mean(),
        "chunk_seconds_deviation": deviation(chunk_seconds),
        "silences": len(silences),
        "silences_per_word": len(silences) / words,
        "silences_per_second": len(silences) / seconds,
        "silence_seconds_mean": mean(silences),
        "silence_seconds_deviation": deviation(silences),
        "log_longest_gap": summary(np.max, log_gaps),
        "log_gap_mean": mean(log_gaps),
        "long_silences_per_word": long_silences / words,
        "long_silences_per_second": long_silences / seconds,
        "fillers_per_word": timeline.is_filler.mean(),
        "edits_per_word": sum(word.is_edit for word in timeline.words) / words,
    }


def disfluencies(timeline: Timeline) -> dict[str, float]:
    opens_clause = np.array([word.opens_clause for word in timeline.words], bool) | timeline.opens_response
    stumbles = np.array([word.is_edit for word in timeline.words], bool) | timeline.is_filler
    values = {}
    for place, at in (("between_clause", opens_clause), ("within_clause", ~opens_clause)):
        gaps = at & ~timeline.opens_response
        values[f"{place}_silence_rate"] = ratio(timeline.follows_silence[gaps].sum(), gaps.sum())
        values[f"{place}_gap_mean"] = mean(timeline.gap_before[gaps])
        values[f"{place}_edit_rate"] = ratio(stumbles[at].sum(), at.sum())
    return values

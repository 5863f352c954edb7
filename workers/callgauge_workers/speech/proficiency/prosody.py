"""Intonation, stress and rhythm."""

import numpy as np

from callgauge_workers.speech.proficiency.timeline import Timeline, deviation, mean, ratio, summary

_PROMINENT_FROM = 0.5
"""Standard deviations above the span's other vowels, on average over length, power and pitch."""
_BOUNDARY_SEMITONES = 2.0
_BOUNDARY_LENGTHENING = 1.5

INTONATION = (
    *(
        f"{name}_{part}"
        for name in ("pitch", "power")
        for part in ("mean", "min", "max", "range", "deviation")
    ),
    "pitch_movement",
)
RHYTHM = (
    *(
        f"{event}_{part}"
        for event in ("prominence", "boundary_tone")
        for part in ("share", "syllables_apart", "syllables_deviation", "seconds_apart", "seconds_deviation")
    ),
    "vowel_share",
    *(
        f"{unit}_{part}"
        for unit in ("vowel", "consonant", "syllable")
        for part in ("seconds_mean", "seconds_deviation", "variation", "raw_pvi", "normalised_pvi")
    ),
)


def intonation(timeline: Timeline) -> dict[str, float]:
    edges = np.zeros(len(timeline.decibels) + 1, int)
    edges[timeline.phones["start"]] += 1
    edges[timeline.phones["end"]] -= 1
    spoken = np.cumsum(edges)[:-1] > 0
    semitones = np.where(spoken, timeline.semitones, np.nan)
    values = {"pitch_movement": summary(np.median, np.abs(np.diff(semitones))) * 100}
    for name, contour in (("pitch", semitones[~np.isnan(semitones)]), ("power", timeline.decibels[spoken])):
        if len(contour):
            # The very extremes of a contour are mostly errors of tracking.
            low, high = np.quantile(contour, (0.05, 0.95))
            parts = {"mean": contour.mean(), "min": low, "max": high, "range": high - low}
            values |= {f"{name}_{part}": value for part, value in parts.items()}
            values[f"{name}_deviation"] = deviation(contour)
    return values


def rhythm(timeline: Timeline) -> dict[str, float]:
    if not len(timeline.vowels):
        return {}
    # Vowels that touch make one interval, and so do consonants, up to the end of their chunk.
    chunks = timeline.word_chunk[timeline.phones["word"]]
    opens = np.flatnonzero(np.diff(2 * chunks + timeline.is_vowel, prepend=-1))
    intervals, is_vocalic = np.add.reduceat(timeline.phone_seconds, opens), timeline.is_vowel[opens]
    return {
        **_spacing("prominence", _prominences(timeline), timeline),
        **_spacing("boundary_tone", _boundary_tones(timeline), timeline),
        "vowel_share": intervals[is_vocalic].sum() / intervals.sum(),
        **_durations("vowel", intervals[is_vocalic]),
        **_durations("consonant", intervals[~is_vocalic]),
        **_durations("syllable", timeline.syllable_seconds),
    }


def _prominences(timeline: Timeline) -> np.ndarray:
    cues = (
        np.log(timeline.phone_seconds[timeline.is_vowel]),
        timeline.over_vowels(np.max, timeline.decibels),
        timeline.over_vowels(np.median, timeline.semitones),
    )
    scores = [np.nan_to_num((cue - mean(cue)) / (deviation(cue) + 1e-6)) for cue in cues]
    return np.mean(scores, axis=0) > _PROMINENT_FROM


def _boundary_tones(timeline: Timeline) -> np.ndarray:
    """A word's last syllable, before a silence or drawn out, whose pitch moves."""
    ends_word = np.diff(timeline.vowels["word"], append=-1) != 0
    is_long = timeline.syllable_seconds > _BOUNDARY_LENGTHENING * np.median(timeline.syllable_seconds)
    glides = timeline.over_vowels(np.ptp, timeline.semitones)
    steps = np.abs(np.diff(timeline.over_vowels(np.median, timeline.semitones), prepend=np.nan))
    return ends_word & (timeline.ends_chunk | is_long) & (np.fmax(glides, steps) >= _BOUNDARY_SEMITONES)


def _spacing(event: str, happens: np.ndarray, timeline: Timeline) -> dict[str, float]:
    values = {f"{event}_share": happens.mean()}
    for unit, places in (
        ("syllables", np.flatnonzero(happens)),
        ("seconds", timeline.syllable_time[happens]),
    ):
        values[f"{event}_{unit}_apart"] = mean(np.diff(places))
        values[f"{event}_{unit}_deviation"] = deviation(np.diff(places))
    return values


def _durations(unit: str, seconds: np.ndarray) -> dict[str, float]:
    changes = np.abs(np.diff(seconds))
    return {
        f"{unit}_seconds_mean": mean(seconds),
        f"{unit}_seconds_deviation": deviation(seconds),
        f"{unit}_variation": ratio(deviation(seconds), mean(seconds)),
        f"{unit}_raw_pvi": mean(changes),
        f"{unit}_normalised_pvi": mean(200 * changes / (seconds[1:] + seconds[:-1])),
    }

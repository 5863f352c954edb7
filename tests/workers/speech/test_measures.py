"""The proficiency measures, on an alignment whose answers are known."""

import numpy as np
import pytest

from callgauge_workers.speech.phones import PHONE
from callgauge_workers.speech.proficiency import fluency, pronunciation, prosody
from callgauge_workers.speech.proficiency.timeline import Timeline
from callgauge_workers.speech.utterances import Utterance
from callgauge_workers.speech.words import spoken_words


def utterance():
    """Two seconds of words, with the second stressed: we go um (0.2 s) so (0.6 s) low."""
    phones = [
        *[("W", 0, 50, 60), ("IY", 0, 60, 70), ("G", 1, 70, 80), ("OW", 1, 80, 110)],
        *[("AH", 2, 110, 120), ("M", 2, 120, 130), ("S", 3, 150, 160), ("OW", 3, 160, 170)],
        *[("L", 4, 230, 240), ("OW", 4, 240, 250)],
    ]
    semitones, decibels = np.zeros(300), np.full(300, -30.0)
    semitones[80:110], decibels[80:110] = 4, -20
    semitones[240:250] = np.linspace(0, -3, 10)
    decibels[:50] = -90
    phones = np.array([(*phone, -6) for phone in phones], PHONE)
    confidences = np.array([1, 0, 1, 1, 1.0])
    return Utterance(
        spoken_words("we go um so low"), phones, "en", semitones, decibels, confidences, 3.0, 0.9
    )


def measure(turns):
    timeline = Timeline(turns)
    measures = (fluency.fluency, fluency.disfluencies, prosody.intonation, prosody.rhythm)
    measures += (pronunciation.likelihood, pronunciation.confidence, pronunciation.audio_quality)
    return {column: value for each in measures for column, value in each(timeline).items()}


def test_measures_match_a_count_on_paper():
    expected = {
        **{"words": 5, "words_per_second": 2, "articulation_rate": 5 / 1.2, "phonation_share": 0.6},
        **{"silences": 2, "silence_seconds_mean": 0.4, "long_silences_per_word": 0.2},
        **{"words_per_chunk": 5 / 3, "fillers_per_word": 0.2},
        **{"between_clause_silence_rate": 1, "within_clause_silence_rate": 1 / 3},
        **{"within_clause_gap_mean": 0.2, "power_min": -30, "pitch_max": 4},
        **{"prominence_share": 0.2, "boundary_tone_share": 0.4, "vowel_share": 0.7 / 1.2},
        **{"vowel_raw_pvi": 0.2, "vowel_normalised_pvi": 80, "likelihood_per_second": -50},
        **{"confidence_mean": 0.8, "confidence_time_weighted": 0.8 / 1.2, "no_speech_probability": 0.1},
    }
    values = measure([[utterance()]])
    assert {column: values[column] for column in expected} == pytest.approx(expected)


def test_the_gap_between_responses_is_no_silence_but_that_between_windows_is():
    assert measure([[utterance()], [utterance()]])["silences"] == 4
    assert measure([[utterance(), utterance()]])["silences"] == 5


def test_every_measure_has_its_column():
    from callgauge_workers.features.proficiency import FEATURE_SET

    assert set(measure([[utterance()]])) == set(FEATURE_SET.columns) - set(pronunciation.VOWEL_DURATION)

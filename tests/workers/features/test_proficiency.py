import csv

import numpy as np
import pytest

from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.media.audio import read_audio
from callgauge_workers.spans import Span, Turn
from real_data import DATA, needs_real_data
from spoken import describe, sentence
from synthetic_voices import noise

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def test_the_subcategories_have_the_sizes_of_the_papers_table():
    groups = FEATURE_SETS["proficiency"].groups
    assert [groups.count(group) for group in dict.fromkeys(groups)] == [24, 11, 26, 8, 1, 6, 2, 2]
    assert FEATURE_SETS["proficiency-fast"].columns == FEATURE_SETS["proficiency"].columns[:-4]


def test_an_inserted_pause_is_measured():
    samples, transcript = sentence(0)
    after_just, room = 17_900, samples[:6400]
    paused = np.concatenate((samples[:after_just], room, room, samples[after_just:]))
    (before,), (after,) = (
        describe("proficiency-fast", each, transcript=transcript) for each in (samples, paused)
    )
    assert (before["words"], before["silences"], after["silences"]) == (6, 0, 1)
    assert after["silence_seconds_mean"] == pytest.approx(0.8, abs=0.1)


def test_values_do_not_depend_on_what_was_heard_before():
    rows = [describe("proficiency-fast", sentence(at)[0], transcript=sentence(at)[1]) for at in (0, 700, 0)]
    np.testing.assert_equal(rows[0], rows[2])


@pytest.mark.parametrize("transcript", [None, "far too many words " * 100, "we went to the shop"])
def test_words_come_from_whisper_when_no_transcript_fits(transcript):
    samples, spoken = sentence(0)
    (recognised,), (told,) = (
        describe("proficiency-fast", samples, transcript=text) for text in (transcript, spoken)
    )
    assert recognised["words"] == 6
    assert recognised["words_per_second"] == pytest.approx(told["words_per_second"], rel=0.05)


@pytest.mark.parametrize("index", [890, 1008, 1033])
def test_a_strong_accent_keeps_its_transcript_and_is_not_taken_for_another_language(index):
    samples, transcript = sentence(index)
    (values,) = describe("proficiency-fast", samples, transcript=transcript)
    assert values["words"] == len(transcript.split())


@needs_real_data
@pytest.mark.parametrize("transcript", [None, "Der Lappen liegt auf dem Eisschrank"])
def test_german_is_not_scored_as_english(transcript):
    with (DATA / "emodb" / "audio" / "03a01Nc.flac").open("rb") as source:
        samples = np.concatenate(list(read_audio(source)))
    (outcome,) = describe("proficiency-fast", samples, transcript=transcript)
    assert outcome.reason == "it is in German, and the feature set is for English only"


def test_wrong_words_lower_confidence_and_noise_lowers_quality():
    samples, transcript = sentence(0)
    (clean,) = describe("proficiency", samples, transcript=transcript)
    (wrong,) = describe("proficiency", samples, transcript="its dust no card two pitchers")
    (noisy,) = describe("proficiency", samples + noise(5, 0.05)[: len(samples)], transcript=transcript)
    assert clean["confidence_mean"] > 0.8 > 0.4 > wrong["confidence_mean"]
    assert clean["audio_opinion_score"] > noisy["audio_opinion_score"] + 0.5


@pytest.mark.parametrize("sound", [np.zeros(16_000, np.float32), noise(1)])
def test_without_speech_there_are_no_words_and_no_rates(sound):
    (values,) = describe("proficiency", sound)
    assert values["no_speech_probability"] > 0.8
    assert values["words"] == 0
    assert np.isnan(values["words_per_second"])


def test_a_transcript_is_followed_through_a_recording_of_several_windows():
    clips, transcripts = zip(*map(sentence, range(12)), strict=True)
    samples, transcript = np.concatenate(clips), " ".join(transcripts)
    assert len(samples) > 30 * 16_000
    (values,) = describe("proficiency-fast", samples, transcript=transcript)
    assert values["words"] == len(transcript.split())


def test_native_vowels_have_their_known_order_of_length():
    pytest.importorskip("pocketsphinx")
    from callgauge_workers.speech.alignment import native_seconds

    seconds = native_seconds()
    assert 0.04 < seconds["IH"] < seconds["IY"] < seconds["OY"] < 0.2


@needs_real_data
def test_every_turn_of_a_telephone_call_has_values_and_the_call_sums_its_callers():
    call = "0091a706bc604188"
    with (DATA / "harper-valley" / "turns.csv").open() as table:
        rows = [row for row in csv.DictReader(table) if row["call_id"] == call]
    turns = [Turn(row["speaker"], float(row["start"]), float(row["end"]), row["transcript"]) for row in rows]
    with (DATA / "harper-valley" / "audio" / f"{call}.flac").open("rb") as source:
        samples = np.concatenate(list(read_audio(source, channel=0)))
    callers = [turn for turn in turns if turn.speaker == "caller"]
    spans = [Span(), *(Span(turn.start, turn.end) for turn in callers)]
    whole, *parts = describe("proficiency-fast", samples, spans=spans, turns=turns)
    counts = [len(turn.transcript.replace("[noise]", "").split()) for turn in callers]
    assert [part["words"] for part in parts] == counts
    assert whole["words"] == sum(counts)

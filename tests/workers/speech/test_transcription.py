import io

import numpy as np
import pytest

from callgauge_workers.errors import MediaError
from callgauge_workers.speech.recogniser import Hearing, choose_language
from callgauge_workers.speech.transcription import transcribe_turns
from callgauge_workers.speech.words import spoken_words
from callgauge_workers.stretches import Said, Track
from media_files import recording
from spoken import need_models, sentence
from synthetic_voices import RATE, noise


def transcribe(clips, *, as_one_turn=False, **options):
    pytest.importorskip("ctranslate2")
    need_models("silero-vad", "whisper-base")
    edges = (np.cumsum([0, *map(len, clips)]) / RATE).tolist()
    times = [(0, edges[-1])] if as_one_turn else zip(edges, edges[1:], strict=False)  # noqa: RUF007
    source = io.BytesIO(recording("wav", np.concatenate(clips)))
    return transcribe_turns(source, [Said(Track(), *each) for each in times], **options)


def share_found(text, true):
    heard, said = ({word.text for word in spoken_words(each)} for each in (text, true))
    return len(heard & said) / len(heard | said)


def test_turns_that_are_heard_together_each_get_their_own_words_and_noise_gets_none():
    (first, said), (second, replied) = sentence(0), sentence(1)
    language, texts = transcribe([first, noise(2, 0.01), second])
    assert (language, texts[1]) == ("en", "")
    assert min(share_found(texts[0], said), share_found(texts[2], replied)) > 0.6


def test_a_turn_of_several_windows_is_written_to_its_end():
    clips, said = zip(*map(sentence, range(12)), strict=True)
    assert sum(map(len, clips)) > 30 * RATE
    assert share_found(transcribe(clips, as_one_turn=True).texts[0], " ".join(said)) > 0.75


@pytest.mark.parametrize(("retry", "hearings"), [(True, 3), (False, 1)])
def test_turns_on_which_whisper_loops_are_heard_again_only_if_wanted(monkeypatch, retry, hearings):
    heard, tokens = [], Hearing.tokens
    monkeypatch.setattr(Hearing, "tokens", lambda *given: (heard.append(1) or tokens(*given)[0], False))
    assert all(transcribe([sentence(0)[0], sentence(1)[0]], retry=retry).texts)
    assert len(heard) == hearings


def test_a_language_that_whisper_lacks_is_refused():
    with pytest.raises(MediaError, match="does not know its language, zu"):
        transcribe([sentence(0)[0]], language="zu")


def test_an_accent_is_not_taken_for_a_language_but_another_language_is_noticed():
    assert choose_language({"zh": 0.8, "en": 0.1}, "en") == "en"
    assert choose_language({"de": 0.99, "en": 0.005}, "en") == "de"

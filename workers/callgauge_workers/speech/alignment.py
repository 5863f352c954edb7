"""Forced alignment of English words to sound, by PocketSphinx and the native-speaker model in its wheel."""

import threading
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from pocketsphinx import Decoder, get_model_path

from callgauge_workers.spans import SAMPLE_RATE
from callgauge_workers.speech.phones import MODEL_PHONES, PHONE, guess_phones

MOST_WORDS_A_SECOND = 12
_NATS = 1024 * np.log(1.0001)
"""The unit of PocketSphinx's scores."""
_ONE_AT_A_TIME = threading.Lock()
_GUESSED: set[str] = set()


@cache
def _decoder() -> Decoder:
    # Rescoring the lattice, the default, loses the forced path in a third of learners' utterances.
    # The default beams lose it in one telephone turn of sixteen, and Whisper's stand-in words cost far more.
    return Decoder(lm=None, bestpath=False, beam=1e-80, wbeam=1e-80, pbeam=1e-80, loglevel="FATAL")


def align(samples: np.ndarray, words: Sequence[str], *, all_spoken: bool = True) -> np.ndarray:
    """The words' phones, as rows of ``PHONE``; none if the words cannot be fitted to the sound.

    Unless ``all_spoken``, the sound may end after any of the words.
    """
    most = 1 + len(samples) * MOST_WORDS_A_SECOND // SAMPLE_RATE
    if not words or (all_spoken and len(words) > most):
        return np.empty(0, PHONE)
    words = words[:most]
    grammar = [(index, index + 1, 1.0, word) for index, word in enumerate(words)]
    if not all_spoken:
        grammar += [(index, len(words), 1.0, word) for index, word in enumerate(words[:-1])]
    sound = (samples.clip(-1, 1) * 32767).astype(np.int16).tobytes()
    with _ONE_AT_A_TIME:
        decoder = _decoder()
        for word in words:
            if not decoder.lookup_word(word):
                _GUESSED.add(word)
                decoder.add_word(word, guess_phones(word, decoder.lookup_word), update=False)
        decoder.add_fsg("words", decoder.create_fsg("words", 0, len(words), grammar))
        decoder.activate_search("words")
        try:
            _decode(decoder, sound)
            decoder.set_alignment()  # The first pass placed the words; a second places their phones.
            _decode(decoder, sound)
        except RuntimeError:
            return np.empty(0, PHONE)
        spoken = (word for word in decoder.get_alignment() if word.name[0] not in "<[")
        phones = np.array(
            [
                (phone.name, index, phone.start, phone.start + phone.duration, phone.score * _NATS)
                for index, word in enumerate(spoken)
                for phone in word
            ],
            PHONE,
        )
    return phones[:0] if all_spoken and len(words) - 1 not in phones["word"] else phones


def share_in_dictionary(words: Sequence[str]) -> float:
    """Of at least one word."""
    with _ONE_AT_A_TIME:
        return sum(word not in _GUESSED and bool(_decoder().lookup_word(word)) for word in words) / len(words)


def _decode(decoder: Decoder, sound: bytes) -> None:
    decoder.reinit_feat()  # Or its estimate of the noise would carry over from other recordings.
    decoder.start_utt()
    decoder.process_raw(sound, full_utt=True)
    decoder.end_utt()


@cache
def native_seconds() -> dict[str, float]:
    """Each phone's mean duration in the speech that trained the model, from its transition counts."""
    body = Path(get_model_path("en-us/en-us/transition_matrices")).read_bytes().partition(b"endhdr\n")[2]
    _, phones, states, targets, size = np.frombuffer(body, "<i4", 5)
    counts = np.frombuffer(body, "<f4", size, offset=20).reshape(phones, states, targets)
    staying = counts.diagonal(axis1=1, axis2=2) / counts.sum(axis=2)
    return dict(zip(MODEL_PHONES, (1 / (1 - staying)).sum(axis=1) / 100, strict=True))

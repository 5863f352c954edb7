"""The words of each turn of a call, and the language that they are in."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, pairwise
from typing import BinaryIO, NamedTuple

import numpy as np

from callgauge_workers.media.audio import read_audio
from callgauge_workers.spans import SAMPLE_RATE
from callgauge_workers.speech.networks.silero import STEP, speech_probabilities
from callgauge_workers.speech.recogniser import Hearing, choose_language
from callgauge_workers.stretches import Said, Stretch, Track, cut_out

_WINDOW = 27 * SAMPLE_RATE
_PAUSE = SAMPLE_RATE // 2
_MARGIN = 0.1
"""Seconds heard on each side of a turn, whose marks often clip a word."""
_LONGEST_HELD = 300
_CUT_WIDTH = SAMPLE_RATE // 5
_SPEECH_FROM = 0.5


class Transcript(NamedTuple):
    language: str | None
    """None if nothing was said and no language was given."""
    texts: list[str]


class _Clip(NamedTuple):
    turn: int
    samples: np.ndarray


def transcribe_turns(
    source: BinaryIO,
    turns: Sequence[Said],
    *,
    size: str = "base",
    language: str | None = None,
    usual_language: str | None = None,
    retry: bool = True,
) -> Transcript:
    """A text for each turn. A party's turns are heard together, which is several times faster.

    Without ``language``, it is detected, and ``usual_language`` is believed unless the sound rules it out.
    Where Whisper starts to repeat itself, the turns are heard again in halves. Without ``retry``, the words
    from there to the end of that half minute are lost.
    """
    of_track: dict[Track, dict[int, Stretch]] = {}
    for at, (track, start, end) in sorted(enumerate(turns), key=lambda pair: pair[1].start):
        of_track.setdefault(track, {})[at] = (max(start - _MARGIN, 0), end + _MARGIN)
    texts = [""] * len(turns)
    # The party that says most shows the language best.
    for track in sorted(
        of_track, key=lambda each: -sum(end - start for start, end in of_track[each].values())
    ):
        for window in _windows(_clips(read_audio(source, **track._asdict()), of_track[track])):
            hearing = _hear(window, size)
            language = language or choose_language(hearing.languages(), usual_language)
            for turn, text in _texts(window, hearing, size, language, retry=retry):
                texts[turn] += text
    return Transcript(language, [" ".join(text.split()) for text in texts])


def languages_in(source: BinaryIO, *, size: str = "base") -> dict[str, float]:
    """The probability of each likely language in a recording's first speech; none if there is no speech."""
    (opening,) = cut_out(read_audio(source), [(0, 60)])
    is_speech = (speech_probabilities(opening) > _SPEECH_FROM).repeat(STEP)[: len(opening)]
    if not is_speech.any():
        return {}
    shares = Hearing(opening[is_speech][: _WINDOW // 2], size=size).languages()
    return {code: round(share, 3) for code, share in shares.items() if share > 0.001}


def _clips(pieces: Iterable[np.ndarray], turns: Mapping[int, Stretch]) -> Iterator[_Clip]:
    """The turns that hold speech, each cut where it is quietest into clips that fit a window."""
    parts = sorted(
        (part, turn)
        for turn, (start, end) in turns.items()
        for part in pairwise([*np.arange(start, end, _LONGEST_HELD).tolist(), end])
    )
    for (_, turn), rest in zip(parts, cut_out(pieces, (part for part, _ in parts)), strict=True):
        while len(rest):
            cut = len(rest)
            if cut > _WINDOW:
                powers = rest[_WINDOW * 2 // 3 : _WINDOW].reshape(-1, _CUT_WIDTH).var(axis=1)
                cut = _WINDOW * 2 // 3 + int(powers.argmin()) * _CUT_WIDTH + _CUT_WIDTH // 2
            samples, rest = np.split(rest, [cut])
            # Whisper invents words for silence and noise. The detector misses a short word with no lead-in.
            if speech_probabilities(np.pad(samples, _PAUSE // 2)).max() > _SPEECH_FROM:
                yield _Clip(turn, samples)


def _windows(clips: Iterable[_Clip]) -> Iterator[list[_Clip]]:
    window: list[_Clip] = []
    for clip in clips:
        if window and sum(len(each.samples) + _PAUSE for each in window) + len(clip.samples) > _WINDOW:
            yield window
            window = []
        window.append(clip)
    if window:
        yield window


def _hear(window: Sequence[_Clip], size: str) -> Hearing:
    return Hearing(np.concatenate([np.pad(clip.samples, (0, _PAUSE)) for clip in window]), size=size)


def _texts(
    window: Sequence[_Clip], hearing: Hearing, size: str, language: str, *, retry: bool = True
) -> Iterable[tuple[int, str]]:
    """Each word with its turn, in order."""
    tokens, is_whole = hearing.tokens(language)
    if len(window) == 1:
        return [(window[0].turn, hearing.text(tokens))]
    if retry and not is_whole:
        halves = (window[: len(window) // 2], window[len(window) // 2 :])
        return chain.from_iterable(_texts(half, _hear(half, size), size, language) for half in halves)
    # A word is heard to end anywhere in the pause after it.
    ends = (np.cumsum([len(clip.samples) + _PAUSE for clip in window[:-1]]) / SAMPLE_RATE).tolist()
    return [(window[bisect_left(ends, word.end)].turn, word.text) for word in hearing.words(tokens, language)]

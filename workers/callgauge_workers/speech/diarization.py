"""Telling two voices on one channel apart.

Speech is cut into clips of one voice. The segmentation model then hears the clips in random company, and
each hearing is a vote on which of them share a voice. Votes and timbre together divide them in two.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise, repeat
from math import ceil
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from callgauge_workers.spans import SAMPLE_RATE, to_samples
from callgauge_workers.speech import timbre
from callgauge_workers.speech.clustering import Vote, divide
from callgauge_workers.speech.networks.segmentation import STEP_SECONDS, WINDOW_SECONDS, voice_activity
from callgauge_workers.stretches import Stretch, cut_out, runs_of

_LONGEST_CLIP = 2.5
_SHORTEST_PART = 0.3
"""A change of voice is believed only so far from a pause or another change."""
_SMOOTHING_FRAMES = 25
_SHORTEST_OVERLAP, _SURE_OF_OVERLAP = 0.3, 0.75
_SPEECH_FROM, _LONGEST_NOISE = 0.15, round(1.2 * SAMPLE_RATE)
"""A short clip in which the model hears no voice is a noise that passed for speech."""
_TRACE_OF_VOICE = 0.1
_RUNS_AT_ONCE = 48
_EARLY_SHUFFLES, _LATER_SHUFFLES = (3, 3), 1
"""For each block of runs. In a long call, timbre is known well enough to need fewer votes."""
_ANCHORS = 12
"""Clips kept from earlier parts of a long recording, whose votes tie the parts together."""


class Division(NamedTuple):
    stretches: tuple[list[Stretch], list[Stretch]]
    moments: tuple[np.ndarray, np.ndarray]
    separation: float
    """How clearly these are two voices. See ``clustering.divide``."""


class _Clip(NamedTuple):
    number: int
    samples: np.ndarray


def diarize(pieces: Iterable[np.ndarray], speech: Sequence[Stretch]) -> Division | None:
    """The best division of the ``speech`` in a stream into two voices, or None if there is none.

    At most a few minutes of sound are held at a time.
    """
    runs = [part for run in speech for part in _evenly(run, WINDOW_SECONDS / 2)]
    sounds = zip(runs, cut_out(pieces, runs), strict=True)
    random = np.random.default_rng(0)
    stretches: list[Stretch] = []
    moments: list[np.ndarray] = []
    overlaps: list[tuple[int, Stretch]] = []
    votes: list[Vote] = []
    anchors: list[_Clip] = []
    shuffles = chain(_EARLY_SHUFFLES, repeat(_LATER_SHUFFLES))
    while block := list(islice(sounds, _RUNS_AT_ONCE)):
        clips = []
        for window in _windows([samples for _, samples in block]):
            heard = {}
            for at, activity in zip(window, voice_activity([block[at][1] for at in window]), strict=True):
                for stretch, samples, frames in _of_one_voice(*block[at], activity):
                    if frames.sum(axis=1).mean() < _SPEECH_FROM and len(samples) < _LONGEST_NOISE:
                        continue
                    clips.append(_Clip(number := len(stretches), samples))
                    stretches.append(stretch)
                    moments.append(timbre.moments(samples))
                    overlaps += [(number, both) for both in _overlaps(stretch, frames)]
                    heard[number] = frames.mean(axis=0)
            votes += [Vote(list(heard), np.array(list(heard.values())))] if heard else []
        if len(runs) == len(block) and len(votes) == 1 and not overlaps and _is_one_voice(votes[0]):
            return None  # The model heard all of it at once, as it was trained to.
        company = anchors + clips
        for _ in range(next(shuffles) if company else 0):
            votes += _votes([company[at] for at in random.permutation(len(company))])
        anchors = [company[at] for at in random.permutation(len(company))[:_ANCHORS]]
    stacked = np.array(moments)
    if not (found := divide(np.array(stretches), stacked, votes)):
        return None
    is_second, separation = found
    voices: tuple[list[Stretch], list[Stretch]] = ([], [])
    for stretch, second in zip(stretches, is_second.tolist(), strict=True):
        voices[second].append(stretch)
    for number, stretch in overlaps:
        voices[not is_second[number]].append(stretch)
    return Division(voices, (stacked[~is_second].sum(axis=0), stacked[is_second].sum(axis=0)), separation)


def _is_one_voice(vote: Vote) -> bool:
    others = np.delete(vote.activity, vote.activity.sum(axis=0).argmax(), axis=1)
    return bool(others.max() < _TRACE_OF_VOICE)


def _evenly(stretch: Stretch, longest: float) -> Iterable[Stretch]:
    start, end = stretch
    return pairwise(np.linspace(start, end, ceil((end - start) / longest) + 1).tolist())


def _windows(clips: Sequence[np.ndarray]) -> list[list[int]]:
    """The clips' indices, in consecutive groups of about the model's window."""
    seconds = np.array([len(clip) / SAMPLE_RATE + 0.15 for clip in clips])
    count = max(round(seconds.sum() / WINDOW_SECONDS), 1)
    groups = ((seconds.cumsum() - seconds / 2) * count / seconds.sum()).astype(int)
    return [np.flatnonzero(groups == group).tolist() for group in np.unique(groups)]


def _of_one_voice(
    run: Stretch, samples: np.ndarray, activity: np.ndarray
) -> Iterator[tuple[Stretch, np.ndarray, np.ndarray]]:
    """Cuts a run of speech where the voice changes. Yields each clip's times, samples and activity."""
    start, length = run[0], run[1] - run[0]
    leading = uniform_filter1d(activity, _SMOOTHING_FRAMES, axis=0, mode="nearest").argmax(axis=1)
    cuts = [0.0]
    for change in ((np.flatnonzero(np.diff(leading)) + 1) * STEP_SECONDS).tolist():
        if cuts[-1] + _SHORTEST_PART < change < length - _SHORTEST_PART:
            cuts.append(change)
    for part in pairwise([*cuts, length]):
        for first, last in _evenly(part, _LONGEST_CLIP):
            frames = activity[int(first / STEP_SECONDS) : ceil(last / STEP_SECONDS)]
            yield (start + first, start + last), samples[to_samples(first) : to_samples(last)], frames


def _overlaps(stretch: Stretch, activity: np.ndarray) -> list[Stretch]:
    """When a second voice speaks in a clip too."""
    times = np.array(runs_of((activity > _SURE_OF_OVERLAP).sum(axis=1) > 1)) * STEP_SECONDS + stretch[0]
    return [
        (start, min(end, stretch[1])) for start, end in times.tolist() if end - start >= _SHORTEST_OVERLAP
    ]


def _votes(clips: Sequence[_Clip]) -> Iterator[Vote]:
    for window in _windows([clip.samples for clip in clips]):
        activities = voice_activity([clips[at].samples for at in window])
        yield Vote([clips[at].number for at in window], np.array([each.mean(axis=0) for each in activities]))

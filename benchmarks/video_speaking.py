"""How often a face is found, and whether its movement tells speaking from silence on unseen people.

The labels are constructed: a window speaks if it lies between the sound track's first and last loud
moment, and is silent if it lies outside them. Usage: video_speaking.py [FOLDER OF CLIPS]
"""

from pathlib import Path

import numpy as np
from sklearn.metrics import recall_score
from sklearn.svm import SVC

from callgauge_workers.media.audio import read_audio
from callgauge_workers.spans import Span
from measuring import tuning_callers
from video_clips import clips, describe, person, predict_unseen

WINDOW, HOP = 0.4, 0.1
SETS = ["face", "face-shape", "gaze"]
CODEBOOKS = 8
"""Scores are averaged over this many seeds, since on so few clips a seed moves one by up to 0.1."""


def labelled_windows(clip: Path) -> dict[Span, bool]:
    with clip.open("rb") as file:
        sound = np.concatenate(list(read_audio(file)))
    levels = (sound[: len(sound) // 160 * 160].reshape(-1, 160) ** 2).mean(axis=1)
    first, last = np.flatnonzero(levels > levels.max() / 100)[[0, -1]] / 100
    windows = [Span(start, start + WINDOW) for start in np.arange(0, len(levels) / 100 - WINDOW, HOP)]
    speaking = {span: True for span in windows if first <= span.start and span.end <= last}
    return speaking | {span: False for span in windows if span.end <= first or last <= span.start}


def main() -> None:
    outcomes, labels, people, found = {name: [] for name in SETS}, [], [], []
    for clip in clips():
        windows = labelled_windows(clip)
        described = describe(clip.read_bytes(), SETS, [Span(), *windows])
        found.extend(np.isfinite(described["face"][0][:, 0]))
        for name in SETS:
            outcomes[name] += described[name][1:]
        labels += windows.values()
        people += [person(clip)] * len(windows)
    labels, people = np.array(labels), np.array(people)
    print(f"A face is found in {np.mean(found):.2%} of the frames of {len(clips())} clips.")
    print(f"{labels.sum()} speaking and {(~labels).sum()} silent windows of {len(set(people))} people.")
    print(f"{'harmonic mean of recalls':26}{'everyone':>10}{'not tuned on':>14}")
    rest = ~np.isin(people, list(tuning_callers(people)))
    for name in SETS:
        learner = SVC(class_weight="balanced")
        scores = []
        for seed in range(CODEBOOKS):
            predicted = predict_unseen(name, outcomes[name], labels[:, None], people, learner, seed).ravel()
            recalls = [
                recall_score(labels[rows], predicted[rows], average=None) for rows in (slice(None), rest)
            ]
            scores.append([2 * each.prod() / each.sum() for each in recalls])
        everyone, untuned = np.mean(scores, axis=0)
        print(f"{name:26}{everyone:10.3f}{untuned:14.3f}")


if __name__ == "__main__":
    main()

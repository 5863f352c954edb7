"""How well each video set recovers the level at which clips were degraded, on unseen people.

The labels are constructed. Every copy gets its own level, 0 to 4, of each of four faults at once, so
that one fault has to be told from another. Usage: video_degraded.py [FOLDER OF CLIPS]
"""

import cv2
import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import cohen_kappa_score

from callgauge_workers.spans import Span
from video_clips import clips, describe, person, pictures_of, predict_unseen, recording

SETS = ["sift3d", "sift3d-dog", "sift3d-face", "sift3d-fisher", "hog", "appearance"]
FAULTS = {
    "blur": (0, 0.8, 1.5, 2.5, 4),  # sigma, in pixels
    "darkness": (1, 0.75, 0.55, 0.4, 0.25),  # gain
    "blocking": (95, 50, 25, 14, 8),  # JPEG quality
    "framing": (0, 0.08, 0.16, 0.24, 0.32),  # shift, in picture widths
}
COPIES = 20
EVERY = 5


def degrade(picture: np.ndarray, levels: np.ndarray, side: int) -> np.ndarray:
    sigma, gain, quality, shift = (steps[level] for steps, level in zip(FAULTS.values(), levels, strict=True))
    height, width = picture.shape[:2]
    move = np.array([[1, 0, side * shift * width], [0, 1, 0]], float)
    picture = cv2.warpAffine(picture, move, (width, height), borderMode=cv2.BORDER_REPLICATE)
    picture = cv2.convertScaleAbs(cv2.GaussianBlur(picture, (0, 0), sigma) if sigma else picture, alpha=gain)
    coded = cv2.imencode(".jpg", picture[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return cv2.imdecode(coded, cv2.IMREAD_COLOR_RGB)


def main() -> None:
    random = np.random.default_rng(0)
    outcomes, labels, people = {name: [] for name in SETS}, [], []
    for clip in clips():
        pictures = pictures_of(clip)[::EVERY]
        for levels in np.column_stack([random.permutation(COPIES) % 5 for _ in FAULTS]):
            side = random.choice([-1, 1])
            degraded = [degrade(picture, levels, side) for picture in pictures]
            video = recording("mp4", pictures=degraded, frame_rate=25 // EVERY)
            for name, (outcome,) in describe(video, SETS, [Span()]).items():
                outcomes[name].append(outcome)
            labels.append(levels)
            people.append(person(clip))
    labels = np.array(labels)
    print(f"{len(labels)} copies of {len(set(people))} people. Accuracy (chance 0.20) / QWK, with a forest.")
    print(f"{'':15}" + "".join(f"{fault:>14}" for fault in FAULTS))
    for name in SETS:
        forest = RandomForestClassifier(60, random_state=0)
        predicted = predict_unseen(name, outcomes[name], labels, np.array(people), forest)
        cells = [
            f"{np.mean(true == guess):.2f} / {cohen_kappa_score(true, guess, weights='quadratic'):.2f}"
            for true, guess in zip(labels.T, predicted.T, strict=True)
        ]
        print(f"{name:15}" + "".join(f"{cell:>14}" for cell in cells))


if __name__ == "__main__":
    main()

"""A call's video: the caller's head before a wall, as a better or worse webcam shows it."""

from collections.abc import Iterator
from pathlib import Path

import av
import cv2
import numpy as np

from callgauge.simulate.head import NOSE, Expression, Head
from callgauge.simulate.script import Call
from callgauge.simulate.speech import RATE

FRAME_RATE = 10
_SIZE = _WIDTH, _HEIGHT = 224, 160
_BLOCK = 8
_POSE = ("gaze_right", "gaze_up", "brows_up", "smile", "tilt")


def write_video(path: Path, call: Call, voice: np.ndarray, rng: np.random.Generator) -> None:
    """H.264 with no sound track. ``voice`` is the caller's channel, which moves the mouth."""
    with path.open("wb") as file, av.open(file, "w", format="mp4") as container:
        options = {"preset": "ultrafast", "crf": "26", "threads": "1"}
        stream = container.add_stream("libx264", rate=FRAME_RATE, options=options)
        stream.width, stream.height, stream.pix_fmt = _WIDTH, _HEIGHT, "yuv420p"
        for picture in _pictures(call, voice, rng):
            planes = cv2.cvtColor(picture, cv2.COLOR_RGB2YUV_I420).astype(np.uint8, copy=False)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(planes, format="yuv420p")))
        container.mux(stream.encode(None))


def _pictures(call: Call, voice: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
    looks = np.random.default_rng(call.caller.looks_seed)
    head, room = Head(looks), _room(looks)
    # A poor picture has some of every fault, in a mixture of its own.
    darkness, blur, blocking, off_centre = call.picture_faults * rng.uniform(0.7, 1, 4)
    place = np.array([_WIDTH / 2 + rng.choice([-75, 75]) * off_centre, _HEIGHT * (0.48 + 0.15 * off_centre)])
    scale = rng.uniform(0.8, 0.9)

    mouth = _mouth_openings(voice)
    poses = _poses(call, len(mouth), rng)
    sways = _smoothed(rng.normal(0, 3, (len(mouth), 2)), 5)
    eyes_open = rng.random(len(mouth)) > 0.03
    for opening, eyes, (*face, tilt), sway in zip(mouth, eyes_open, poses, sways, strict=True):
        placing = cv2.getRotationMatrix2D(NOSE, 12 * tilt, scale)
        placing[:, 2] += place + sway - NOSE
        drawn = cv2.warpAffine(head.picture(Expression(opening, eyes, *face)), placing, _SIZE)
        outline = cv2.warpAffine(head.outline, placing, _SIZE, flags=cv2.INTER_NEAREST)
        picture = cv2.GaussianBlur(cv2.copyTo(drawn, outline, room.copy()), (0, 0), 0.4 + 2 * blur)
        blocks = cv2.resize(picture, None, fx=1 / _BLOCK, fy=1 / _BLOCK)
        blocks = cv2.resize(blocks, _SIZE, interpolation=cv2.INTER_NEAREST)
        light, blocked = 1 - 0.7 * darkness, 0.6 * blocking
        yield cv2.addWeighted(picture, light * (1 - blocked), blocks, light * blocked, 0)


def _room(rng: np.random.Generator) -> np.ndarray:
    wall = rng.uniform(175, 205) + rng.uniform(-12, 12, 3)
    room = np.full((_HEIGHT, _WIDTH, 3), wall, np.uint8)
    for left, top in rng.integers(0, _SIZE, (6, 2)):
        width, height = rng.integers(12, 45, 2)
        room[top : top + height, left : left + width] = wall * rng.uniform(0.55, 1.1, 3)
    return room


def _mouth_openings(voice: np.ndarray) -> np.ndarray:
    """From 0 to 1 in each frame, by how far the sound rises above the call's background."""
    window = RATE // FRAME_RATE
    peaks = voice[: len(voice) // window * window].reshape(-1, window).max(axis=1).astype(float)
    background = 1.5 * np.quantile(peaks, 0.2)
    return ((peaks - background) / max(peaks.max() - background, 1)).clip(0, 1) ** 0.7


def _poses(call: Call, frames: int, rng: np.random.Generator) -> np.ndarray:
    poses = rng.normal(0, 0.15, (frames, len(_POSE)))
    for gesture in call.gestures:
        held = slice(round(gesture.start * FRAME_RATE), round(gesture.end * FRAME_RATE))
        poses[held] += [getattr(gesture, part) for part in _POSE]
    return _smoothed(poses, 1.2)


def _smoothed(values: np.ndarray, frames: float) -> np.ndarray:
    return cv2.GaussianBlur(values, (1, 0), 0, sigmaY=frames)

"""The CPU time of the video sets, decoding included, against decoding alone on one thread.

The video is the clips of faces, one after another, at 640 x 480 and 30 frames a second, with sensor noise.
Usage: video_speed.py [FOLDER OF CLIPS]
"""

import io
from collections.abc import Iterator
from functools import partial

import av
import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from callgauge_workers.spans import Span
from measuring import cpu_seconds
from video_clips import clips, describe, pictures_of, recording

FRAME_RATE = 30
TURN_EVERY = 10
SETS = [["sift3d"], ["sift3d-dog"], ["sift3d-face"], ["hog"], ["appearance"], ["face", "gaze"]]


def webcam_pictures() -> Iterator[np.ndarray]:
    grain = np.random.default_rng(0).integers(0, 6, (7, 480, 640, 3), np.uint8)
    for clip in clips():
        for index, picture in enumerate(pictures_of(clip)):
            yield cv2.add(cv2.resize(picture, (640, 480)), grain[index % len(grain)])


def decode_only(video: bytes) -> int:
    with av.open(io.BytesIO(video)) as container:
        container.streams.video[0].codec_context.thread_count = 1
        return sum(1 for _ in container.decode(video=0))


def main() -> None:
    print(f"{'':34}{'x bare decoding':>16}{'x real time':>13}")
    for codec, suffix in (("H.264", "mp4"), ("VP8", "webm")):
        video = recording(suffix, pictures=webcam_pictures(), frame_rate=FRAME_RATE)
        seconds = decode_only(video) / FRAME_RATE
        bare = cpu_seconds(partial(decode_only, video), repeats=3)
        turns = [Span(start, start + TURN_EVERY / 2) for start in range(0, int(seconds), TURN_EVERY)]
        jobs = [(" + ".join(names), names, [Span()]) for names in SETS]
        for title, names, spans in [*jobs, ("sift3d, call and turns", ["sift3d"], [Span(), *turns])]:
            spent = cpu_seconds(partial(describe, video, names, spans), repeats=2 if len(names) > 1 else 3)
            print(f"{codec:7}{title:27}{spent / bare:16.2f}{seconds / spent:13.1f}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()

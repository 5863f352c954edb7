"""What the audio benchmarks share: a study's audio, and each emobase set beside openSMILE's nearest."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import opensmile
import pandas as pd

from callgauge_workers.features import emobase, emobase2010
from callgauge_workers.media.audio import read_audio
from callgauge_workers.spans import SAMPLE_RATE


class Pair(NamedTuple):
    columns: tuple[str, ...]
    ours: Callable[[np.ndarray], np.ndarray]
    peer: Callable[[np.ndarray], np.ndarray]


def _pair(columns: tuple[str, ...], ours: Callable[..., np.ndarray], peer_name: str) -> Pair:
    smile = opensmile.Smile(opensmile.FeatureSet[peer_name], opensmile.FeatureLevel.Functionals)
    if [column.removeprefix("pcm_fftMag_") for column in columns] != list(smile.feature_names):
        raise SystemExit(f"Our columns are not those of openSMILE's {peer_name}.")
    return Pair(columns, lambda clip: ours(clip, SAMPLE_RATE), lambda clip: smile(clip, SAMPLE_RATE).ravel())


PAIRS = {
    "emobase2010": _pair(emobase2010.COLUMNS, emobase2010.emobase2010, "IS10"),
    "emobase": _pair(emobase.COLUMNS, emobase.emobase, "emobase"),
}


def read_calls(study: Path) -> pd.DataFrame:
    return pd.read_csv(study / "calls.csv", dtype=str)


def decode(study: Path, calls: pd.DataFrame, channel: int | None = None) -> list[np.ndarray]:
    clips = []
    for recording in calls.recording:
        with (study / recording).open("rb") as file:
            clips.append(np.concatenate(list(read_audio(file, channel=channel))))
    return clips

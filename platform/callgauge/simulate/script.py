"""What happens in a synthetic call, settled before any sound or picture is made."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from callgauge.simulate.speech import Manner, Voice

Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class Caller:
    worker_id: str
    voice: Voice
    looks_seed: int

    @classmethod
    def draw(cls, rng: np.random.Generator) -> "Caller":
        return cls("ASIM" + random_code(rng, 10), Voice.draw(rng), int(rng.integers(1 << 32)))


@dataclass(frozen=True)
class Turn:
    speaker: str
    start: float
    end: float
    columns: dict[str, Any]
    """The rest of its row in turns.csv."""


@dataclass(frozen=True)
class Utterance:
    """A sound that the caller makes, in a turn or outside one."""

    start: float
    end: float
    manner: Manner


@dataclass(frozen=True)
class Gesture:
    """A pose that the caller holds for a while. Each value is 0 at rest, and within -1 to 1."""

    start: float
    end: float
    gaze_right: float = 0
    gaze_up: float = 0
    tilt: float = 0
    brows_up: float = 0
    smile: float = 0


@dataclass
class Call:
    name: str
    caller: Caller
    seconds: float = 0
    columns: dict[str, Any] = field(default_factory=dict)
    """The rest of its row in calls.csv."""
    turns: list[Turn] = field(default_factory=list)
    utterances: list[Utterance] = field(default_factory=list)
    gestures: list[Gesture] = field(default_factory=list)
    noise_db: float = -60
    caller_dropouts: float = 0
    """The share of the caller's channel that is lost, as ``system_dropouts`` is of the system's."""
    system_dropouts: float = 0
    picture_faults: float = 0
    """From 0 for a good picture to 1 for a dark, blurred, blocky and badly framed one."""

    def add_turn(self, speaker: str, wait: float, seconds: float, **columns: Any) -> Turn:
        """Let ``wait`` seconds pass, and then a turn."""
        start = round(self.seconds + wait, 2)
        self.seconds = round(start + seconds, 2)
        self.turns.append(Turn(speaker, start, self.seconds, columns))
        return self.turns[-1]


@dataclass(frozen=True)
class Script:
    """A whole study, but for its media."""

    calls: list[Call]
    settings: str
    """The part of study.toml that is particular to the study's shape."""
    tables: dict[str, Rows]
    """The files that hold its ratings, by name."""


def random_code(rng: np.random.Generator, length: int) -> str:
    return "".join(rng.choice(list("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"), length))


def apportion(count: int, weights: list[int], rng: np.random.Generator) -> np.ndarray:
    """``count`` positions in ``weights``, shuffled, each as near to its share as whole numbers allow."""
    edges = np.rint(np.cumsum([0, *weights]) * count / sum(weights)).astype(int)
    return rng.permutation(np.repeat(np.arange(len(weights)), np.diff(edges)))

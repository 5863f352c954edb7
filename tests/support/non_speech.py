"""Synthetic sounds that hold no speech, at 16 kHz."""

import numpy as np
from scipy import signal

RATE = 16_000


def sounds(seed=0, seconds=4):
    """By name. The seed draws their pitches, levels and noise."""
    rng, times = np.random.default_rng(seed), np.arange(seconds * RATE) / RATE
    pitch = rng.uniform(100, 400)

    def tone(*hertz, harmonics=1):
        return sum(
            np.sin(2 * np.pi * k * each * times) / k for each in hertz for k in range(1, harmonics + 1)
        )

    def noise(slope=0.0):
        spectrum = np.fft.rfft(rng.normal(size=len(times)))
        return np.fft.irfft(spectrum / np.arange(1, len(spectrum) + 1) ** slope)

    def band(low, high):
        return signal.sosfilt(signal.butter(4, [low, high], "band", fs=RATE, output="sos"), noise())

    def notes(length, make):
        of_note = (times / length).astype(int)
        return np.array([make() for _ in range(of_note[-1] + 1)])[of_note, np.arange(len(times))]

    triad = pitch * 2 ** (np.array([0, 4, 7]) / 12)
    found = {
        "white noise": noise(),
        "pink noise": noise(0.5),
        "brown noise": noise(1),
        "hiss": band(3000, 7000),
        "telephone noise": band(300, 3400),
        "rumble": band(80, 160),
        "gusts": noise(0.5) * (1.1 + tone(rng.uniform(2, 6))),
        "clicks": 1.0 * (rng.random(len(times)) < 5e-4),
        "hum": tone(50 + 10 * (seed % 2), harmonics=12),
        "tone": tone(4 * pitch),
        "buzz": tone(pitch, harmonics=15),
        "pulsed buzz": tone(pitch, harmonics=15) * (times % 0.4 < 0.25),
        "chord": tone(*triad),
        "rich chord": tone(*triad, harmonics=6),
        "fading chord": tone(*triad, harmonics=6) * np.exp(-3 * (times % 1)),
        "dial tone": tone(350, 440),
        "ringing": tone(440, 480) * (times % 3 < 1),
        "busy tone": tone(480, 620) * (times % 0.5 < 0.25),
        "key tones": notes(0.2, lambda: tone(rng.choice([697, 770, 852]), rng.choice([1209, 1336, 1477])))
        * (times % 0.2 < 0.1),
        "melody": notes(0.25, lambda: tone(pitch * 2 ** (rng.integers(8) / 12), harmonics=6))
        * np.exp(-6 * (times % 0.25)),
        "sweep": signal.chirp(times, 100, seconds, 4000, "logarithmic"),
        "siren": np.sin(2 * np.pi * np.cumsum(2 * pitch * (1 + 0.3 * tone(2))) / RATE),
    }
    level = 10 ** rng.uniform(-2.5, -0.5)
    found = {
        name: level * (each / np.abs(each).max() + rng.normal(0, 0.003, len(times)))
        for name, each in found.items()
    }
    quiet = {
        "zeros": 0 * times,
        "line silence": rng.integers(-1, 2, len(times)) / 4096,
        "offset": 0 * times + 0.1,
    }
    return {name: each.astype(np.float32) for name, each in (found | quiet).items()}

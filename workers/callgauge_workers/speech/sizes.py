"""The sizes of the recogniser. This module is light enough for the platform to import."""

from importlib.util import find_spec

RECOGNISER = "whisper-1"
"""Change it whenever the recogniser gives other words: stored ones are keyed by it."""
MODELS_OF_SIZE = {
    "tiny": ("whisper-tiny",),
    "base": ("whisper-base",),
    "small": ("whisper-small", "whisper-small-tokens"),
}
"""The first has the weights, and the last the tokenizer."""
DEFAULT_SIZE = "base"


def models_to_transcribe(size: str) -> tuple[str, ...]:
    return ("silero-vad", *MODELS_OF_SIZE[size])


def has_recogniser() -> bool:
    """Whether the ``speech`` extra is installed."""
    return all(map(find_spec, ("ctranslate2", "safetensors", "tokenizers")))

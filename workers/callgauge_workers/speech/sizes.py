"""The sizes of the recogniser. This module is light enough for the platform to import."""

RECOGNISER = "whisper-1"
"""Change it whenever the recogniser gives other words: stored ones are keyed by it."""
MODELS_OF_SIZE = {
    "tiny": ("whisper-tiny",),
    "base": ("whisper-base",),
    "small": ("whisper-small", "whisper-small-tokens"),
}
"""The first has the weights, and the last the tokenizer."""

"""Transcripts and voice platforms' call logs, read from files as turns."""

import lazy_loader

# The readers are imported on first use, so that ``file_names`` can be had without them.
__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__, submod_attrs={"conversation": ["Conversation"], "reading": ["read_conversations", "read_turns"]}
)

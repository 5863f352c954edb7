"""Transcripts and voice platforms' call logs, read from files as turns."""

from callgauge.conversations.conversation import Conversation
from callgauge.conversations.reading import SUFFIXES, read_conversations, read_turns, transcript_beside

__all__ = ["SUFFIXES", "Conversation", "read_conversations", "read_turns", "transcript_beside"]

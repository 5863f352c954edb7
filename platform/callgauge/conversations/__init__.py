"""Transcripts and voice platforms' call logs, read from files as turns."""

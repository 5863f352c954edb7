"""Guesses a study.toml from a folder's files, and says what it was unsure of."""

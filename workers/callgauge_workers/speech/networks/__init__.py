"""Pretrained networks, run in NumPy from their makers' own weights."""

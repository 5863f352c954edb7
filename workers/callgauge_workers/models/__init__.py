"""Trained models: how they are fitted, their file, and their estimates."""

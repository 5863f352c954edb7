"""Trained models: their file, and their estimates for recordings and for calls that are still going."""

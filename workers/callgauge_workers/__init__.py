"""Media, signal processing and learning: plain functions over arrays, with no database."""

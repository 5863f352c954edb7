"""Training a model on a study, and scoring files and unrated calls with it."""

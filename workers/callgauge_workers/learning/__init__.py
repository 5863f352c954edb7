"""Fitting a learner on features: streams, bags, folds, searches and scores."""

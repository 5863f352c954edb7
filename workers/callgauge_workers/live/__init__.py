"""A model's estimates for a call that is still going, or that is played from a file."""

"""Experts rating calls in the dashboard: which call comes next, and saving each answer."""

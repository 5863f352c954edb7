"""What a run found: its scores, their significance, its notes and its tables."""

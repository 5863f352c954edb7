"""Whether one group of calls is better than another, from ratings, estimates and measures."""

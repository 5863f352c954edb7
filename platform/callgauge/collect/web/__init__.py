"""The rating page over HTTP: its routes, its limits, and the page itself, which needs no build step."""

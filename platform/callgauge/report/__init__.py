"""One self-contained HTML page about a study and one of its runs."""
